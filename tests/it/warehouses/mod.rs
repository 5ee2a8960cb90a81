//! The three REST warehouses, against replies shaped as their specifications describe.

mod servers;

use std::env;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa;
use aws_lc_rs::signature::KeyPair;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fivekeep::testing::Seen;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use self::servers::{Progress, TOKEN};
use crate::harness::{Out, Stage, fields, fixture};
use crate::mock::{Mock, reply};
use crate::spec;

fn stage_with_token() -> Stage {
    Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", TOKEN)
}

/// Runs `warehouse`, with a schema whose name needs quoting in every dialect.
fn set_up(stage: &Stage, kind: &str, mock: &Mock) -> Out {
    let command = format!(
        "warehouse {kind} --host {} --database my-db --schema 'odd\"`name' --compute wh1",
        mock.url
    );
    stage.run(&command).never_says(TOKEN)
}

fn connected(kind: &str, mock: &Mock) -> Stage {
    let stage = stage_with_token();
    set_up(&stage, kind, mock)
        .exits(0)
        .says("incremental_mar can be read; not usage_cost");
    stage
}

/// Every warehouse has the statement first in its request.
fn first_statement(mock: &Mock) -> Value {
    let requests = mock.seen();
    let body = requests[0].body.as_object().unwrap();
    body.values().next().unwrap().clone()
}

#[test]
fn each_is_polled_paged_quoted_and_cached() {
    for (kind, mock, table) in [
        (
            "snowflake",
            servers::snowflake(),
            r#""MY-DB"."ODD""`NAME"."INCREMENTAL_MAR""#,
        ),
        (
            "bigquery",
            servers::bigquery(),
            r#"`my-db`.`odd"\`name`.`incremental_mar`"#,
        ),
        (
            "databricks",
            servers::databricks(),
            r#"`my-db`.`odd"``name`.`incremental_mar`"#,
        ),
    ] {
        let stage = connected(kind, &mock);
        assert_eq!(
            first_statement(&mock),
            format!("SELECT * FROM {table} LIMIT 0")
        );

        let online = stage
            .json("cost --month 2026-02")
            .exits(0)
            .says("every dollar is an estimate");
        assert_eq!(
            fields(&online, "destination connection paid_mar list_usd"),
            ["prod crm 400000 203.00"],
            "{kind}"
        );
        let doctor = stage.json("doctor").exits(0);
        assert_eq!(doctor.row("item", "warehouse")["status"], "ok");

        let requests_so_far = mock.seen().len();
        let offline = stage.json("--offline cost --month 2026-02").exits(0);
        assert_eq!(offline.rows(), online.rows());
        stage.run("check").exits(1);
        let asks_for_usage = |request: &Seen| {
            request
                .body
                .to_string()
                .to_lowercase()
                .contains("incremental_mar")
        };
        assert!(
            !mock.seen()[requests_so_far..].iter().any(asks_for_usage),
            "{kind}: a recent result serves --offline and the checks"
        );
        assert!(!stage.all_files().contains(TOKEN));
    }
}

/// Sets up a warehouse that is busy at first and then always gives `answer`, and checks that it
/// has not become the source of costs.
fn failed_set_up(kind: &str, answer: impl Fn() -> Response + Send + 'static) -> Out {
    let mut is_busy = true;
    let mock = Mock::new(move |_| {
        if is_busy {
            is_busy = false;
            return reply(429, json!({}));
        }
        answer()
    });
    let stage = stage_with_token();
    let out = set_up(&stage, kind, &mock);
    stage.run("cost").exits(2).says("no source");
    out
}

#[test]
fn a_failure_is_named_and_never_shown_as_no_cost() {
    failed_set_up("snowflake", || reply(401, json!({})))
        .exits(2)
        .says("does not accept this credential");

    let repeats_token = json!({"message": format!("bad token {TOKEN}")});
    failed_set_up("snowflake", move || reply(500, repeats_token.clone()))
        .exits(3)
        .says("500");

    let lacks_rows = json!({"resultSetMetaData": {"numRows": 3}, "data": [["1"]]});
    failed_set_up("snowflake", move || reply(200, lacks_rows.clone()))
        .exits(3)
        .says("1 of its 3 rows");

    failed_set_up("bigquery", || "<html>Sign in</html>".into_response())
        .exits(3)
        .says("proxy");

    let endless = json!({
        "jobComplete": true,
        "jobReference": {"jobId": "j"},
        "schema": {"fields": [{}]},
        "pageToken": "same",
    });
    failed_set_up("bigquery", move || reply(200, endless.clone()))
        .exits(3)
        .says("repeats a page");

    let truncated = json!({"status": {"state": "SUCCEEDED"}, "manifest": {"truncated": true}});
    failed_set_up("databricks", move || reply(200, truncated.clone()))
        .exits(3)
        .says("cut short");
}

#[test]
fn a_warehouse_that_stops_answering_makes_the_cost_checks_unknown() {
    let mock = servers::snowflake();
    let stage = connected("snowflake", &mock).with_env("FIVEKEEP_WAREHOUSE_SECRET", "expired");
    let check = stage.json("check --only cost-jump").exits(0);
    assert_eq!(check.rows()[0]["status"], "unknown");
    let doctor = stage.json("doctor").exits(3);
    assert_eq!(doctor.row("item", "warehouse")["status"], "failed");

    stage.run("warehouse --forget").exits(0);
    stage.run("doctor").exits(0);
}

