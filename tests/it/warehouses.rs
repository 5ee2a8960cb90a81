//! The three REST warehouses, against replies shaped as their specifications describe.

use axum::response::{IntoResponse, Response};
use fivekeep::testing::Seen;
use serde_json::{Value, json};

use crate::{
    harness::{Out, Stage, fields, gzip},
    mock::{Mock, reply},
    spec,
};

const TOKEN: &str = "warehouse-token-1234";
const COLUMNS: [&str; 7] = [
    "measured_date",
    "destination_id",
    "connection_name",
    "schema_name",
    "table_name",
    "free_type",
    "incremental_rows",
];

type Row = Vec<&'static str>;
type Answer = fn() -> Response;

/// Column names, and rows in two pages. Only incremental_mar exists.
fn result(sql: &str) -> Option<(Row, [Vec<Row>; 2])> {
    assert!(sql.starts_with("SELECT "), "{sql}");
    sql.to_lowercase()
        .contains("incremental_mar")
        .then(|| match sql.rsplit(' ').next() {
            Some("0") => (COLUMNS.into(), Default::default()),
            Some("6") => (
                vec!["a"; 7],
                [
                    vec![vec![
                        "2026-02", "g_prod", "crm", "PAID", "crm", "account", "300000",
                    ]],
                    vec![vec![
                        "2026-02", "g_prod", "crm", "PAID", "crm", "task", "100000",
                    ]],
                ],
            ),
            _ => (
                vec!["a"; 5],
                [
                    vec![vec!["2026-02-01", "g_prod", "crm", "PAID", "300000"]],
                    vec![vec!["2026-02-28", "g_prod", "crm", "PAID", "100000"]],
                ],
            ),
        })
}

/// Answers the first request and one poll with "not yet", then gives the result in two pages.
fn serve(field: &'static str, answer: fn(&Seen, &str, bool) -> Response) -> Mock {
    let (mut sql, mut polls) = (String::new(), 0);
    Mock::new(move |seen| {
        if seen.headers["authorization"] != format!("Bearer {TOKEN}") {
            return reply(401, json!({"message": "no"}));
        }
        (sql, polls) = seen.body[field]
            .as_str()
            .map_or((sql.clone(), polls + 1), |sql| (sql.into(), 0));
        answer(seen, &sql, polls >= 2 || sql.ends_with("LIMIT 0"))
    })
}

fn snowflake(seen: &Seen, sql: &str, ready: bool) -> Response {
    let Some((columns, [first, second])) = result(sql) else {
        return reply(
            422,
            json!({"code": "002003", "message": "Object does not exist or not authorized.", "sqlState": "42S02"}),
        );
    };
    let handle = "536fad38-b564-4dc5-9892-a4543504df6c";
    let about = json!({
        "numRows": first.len() + second.len(), "format": "jsonv2",
        "rowType": columns.iter().map(|name| json!({"name": name.to_uppercase(), "type": "text"})).collect::<Vec<_>>(),
        "partitionInfo": vec![json!({"rowCount": first.len()}); 1 + second.len()],
    });
    match seen.query.get("partition") {
        _ if !ready => reply(202, json!({"code": "333334", "statementHandle": handle})),
        Some(_) => (
            [("content-encoding", "gzip")],
            gzip(json!({"data": second}).to_string()),
        )
            .into_response(),
        None => reply(
            200,
            json!({"statementHandle": handle, "resultSetMetaData": about, "data": first}),
        ),
    }
}

fn bigquery(seen: &Seen, sql: &str, ready: bool) -> Response {
    let Some((columns, pages)) = result(sql) else {
        return reply(
            404,
            json!({"error": {"code": 404, "message": "Not found: Table"}}),
        );
    };
    let (job, page) = (
        json!({"jobId": "job_1", "location": "EU"}),
        usize::from(seen.query.contains_key("pageToken")),
    );
    assert!(seen.method == "POST" || seen.query["location"] == "EU");
    let rows: Vec<_> = pages[page]
        .iter()
        .map(|row| json!({"f": row.iter().map(|cell| json!({"v": cell})).collect::<Vec<_>>()}))
        .collect();
    let done = json!({
        "jobComplete": true, "jobReference": job, "totalRows": pages.concat().len().to_string(), "rows": rows,
        "schema": {"fields": columns.iter().map(|name| json!({"name": name, "type": "STRING"})).collect::<Vec<_>>()},
        "pageToken": (page == 0 && !pages[1].is_empty()).then_some("next"),
    });
    reply(
        200,
        if ready {
            done
        } else {
            json!({"jobComplete": false, "jobReference": job})
        },
    )
}

