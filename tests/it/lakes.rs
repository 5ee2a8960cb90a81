//! Lakes: the inventory, the tasks that follow a leaver, and trying a pair.

use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::harness::{Look, Out, Stage, fields};
use crate::mock::{Mock, reply};
use crate::{engines, spec};

const WRITE_PAIR: &str = "demo-writer:demo-lake-secret";
const READ_PAIR: &str = "demo-reader:demo-read-secret";

/// Tries the write pair, and makes sure that no secret is printed or stored.
fn check(stage: &Stage, flags: &str) -> Out {
    let command = format!("--format json lake check --trust-host 127.0.0.1 {flags}");
    let out = stage.pipe(&command, WRITE_PAIR);
    for secret in [
        "demo-lake-secret",
        "sandbox-catalog-token",
        "sandbox-vended",
    ] {
        assert!(!out.all().contains(secret), "{secret} was printed");
        assert!(!stage.all_files().contains(secret), "{secret} was stored");
    }
    out
}

fn check_read_pair(stage: &Stage) -> Out {
    stage.pipe("lake check --trust-host 127.0.0.1", READ_PAIR)
}

fn regenerate_write_pair(stage: &Stage) {
    let world = &mut stage.sandbox.state().world;
    world
        .lake_pairs
        .insert("demo-writer".into(), "another".into());
}

/// Sets what Fivetran's API gives as the client id of the read-only pair.
fn set_reader_id(stage: &Stage, id: Option<&str>) {
    let world = &mut stage.sandbox.state().world;
    let lake = world.find_mut("destinations", "g_events_lake").unwrap();
    lake["config"]["polaris_catalog_configuration"]["client_id"] = json!(id);
}

fn make_legacy_lake(stage: &Stage, destination: &str) {
    let world = &mut stage.sandbox.state().world;
    world.find_mut("destinations", destination).unwrap()["service"] = json!("onelake");
}

/// Marek is someone who can obtain the write pair.
fn remove_mareks_access(stage: &Stage) -> Out {
    stage
        .run("offboard marek@acme.example --keep-user --yes")
        .exits(0)
}

fn rotation_task(stage: &Stage) -> Option<Value> {
    let tasks = stage.json("tasks").rows();
    let title = "Regenerate the write credentials";
    tasks
        .into_iter()
        .find(|task| task.to_string().contains(title))
}

#[test]
fn the_inventory_says_who_can_obtain_the_pair_and_by_which_path() {
    let stage = Stage::demo();
    make_legacy_lake(&stage, "g_product_dev");
    let out = stage.json("lake list").exits(0);
    assert_eq!(
        fields(&out, "name kind storage extra_catalogs retention"),
        [
            "events_lake managed S3 [\"Glue\"] two weeks",
            "product_dev legacy OneLake [] null"
        ]
    );

    let lakes = out.rows();
    let writers = lakes[0]["writers"].as_array().unwrap();
    let can_obtain = |name: &str| {
        let writer = writers.iter().find(|writer| writer["name"] == name)?;
        Some(writer["can_obtain"].clone())
    };
    assert_eq!(can_obtain("ines@acme.example"), Some(json!("yes")));
    assert_eq!(can_obtain("gita@acme.example"), Some(json!("cannot-tell")));
    assert_eq!(can_obtain("sofia@acme.example"), None);
}

#[test]
fn a_check_only_reads_and_vends_only_on_request() {
    let stage = Stage::demo();
    check(&stage, "")
        .exits(0)
        .says("2 namespaces and 3 tables")
        .says("likely")
        .never_says("S3 credentials");
    for request in &stage.sandbox.state().seen {
        assert!(!request.headers.contains_key("x-iceberg-access-delegation"));
    }

    check(&stage, "--vend")
        .exits(0)
        .says("s3://acme-events/lake/clickstream/click; 5");
    assert_eq!(stage.writes(), ["POST /api/catalog/v1/oauth/tokens"; 2]);
}

#[test]
fn the_secret_goes_to_no_strange_host_unasked_nor_after_a_redirect() {
    let stage = Stage::demo();
    stage
        .pipe("lake check", WRITE_PAIR)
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
    remove_mareks_access(&stage).says("can no longer obtain");
    let task = rotation_task(&stage).unwrap().to_string();
    assert!(task.contains("Spark compaction job"), "{task}");
    stage
        .run("check --only lake-exposed")
        .exits(1)
        .says("marek@acme.example");

    let command = "--format json lake check --trust-host 127.0.0.1";
    let mistyped = stage.pipe(command, "demo-writer:typo").exits(1);
    assert_eq!(mistyped.json()["rotation_verified"], false);

    check(&stage, "").exits(0);
    regenerate_write_pair(&stage);
    let failing = Mock::new(|_| reply(500, json!({})));
    check(&stage, &format!("--endpoint {} --catalog c", failing.url))
        .exits(3)
        .says("proves nothing");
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
    regenerate_write_pair(&stage);
    remove_mareks_access(&stage);
    check(&stage, "").says("stays open");
    assert!(rotation_task(&stage).is_some());
}

