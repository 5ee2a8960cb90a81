//! Lakes: the inventory, the tasks that follow a leaver, and trying a pair.

use crate::harness::When;
use axum::response::IntoResponse;
use serde_json::json;

use crate::{
    harness::{Look, Out, Stage, fields},
    mock::{Mock, reply},
    spec,
};

const PAIR: &str = "demo-writer:demo-lake-secret";

fn check(stage: &Stage, flags: &str) -> Out {
    let out = stage.pipe(
        &format!("--format json lake check --trust-host 127.0.0.1 {flags}"),
        PAIR,
    );
    for secret in [
        "demo-lake-secret",
        "sandbox-catalog-token",
        "sandbox-vended",
    ] {
        assert!(
            !out.all().contains(secret) && !stage.all_files().contains(secret),
            "{secret}"
        );
    }
    out
}

fn regenerate(stage: &Stage) {
    stage
        .sandbox
        .state()
        .world
        .lake_pairs
        .insert("demo-writer".into(), "another".into());
}

fn rotation_task(stage: &Stage) -> Option<serde_json::Value> {
    stage.json("tasks").rows().into_iter().find(|task| {
        task.to_string()
            .contains("Regenerate the write credentials")
    })
}

#[test]
fn the_inventory_says_who_can_obtain_the_pair_and_by_which_path() {
    let stage = Stage::demo();
    stage
        .sandbox
        .state()
        .world
        .find_mut("destinations", "g_product_dev")
        .unwrap()["service"] = json!("onelake");
    let out = stage.json("lake list").exits(0);
    assert_eq!(
        fields(&out, "name kind storage extra_catalogs retention"),
        [
            "events_lake managed S3 [\"Glue\"] two weeks",
            "product_dev legacy OneLake [] null"
        ]
    );
    let writers = out.rows()[0]["writers"].clone();
    let power = |name: &str| {
        writers
            .as_array()
            .unwrap()
            .iter()
            .find(|writer| writer["name"] == name)
            .map(|writer| writer["can_obtain"].clone())
    };
    assert_eq!(
        [
            power("ines@acme.example"),
            power("gita@acme.example"),
            power("sofia@acme.example")
        ],
        [Some(json!("yes")), Some(json!("cannot-tell")), None]
    );
}

#[test]
fn a_check_only_reads_and_vends_only_on_request() {
    let stage = Stage::demo();
    check(&stage, "")
        .exits(0)
        .says("2 namespaces and 3 tables")
        .says("likely")
        .never_says("S3 credentials");
    assert!(
        !stage
            .sandbox
            .state()
            .seen
            .iter()
            .any(|seen| seen.headers.contains_key("x-iceberg-access-delegation"))
    );
    check(&stage, "--vend")
        .exits(0)
        .says("s3://acme-events/lake/clickstream/click; 5");
    assert_eq!(stage.writes(), ["POST /api/catalog/v1/oauth/tokens"; 2]);
}

#[test]
fn the_secret_goes_to_no_strange_host_unasked_nor_after_a_redirect() {
    let stage = Stage::demo();
    stage
        .pipe("lake check", PAIR)
        .exits(2)
        .says("--trust-host 127.0.0.1");
    assert!(stage.writes().is_empty());

    let target = Mock::new(|_| reply(200, json!({})));
    let location = target.url.clone();
    let front = Mock::new(move |_| axum::response::Redirect::temporary(&location).into_response());
    check(&stage, &format!("--endpoint {} --catalog c", front.url))
        .exits(3)
        .says("redirects are not followed");
    assert!(target.seen().is_empty());
}

#[test]
fn only_accepted_then_refused_closes_the_rotation_task() {
    let stage = Stage::demo();
    stage
        .run("offboard marek@acme.example --keep-user --yes")
        .exits(0)
        .says("can no longer obtain");
    let task = rotation_task(&stage).unwrap().to_string();
    assert!(task.contains("Spark compaction job"), "{task}");
    stage
        .run("check --only lake-exposed")
        .exits(1)
        .says("marek@acme.example");

    assert_eq!(
        stage
            .pipe(
                "--format json lake check --trust-host 127.0.0.1",
                "demo-writer:typo"
            )
            .exits(1)
            .json()["rotation_verified"],
        false
    );
    check(&stage, "").exits(0);
    regenerate(&stage);
    stage.strike_write(
        0,
        fivekeep::testing::Mishap::ServerError,
        When::BeforeEffect,
    );
    check(&stage, "").exits(3).says("proves nothing");
    assert!(rotation_task(&stage).is_some());

    assert_eq!(check(&stage, "").exits(0).json()["rotation_verified"], true);
    assert!(rotation_task(&stage).is_none());
    stage
        .run("check --only lake-exposed,lake-unrecorded")
        .exits(0);
}

#[test]
fn a_rotation_before_the_access_was_removed_closes_nothing() {
    let stage = Stage::demo();
    check(&stage, "").exits(0);
    regenerate(&stage);
    stage
        .run("offboard marek@acme.example --keep-user --yes")
        .exits(0);
    check(&stage, "").says("stays open");
    assert!(rotation_task(&stage).is_some());
}