fn databricks(seen: &Seen, sql: &str, ready: bool) -> Response {
    let status = |status: Value| json!({"statement_id": "s1", "status": status});
    let Some((columns, [first, second])) = result(sql) else {
        return reply(
            200,
            status(json!({"state": "FAILED", "error": {"message": "[TABLE_OR_VIEW_NOT_FOUND]"}})),
        );
    };
    let mut done = status(json!({"state": "SUCCEEDED"}));
    let columns: Vec<_> = columns
        .iter()
        .map(|name| json!({"name": name, "type_name": "STRING"}))
        .collect();
    done["manifest"] = json!({"schema": {"columns": columns}, "total_row_count": first.len() + second.len(), "truncated": false});
    done["result"] = json!({"data_array": first, "next_chunk_internal_link": (!second.is_empty()).then_some("/api/2.0/sql/statements/s1/result/chunks/1")});
    reply(
        200,
        if seen.path.contains("chunks") {
            json!({"data_array": second})
        } else if ready {
            done
        } else {
            status(json!({"state": "RUNNING"}))
        },
    )
}

fn set_up(stage: &Stage, kind: &str, mock: &Mock) -> Out {
    stage
        .run(&format!(
            "warehouse {kind} --host {} --database my-db --schema 'odd\"`name' --compute wh1",
            mock.url
        ))
        .never_says(TOKEN)
}

fn connected(kind: &str, mock: &Mock) -> Stage {
    let stage = Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", TOKEN);
    set_up(&stage, kind, mock)
        .exits(0)
        .says("incremental_mar can be read; not usage_cost");
    stage
}

#[test]
fn each_is_polled_paged_quoted_and_cached() {
    for (kind, mock, table) in [
        (
            "snowflake",
            serve("statement", snowflake),
            r#""MY-DB"."ODD""`NAME"."INCREMENTAL_MAR""#,
        ),
        (
            "bigquery",
            serve("query", bigquery),
            r#"`my-db`.`odd"\`name`.`incremental_mar`"#,
        ),
        (
            "databricks",
            serve("statement", databricks),
            r#"`my-db`.`odd"``name`.`incremental_mar`"#,
        ),
    ] {
        let stage = connected(kind, &mock);
        let out = stage
            .json("cost --month 2026-02")
            .exits(0)
            .says("every dollar is an estimate");
        assert_eq!(
            fields(&out, "destination connection paid_mar list_usd"),
            ["prod crm 400000 203.00"],
            "{kind}"
        );
        let first = mock.seen()[0]
            .body
            .as_object()
            .unwrap()
            .values()
            .next()
            .unwrap()
            .clone();
        assert_eq!(first, format!("SELECT * FROM {table} LIMIT 0"));
        assert_eq!(
            stage.json("doctor").exits(0).row("item", "warehouse")["status"],
            "ok"
        );
        let asked = mock.seen().len();
        assert_eq!(
            stage.json("--offline cost --month 2026-02").exits(0).rows(),
            out.rows()
        );
        stage.run("check").exits(1);
        assert_eq!(
            mock.seen().len(),
            asked,
            "{kind}: a recent result serves --offline and the checks"
        );
        assert!(!stage.all_files().contains(TOKEN));
    }
}

#[test]
fn a_failure_is_named_and_never_shown_as_no_cost() {
    let busy_then = |answer: Answer| {
        let mut asked = 0;
        Mock::new(move |_| {
            if std::mem::replace(&mut asked, 1) == 0 {
                reply(429, json!({}))
            } else {
                answer()
            }
        })
    };
    let manifest = || {
        reply(
            200,
            json!({"status": {"state": "SUCCEEDED"}, "manifest": {"truncated": true}}),
        )
    };
    let endless = || {
        reply(
            200,
            json!({"jobComplete": true, "jobReference": {"jobId": "j"}, "schema": {"fields": [{}]}, "pageToken": "same"}),
        )
    };
    let cases: [(&str, Answer, i32, &str); 6] = [
        (
            "snowflake",
            || reply(401, json!({})),
            2,
            "does not accept this credential",
        ),
        (
            "snowflake",
            || reply(500, json!({"message": format!("bad token {TOKEN}")})),
            3,
            "500",
        ),
        (
            "snowflake",
            || {
                reply(
                    200,
                    json!({"resultSetMetaData": {"numRows": 3}, "data": [["1"]]}),
                )
            },
            3,
            "1 of its 3 rows",
        ),
        (
            "bigquery",
            || "<html>Sign in</html>".into_response(),
            3,
            "proxy",
        ),
        ("bigquery", endless, 3, "repeats a page"),
        ("databricks", manifest, 3, "cut short"),
    ];
    for (kind, answer, code, cause) in cases {
        let stage = Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", TOKEN);
        set_up(&stage, kind, &busy_then(answer))
            .exits(code)
            .says(cause);
        stage.run("cost").exits(2).says("no source");
    }
}