#[test]
fn an_endless_catalog_is_walked_only_so_far() {
    let mut pages = 0;
    let catalog = Mock::new(move |_| {
        pages += 1;
        let page = json!({
            "access_token": "t",
            "namespaces": [[format!("n{pages}")]],
            "next-page-token": pages.to_string(),
        });
        reply(200, page)
    });
    let stage = Stage::small().without_key();
    check(&stage, &format!("--endpoint {} --catalog c", catalog.url))
        .exits(0)
        .says("at least");
    assert!(catalog.seen().len() <= 63);
}

#[test]
fn the_console_masks_the_secret_asks_about_the_host_and_keeps_the_register() {
    let stage = Stage::demo();
    let mut console = stage.console();
    // The lake's menu, and its first entry: trying a pair.
    console
        .go_to("events_lake")
        .press("K enter")
        .answer("demo-writer");
    console.write("demo-lake-secret").lacks("lake-secret");
    console.press("enter enter enter").shows("not Fivetran's");
    assert!(stage.writes().is_empty());
    console.press("y").shows("The credentials were accepted");

    // Its second entry: the register, where only the day of regeneration is filled in.
    console.press("esc K down enter");
    console.press("enter enter").answer("2026-01-02");
    console.press("enter enter");
    assert!(
        stage
            .read("fivekeep.toml")
            .contains("regenerated = 2026-01-02")
    );
    assert!(!stage.all_files().contains("demo-lake-secret"));
}

#[test]
#[ignore = "needs the Iceberg REST catalog's OpenAPI document as JSON, in ICEBERG_SPEC"]
fn catalog_requests_match_the_spec() {
    let document = spec::document("ICEBERG_SPEC");
    let stage = Stage::demo();
    check(&stage, "--vend").exits(0);
    let seen = stage.sandbox.state().seen.clone();
    let to_catalog: Vec<_> = seen
        .iter()
        .filter_map(|seen| Some((seen.path.strip_prefix("/api/catalog")?, seen)))
        .collect();
    assert!(to_catalog.len() > 6);
    for (path, request) in to_catalog {
        spec::assert_follows(
            &document,
            path,
            request,
            "application/x-www-form-urlencoded",
        );
    }
}

fn create_namespace(catalog_url: &str, namespace: &str, tables: usize) {
    let namespaces_url = format!("{catalog_url}/v1/lake/namespaces");
    engines::post(&namespaces_url, json!({"namespace": [namespace]}));
    let schema = json!({
        "type": "struct",
        "fields": [{"id": 1, "name": "id", "type": "long", "required": true}],
    });
    for number in 0..tables {
        let table = json!({"name": format!("t{number:03}"), "schema": schema});
        engines::post(&format!("{namespaces_url}/{namespace}/tables"), table);
    }
}

/// Sends a request from inside a mock, and replies with its answer.
fn pass_on(request: reqwest::RequestBuilder) -> Response {
    let relay = async {
        let answer = request.send().await.unwrap();
        reply(answer.status().as_u16(), answer.json().await.unwrap())
    };
    tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(relay))
}

/// SeaweedFS has no token route and names no prefix, so a front supplies those two and passes on
/// the rest.
#[test]
#[ignore = "needs SeaweedFS, from .ci/seaweedfs"]
fn seaweedfs_is_walked() {
    let seaweedfs = std::env::var("ICEBERG_URL").unwrap();
    create_namespace(&seaweedfs, "clicks", 105);
    create_namespace(&seaweedfs, "orders", 2);
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let front = Mock::new(move |seen| match seen.path.as_str() {
        "/v1/oauth/tokens" => reply(200, json!({"access_token": "t"})),
        "/v1/config" => reply(200, json!({"overrides": {"prefix": "lake"}})),
        path => pass_on(client.get(format!("{seaweedfs}{path}")).query(&seen.query)),
    });

    let stage = Stage::small().without_key();
    check(&stage, &format!("--endpoint {} --catalog lake", front.url))
        .exits(0)
        .says("2 namespaces and 107 tables")
        .says("clicks.t000 was loaded");
}

#[test]
fn regenerating_the_read_pair_proves_nothing_about_the_write_pair() {
    for reader_is_named in [true, false] {
        let stage = Stage::demo();
        set_reader_id(&stage, reader_is_named.then_some("demo-reader"));
        remove_mareks_access(&stage);
        check_read_pair(&stage).exits(0);

        stage.sandbox.state().world.lake_pairs.remove("demo-reader");
        set_reader_id(&stage, reader_is_named.then_some("new-reader"));
        check_read_pair(&stage).never_says("write credentials");
        assert!(rotation_task(&stage).is_some());

        check(&stage, "--pair write").exits(0);
        regenerate_write_pair(&stage);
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
    regenerate_write_pair(&stage);
    stage.sandbox.state().world.delete("users", "u_marek");
    check(&stage, "").says("stays open");
    stage.run(&format!("tasks --done {id}")).exits(0);
}