#[test]
#[ignore = "needs Snowflake's OpenAPI document as JSON, in SNOWFLAKE_SPEC"]
fn snowflake_requests_match_the_spec() {
    let document = spec::document("SNOWFLAKE_SPEC");
    let mock = servers::snowflake();
    connected("snowflake", &mock).run("cost").exits(0);

    let requests = mock.seen();
    assert!(
        requests
            .iter()
            .any(|request| request.query.contains_key("partition"))
    );
    for request in &requests {
        spec::assert_follows(&document, &request.path, request, "application/json");
    }
}

#[test]
fn a_link_to_another_server_does_not_get_the_token() {
    let other = Mock::new(|_| reply(200, json!({})));
    let links_away = json!({
        "status": {"state": "SUCCEEDED"},
        "result": {"next_chunk_internal_link": other.url},
    });
    let warehouse = Mock::new(move |_| reply(200, links_away.clone()));
    set_up(&stage_with_token(), "databricks", &warehouse)
        .exits(3)
        .says("another host");
    assert!(other.seen().is_empty());
}

#[test]
fn a_snowflake_key_pair_signs_a_token_and_is_never_sent() {
    let key = rsa::KeyPair::generate(rsa::KeySize::Rsa2048).unwrap();
    let pem = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n",
        BASE64_STANDARD.encode(key.as_der().unwrap().as_ref())
    );
    let mock = Mock::new(|request| {
        let sql = request.body["statement"].as_str().unwrap();
        servers::snowflake_reply(request, sql, Progress::Done)
    });
    let stage = Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", &pem);
    let command = format!(
        "warehouse snowflake --host {} --database db --user reader",
        mock.url
    );
    stage.run(&command).exits(0);

    let headers = &mock.seen()[0].headers;
    assert_eq!(
        headers["x-snowflake-authorization-token-type"],
        "KEYPAIR_JWT"
    );

    let authorization = headers["authorization"].to_str().unwrap();
    let token = authorization.trim_start_matches("Bearer ");
    let public_key = key.public_key();
    let verifier = DecodingKey::from_rsa_der(public_key.as_ref());
    let validation = Validation::new(Algorithm::RS256);
    let claims: Value = jsonwebtoken::decode(token, &verifier, &validation)
        .unwrap()
        .claims;
    let digest = Sha256::digest(public_key.as_der().unwrap().as_ref());
    let fingerprint = BASE64_STANDARD.encode(digest);
    assert_eq!(claims["iss"], format!("127.READER.SHA256:{fingerprint}"));
}

#[test]
#[ignore = "needs a private gnome-keyring, which .ci/run starts"]
fn the_credential_is_kept_in_the_keyring() {
    let bus = env::var("FIVEKEEP_TEST_BUS").unwrap();
    let mock = servers::databricks();
    let stage = Stage::small().with_env("DBUS_SESSION_BUS_ADDRESS", &bus);
    let command = format!("warehouse databricks --host {} --compute wh1", mock.url);
    stage.pipe(&command, TOKEN).exits(0);
    stage.run("cost --month 2026-02").exits(0).says("$203");
    assert!(!stage.all_files().contains(TOKEN));

    // Switching to exports deletes it, so the old profile no longer finds it.
    let profiles = stage.read("profiles.toml");
    let exports = fixture("platform");
    stage
        .run(&format!("warehouse --exports {exports}"))
        .exits(0);
    stage.write("profiles.toml", profiles);
    assert_ne!(stage.run("cost --month 2026-02").code, 0);
}

#[test]
fn a_refusal_comes_in_the_warehouses_own_words() {
    let refusal = json!({"code": "390432", "message": "Network policy is required."});
    failed_set_up("snowflake", move || reply(401, refusal.clone()))
        .says("Network policy is required")
        .never_says("Replace it");
}

#[test]
fn a_quoted_name_is_quoted_once_and_a_cluster_is_no_warehouse() {
    let mock = servers::snowflake();
    let stage = stage_with_token();
    stage
        .run(&format!(
            "warehouse snowflake --host {} --database '\"my db\"'",
            mock.url
        ))
        .exits(0);
    assert!(
        first_statement(&mock)
            .as_str()
            .unwrap()
            .contains(r#" "my db"."FIVETRAN_METADATA"."#)
    );
    let cluster = format!(
        "warehouse databricks --host {} --compute sql/protocolv1/o/1/0123-abc",
        mock.url
    );
    stage.run(&cluster).exits(2).says("path of a cluster");
}

#[test]
fn databricks_is_asked_in_utc() {
    let mock = servers::databricks();
    connected("databricks", &mock)
        .run("cost --month 2026-02")
        .exits(0);
    let in_utc = "CAST(TO_UTC_TIMESTAMP(`measured_date`, CURRENT_TIMEZONE()) AS DATE)";
    assert!(
        mock.seen()
            .iter()
            .any(|request| request.body.to_string().contains(in_utc))
    );
}