#[test]
fn a_warehouse_that_stops_answering_makes_the_cost_checks_unknown() {
    let mock = serve("statement", snowflake);
    let stage = connected("snowflake", &mock).with_env("FIVEKEEP_WAREHOUSE_SECRET", "expired");
    assert_eq!(
        stage.json("check --only cost-jump").exits(0).rows()[0]["status"],
        "unknown"
    );
    assert_eq!(
        stage.json("doctor").exits(3).row("item", "warehouse")["status"],
        "failed"
    );
    stage.run("warehouse --forget").exits(0);
    stage.run("doctor").exits(0);
}

#[test]
#[ignore = "needs Snowflake's OpenAPI document as JSON, in SNOWFLAKE_SPEC"]
fn snowflake_requests_match_the_spec() {
    let (document, mock) = (
        spec::document("SNOWFLAKE_SPEC"),
        serve("statement", snowflake),
    );
    connected("snowflake", &mock).run("cost").exits(0);
    assert!(
        mock.seen()
            .iter()
            .any(|seen| seen.query.contains_key("partition"))
    );
    mock.seen()
        .iter()
        .for_each(|seen| spec::assert_follows(&document, &seen.path, seen, "application/json"));
}

#[test]
fn a_link_to_another_server_does_not_get_the_token() {
    let other = Mock::new(|_| reply(200, json!({})));
    let result = json!({"status": {"state": "SUCCEEDED"}, "result": {"next_chunk_internal_link": other.url}});
    let stage = Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", TOKEN);
    set_up(
        &stage,
        "databricks",
        &Mock::new(move |_| reply(200, result.clone())),
    )
    .exits(3)
    .says("another host");
    assert!(other.seen().is_empty());
}

#[test]
fn a_snowflake_key_pair_signs_a_token_and_is_never_sent() {
    use aws_lc_rs::{encoding::AsDer, rsa, signature::KeyPair};
    use base64::prelude::*;
    use sha2::Digest;

    let key = rsa::KeyPair::generate(rsa::KeySize::Rsa2048).unwrap();
    let pem = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n",
        BASE64_STANDARD.encode(key.as_der().unwrap().as_ref())
    );
    let mock = Mock::new(|seen| snowflake(seen, seen.body["statement"].as_str().unwrap(), true));
    let stage = Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", &pem);
    stage
        .run(&format!(
            "warehouse snowflake --host {} --database db --user reader",
            mock.url
        ))
        .exits(0);

    let headers = &mock.seen()[0].headers;
    let (token, public) = (
        headers["authorization"]
            .to_str()
            .unwrap()
            .trim_start_matches("Bearer "),
        key.public_key(),
    );
    let validation = jsonwebtoken::Validation::new(jsonwebtoken::Algorithm::RS256);
    let claims: Value = jsonwebtoken::decode(
        token,
        &jsonwebtoken::DecodingKey::from_rsa_der(public.as_ref()),
        &validation,
    )
    .unwrap()
    .claims;
    let fingerprint =
        BASE64_STANDARD.encode(sha2::Sha256::digest(public.as_der().unwrap().as_ref()));
    assert_eq!(claims["iss"], format!("127.READER.SHA256:{fingerprint}"));
    assert_eq!(
        headers["x-snowflake-authorization-token-type"],
        "KEYPAIR_JWT"
    );
}

#[test]
#[ignore = "needs a private gnome-keyring, which .ci/run starts"]
fn the_credential_is_kept_in_the_keyring() {
    let (bus, mock) = (
        std::env::var("FIVEKEEP_TEST_BUS").unwrap(),
        serve("statement", databricks),
    );
    let stage = Stage::small().with_env("DBUS_SESSION_BUS_ADDRESS", &bus);
    stage
        .pipe(
            &format!("warehouse databricks --host {} --compute wh1", mock.url),
            TOKEN,
        )
        .exits(0);
    stage.run("cost --month 2026-02").exits(0).says("203.00");
    assert!(!stage.all_files().contains(TOKEN));
}
