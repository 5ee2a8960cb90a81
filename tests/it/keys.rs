//! System keys, and where their secrets go.

use std::time::{Duration, Instant};

use fivekeep::testing::Mishap;

use crate::harness::{Stage, When};
use crate::oracle;

#[test]
fn an_audit_key_can_run_the_checks_and_nothing_more() {
    let stage = Stage::small();
    let out = stage
        .run("key create ci --preset audit --yes")
        .exits(0)
        .says("shown this once");
    let (_, rest) = out.stdout.split_once("once: ").unwrap();
    let pair = rest.lines().next().unwrap();
    let stage = stage.without_key().with_env("FIVETRAN_API_KEY", pair);
    assert_eq!(stage.json("check").exits(1).json()["complete"], true);
    stage
        .run("offboard gone@s.example --keep-user --yes")
        .exits(3)
        .says("403");
}

#[test]
fn narrowing_and_quarantine_can_be_undone() {
    let stage = Stage::small();
    let before = oracle::picture(&stage.world());
    stage
        .run("key narrow spare --preset orchestrator --destination dev --yes")
        .exits(0);
    stage.run("who prod").never_says("spare");
    assert_eq!(stage.json("who dev").row("name", "spare")["level"], "edit");
    stage.run("key quarantine spare --yes").exits(0);
    stage.run("who dev").never_says("spare");
    stage.run("undo --yes").exits(0);
    stage.run("undo --yes").exits(0);
    assert_eq!(oracle::picture(&stage.world()), before);
}

#[test]
fn a_replaced_key_works_until_it_is_retired() {
    let stage = Stage::small();
    stage
        .run("key replace airflow --yes")
        .exits(0)
        .says("airflow_v2")
        .says("Retire the key airflow");
    assert_eq!(
        stage.json("who prod").row("name", "airflow")["level"],
        "edit"
    );
    stage
        .run("key delete airflow --yes --allow-irreversible")
        .exits(0);
    stage
        .run("tasks")
        .exits(0)
        .never_says("Retire")
        .says("Switch");
}

#[cfg(unix)]
#[test]
fn a_secret_goes_to_a_command_and_stays_out_of_the_log_if_that_fails() {
    let stage = Stage::small();
    let rotate = |sink: &str| {
        stage.run(&format!(
            "key rotate airflow --yes --allow-irreversible {sink}"
        ))
    };
    rotate("--to-command 'tee secret.txt'")
        .exits(0)
        .never_says("newsecret_");
    let piped = stage.read("secret.txt");
    assert!(piped.starts_with("key_airflow:newsecret_"));

    rotate("--to-command false")
        .says("`false` failed")
        .exits(3)
        .never_says("newsecret_");
    #[cfg(target_os = "linux")]
    rotate("--to-keyring")
        .says("keyring is not available")
        .exits(3)
        .never_says("newsecret_");
    let journal = stage.read("accounts/small/journal.jsonl");
    assert!(!journal.contains("newsecret_"));
}

#[test]
fn a_lost_reply_loses_the_secret_and_never_rotates_twice() {
    let stage = Stage::small();
    stage.run("key rotate airflow -o plan.json").exits(0);
    stage.strike_write(0, Mishap::Drop, When::AfterEffect);
    stage
        .apply()
        .exits(3)
        .says("secret lost")
        .says("Rotate the key airflow again");
    stage.apply();
    assert_eq!(stage.writes(), ["POST /v1/system-keys/k_airflow/rotate"]);
    stage.run("tasks").says("its new secret was lost");
}

#[test]
fn a_create_that_timed_out_is_read_back_and_not_repeated() {
    let stage = Stage::small().with_env("FIVEKEEP_TIMEOUT", "3");
    stage.strike_write(0, Mishap::Stall, When::AfterEffect);
    stage
        .run("key create ci --preset audit --yes")
        .exits(3)
        .says("secret lost");
    assert_eq!(stage.writes(), ["POST /v1/system-keys"]);
}

#[test]
fn a_secret_that_was_shown_is_not_lost_when_the_key_shows_late() {
    let stage = Stage::small();
    let much_later = Instant::now() + Duration::from_secs(3_600);
    let before = stage.world();
    stage.sandbox.state().lag = Some((much_later, before));
    let create = "key create ci --preset audit --yes";
    stage
        .run(create)
        .exits(3)
        .says("shown this once")
        .says("in doubt");
    stage.run(create).exits(3).says("in doubt");

    stage.sandbox.state().lag = None;
    stage.run(create).exits(0).never_says("lost");
    stage.run("tasks").never_says("Rotate");
    assert_eq!(stage.writes(), ["POST /v1/system-keys"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_secret_that_could_be_written_nowhere_is_lost() {
    let stage = Stage::small();
    let full_disk = || std::fs::File::create("/dev/full").unwrap();
    let mut command = stage.command("key rotate airflow --yes --allow-irreversible");
    let status = command.stdout(full_disk()).stderr(full_disk()).status();
    assert!(!status.unwrap().success());
    stage.run("history 1").says("the new secret was lost");
    stage.run("tasks").says("Rotate the key airflow again");
}
