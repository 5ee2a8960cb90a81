//! Roles that are given for a time.

mod ending;
mod model;

use jiff::{SignedDuration, Timestamp};

use crate::harness::steps::*;
use crate::harness::{Look, Stage, When, fields};

const GRANT: &str = "grant ann@s.example manage prod --for 4h --reason incident --yes";

fn level(stage: &Stage) -> String {
    fields(&stage.json("access ann@"), "destination level").join(", ")
}

/// The end of each term in the policy.
fn terms(stage: &Stage) -> Vec<Timestamp> {
    let policy: toml::Table = stage.read("fivekeep.toml").parse().unwrap();
    let terms = policy.get("temporary").and_then(toml::Value::as_table);
    let ends = terms
        .into_iter()
        .flatten()
        .map(|(_, term)| term["until"].as_str().unwrap());
    ends.map(|end| end.parse().unwrap()).collect()
}

fn end_of(stage: &Stage) -> Timestamp {
    terms(stage).into_iter().max().unwrap()
}

/// Moves into the past the ends that are less than so many minutes away.
fn let_them_run_out(stage: &Stage, minutes: i64) {
    let mut policy = stage.read("fivekeep.toml");
    for end in terms(stage) {
        if end < Timestamp::now() + SignedDuration::from_mins(minutes) {
            let past = end - SignedDuration::from_hours(24 * 365);
            policy = policy.replace(&format!("until = \"{end}"), &format!("until = \"{past}"));
        }
    }
    stage.write("fivekeep.toml", policy);
}

fn let_it_run_out(stage: &Stage) {
    let_them_run_out(stage, 60 * 24 * 300);
}

#[test]
fn it_lasts_until_something_runs_and_then_the_earlier_role_returns() {
    let stage = Stage::small();
    stage.run(GRANT).exits(0).says("Fivetran has no expiry");
    stage.run("who prod").says(" h left");
    stage.run("expire --yes").exits(0).says("Nothing to change");
    assert_eq!(level(&stage), "dev connections, prod manage");

    let_it_run_out(&stage);
    assert_eq!(
        fields(
            &stage.json("check --only grant-overdue"),
            "subject severity"
        ),
        ["ann@s.example high"]
    );
    stage.run("expire --yes").exits(0);
    assert_eq!(level(&stage), "dev connections, prod edit");
    assert!(!stage.read("fivekeep.toml").contains("incident"));

    // An undo must not leave the role without an end.
    stage.run("undo --yes").exits(0);
    stage.run("check --only grant-overdue").exits(1);
}

#[test]
fn the_end_is_on_record_before_the_write() {
    let stage = Stage::small();
    stage.kill_command_at(GRANT, 0, When::AfterEffect);
    assert!(end_of(&stage) > Timestamp::now());
    stage.run(GRANT).exits(0);
    assert_eq!(stage.writes().len(), 1);
}

#[test]
fn granting_again_extends_and_keeps_the_role_to_return_to() {
    let stage = Stage::small();
    stage.run(GRANT).exits(0);
    let first = end_of(&stage);
    stage.run(&GRANT.replace("4h", "7d")).exits(0);
    assert!(end_of(&stage) > first);
    assert_eq!(stage.writes().len(), 1);

    let_it_run_out(&stage);
    stage.run("expire --yes").exits(0);
    assert_eq!(level(&stage), "dev connections, prod edit");
}

#[test]
fn nothing_is_given_back_to_someone_whose_role_was_removed_since() {
    let stage = Stage::small();
    stage.run(GRANT).exits(0);
    stage.edit_world(|world| world.remove("users/u_ann/groups", "g_prod"));
    let_it_run_out(&stage);
    stage
        .run("expire --yes")
        .exits(0)
        .says("changed or removed since");
    assert_eq!(level(&stage), "dev connections");
    assert!(!stage.read("fivekeep.toml").contains("incident"));
}

#[test]
fn the_pass_leaves_it_alone() {
    let stage = Stage::small()
        .policy("people.'bob@s.example'.job = 'analyst'\ndestinations.prod.environment = 'prod'");
    let about_bob = || {
        let findings = fields(&stage.json("check"), "subject check");
        findings
            .into_iter()
            .filter(|row| row.starts_with("bob"))
            .count()
    };
    assert_eq!(about_bob(), 0);
    stage
        .run("grant bob@s.example edit prod --for 1h --yes")
        .exits(0);
    assert_eq!(about_bob(), 0);
    stage.run("plan -o plan.json").exits(0).never_says("bob");
}

#[test]
fn expire_can_wait_for_the_end() {
    let stage = Stage::small();
    stage.run(&GRANT.replace("4h", "8s")).exits(0);
    stage
        .run("expire --wait --yes")
        .exits(0)
        .says("No temporary grant is left");
    assert_eq!(level(&stage), "dev connections, prod edit");
}

#[test]
fn the_console_grants_for_a_time_and_ends_it_early() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .go_to("bob@")
        .press("a")
        .answer("dev destination")
        .answer("Edit Dest")
        .answer("For a time");
    console
        .answer("never")
        .answer("a fix")
        .shows("is not a duration");
    console
        .press("up ctrl-u")
        .answer("2h")
        .accept_default()
        .review()
        .confirm_and_apply();
    console.back().shows(" h left");

    console
        .press("E")
        .accept_default()
        .review()
        .confirm_and_apply();
    assert_eq!(
        stage.writes(),
        [
            "POST /v1/users/u_bob/groups",
            "DELETE /v1/users/u_bob/groups/g_dev"
        ]
    );
}

#[test]
fn a_shorter_duration_says_that_it_changes_nothing() {
    let stage = Stage::small();
    let grant = "grant bob@s.example edit dev --reason fix --yes --for";
    stage.run(&format!("{grant} 4h")).exits(0);
    stage
        .run(&format!("{grant} 1h"))
        .exits(0)
        .says("only --until shortens that");
}
