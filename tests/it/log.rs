//! The diagnostic log tells what happened, and gives nothing away.

use fivekeep::testing::{KEY, Mishap, SECRET};
use serde_json::json;

use crate::harness::{Stage, When};
use crate::mock::{Mock, reply};

const LOG: &str = "cache/fivekeep.log";

#[test]
fn it_has_each_request_and_each_dropped_error_and_doctor_names_it() {
    let stage = Stage::small();
    // A folder where the cache's file should be.
    stage.write("cache/default/account.json/in-the-way", "");
    let requests = stage.requests_of(|| _ = stage.run("list users").exits(0));
    let log = stage.read(LOG);
    assert_eq!(log.matches(" GET 127.0.0.1/v1/").count(), requests.len());
    assert!(log.contains("GET 127.0.0.1/v1/users 200 "), "{log}");
    assert!(log.contains("the account was not cached"), "{log}");
    stage.run("doctor").says("fivekeep.log");
}

#[test]
fn no_secret_reaches_it_at_any_level() {
    let chat = Mock::new(|_| reply(403, json!({})));
    let stage = Stage::small()
        .with_env("FIVEKEEP_LOG", "trace")
        .with_env(
            "FIVEKEEP_WEBHOOK_URL",
            &format!("{}/planted-hook", chat.url),
        )
        .with_env("FIVEKEEP_DIRECTORY_SECRET", "planted-token")
        .with_env("FIVEKEEP_WAREHOUSE_SECRET", "planted-token");
    stage.run("check --notify").exits(3);
    stage.run(&format!("directory okta --url {}", chat.url));
    stage.run(&format!(
        "warehouse databricks --host {} --compute w --schema s",
        chat.url
    ));
    stage.run("key create ci --preset audit --yes").exits(0);
    stage
        .run("key create cd --preset audit --yes --to-command 'nothing planted-argument'")
        .exits(2);
    stage.strike_write(0, Mishap::Drop, When::AfterEffect);
    stage
        .run("key rotate ci --yes --allow-irreversible")
        .exits(3);

    let log = stage.read(LOG);
    assert!(
        chat.seen().len() >= 3 && log.contains("POST the webhook 403"),
        "{log}"
    );
    for secret in ["planted", KEY, SECRET, "secret_", "T0K3N", "Basic"] {
        assert!(!log.contains(secret), "{secret} in {log}");
    }
}

#[test]
fn it_stays_small_and_can_be_turned_off() {
    let stage = Stage::small();
    stage.write(LOG, "x".repeat(1 << 20));
    stage.run("list users").exits(0);
    let log = stage.read(LOG);
    assert!(log.len() < 10_000 && stage.path("cache/fivekeep.old.log").exists());

    let stage = stage.with_env("FIVEKEEP_LOG", "off");
    stage.run("list users").exits(0);
    assert_eq!(stage.read(LOG), log);
    stage
        .with_env("FIVEKEEP_LOG", "loud")
        .run("list users")
        .exits(2)
        .says("FIVEKEEP_LOG");
}