#[test]
fn an_endless_catalog_is_walked_only_so_far() {
    let mut pages = 0;
    let catalog = Mock::new(move |_| {
        pages += 1;
        reply(
            200,
            json!({"access_token": "t", "namespaces": [[format!("n{pages}")]], "next-page-token": pages.to_string()}),
        )
    });
    check(
        &Stage::small().without_key(),
        &format!("--endpoint {} --catalog c", catalog.url),
    )
    .exits(0)
    .says("at least");
    assert!(catalog.seen().len() <= 63);
}

#[test]
fn the_console_masks_the_secret_asks_about_the_host_and_keeps_the_register() {
    let stage = Stage::demo();
    let mut console = stage.console();
    console
        .press("K enter")
        .answer("demo-writer")
        .write("demo-lake-secret")
        .lacks("lake-secret")
        .press("enter enter enter")
        .shows("not Fivetran's");
    assert!(stage.writes().is_empty());
    console
        .press("y")
        .shows("The pair was accepted")
        .press("esc K down enter enter enter")
        .answer("2026-01-02")
        .press("enter enter");
    assert!(
        stage
            .read("fivekeep.toml")
            .contains("regenerated = 2026-01-02")
            && !stage.all_files().contains("demo-lake-secret")
    );
}

#[test]
#[ignore = "needs the Iceberg REST catalog's OpenAPI document as JSON, in ICEBERG_SPEC"]
fn catalog_requests_match_the_spec() {
    let (document, stage) = (spec::document("ICEBERG_SPEC"), Stage::demo());
    check(&stage, "--vend").exits(0);
    let seen = stage.sandbox.state().seen.clone();
    let to_catalog: Vec<_> = seen
        .iter()
        .filter_map(|seen| Some((seen.path.strip_prefix("/api/catalog")?, seen)))
        .collect();
    assert!(to_catalog.len() > 6);
    to_catalog.iter().for_each(|(path, seen)| {
        spec::assert_follows(&document, path, seen, "application/x-www-form-urlencoded")
    });
}

/// SeaweedFS has no token route and names no prefix, so a front supplies those two and passes on the rest.
#[test]
#[ignore = "needs SeaweedFS, from .ci/seaweedfs"]
fn seaweedfs_is_walked() {
    let real = std::env::var("ICEBERG_URL").unwrap();
    let schema = json!({"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": true}]});
    for (namespace, tables) in [("clicks", 105), ("orders", 2)] {
        crate::engines::post(
            &format!("{real}/v1/lake/namespaces"),
            json!({"namespace": [namespace]}),
        );
        for table in 0..tables {
            crate::engines::post(
                &format!("{real}/v1/lake/namespaces/{namespace}/tables"),
                json!({"name": format!("t{table:03}"), "schema": schema}),
            );
        }
    }
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let front = Mock::new(move |seen| match seen.path.as_str() {
        "/v1/oauth/tokens" => reply(200, json!({"access_token": "t"})),
        "/v1/config" => reply(200, json!({"overrides": {"prefix": "lake"}})),
        path => tokio::task::block_in_place(|| {
            tokio::runtime::Handle::current().block_on(async {
                let answer = client
                    .get(format!("{real}{path}"))
                    .query(&seen.query)
                    .send()
                    .await
                    .unwrap();
                reply(answer.status().as_u16(), answer.json().await.unwrap())
            })
        }),
    });
    check(
        &Stage::small().without_key(),
        &format!("--endpoint {} --catalog lake", front.url),
    )
    .exits(0)
    .says("2 namespaces and 107 tables")
    .says("clicks.t000 was loaded");
}

#[test]
fn regenerating_the_read_pair_proves_nothing_about_the_write_pair() {
    for reader_is_named in [true, false] {
        let stage = Stage::demo();
        let name_reader = |id: &str| {
            let world = &mut stage.sandbox.state().world;
            world.find_mut("destinations", "g_events_lake").unwrap()["config"]["polaris_catalog_configuration"]
                ["client_id"] = json!(reader_is_named.then_some(id));
        };
        name_reader("demo-reader");
        stage
            .run("offboard marek@acme.example --keep-user --yes")
            .exits(0);
        stage
            .pipe(
                "lake check --trust-host 127.0.0.1",
                "demo-reader:demo-read-secret",
            )
            .exits(0);
        stage.sandbox.state().world.lake_pairs.remove("demo-reader");
        name_reader("new-reader");
        stage
            .pipe(
                "lake check --trust-host 127.0.0.1",
                "demo-reader:demo-read-secret",
            )
            .never_says("write credentials");
        assert!(rotation_task(&stage).is_some());
        check(&stage, "--pair write").exits(0);
        regenerate(&stage);
        check(&stage, "").exits(0).says("closed as verified");
    }
}

#[test]
fn under_scim_the_task_waits_for_the_identity_provider() {
    let stage = Stage::demo().policy("scim = true");
    stage
        .run("offboard marek@acme.example --yes --allow-irreversible")
        .exits(3);
    let id = rotation_task(&stage).unwrap()["id"].clone();
    stage
        .run(&format!("tasks --done {id}"))
        .exits(2)
        .says("can still obtain");
    check(&stage, "").exits(0);
    regenerate(&stage);
    stage.sandbox.state().world.delete("users", "u_marek");
    check(&stage, "").says("stays open");
    stage.run(&format!("tasks --done {id}")).exits(0);
}
