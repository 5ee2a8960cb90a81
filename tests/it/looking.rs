//! `who`, `access`, `list` and the client behind them.

use fivekeep::testing::Mishap;
use serde_json::json;

use crate::harness::Stage;
use crate::oracle;

#[test]
fn who_agrees_with_an_independent_count_on_every_destination() {
    let stage = Stage::demo();
    let world = stage.world();
    let access = oracle::access(&world);
    let mut compared = 0;
    for group in world.list("groups") {
        let name = group["name"].as_str().unwrap();
        let rows = stage.json(&format!("who {name}")).exits(0).rows();
        let expected: Vec<_> = access
            .iter()
            .filter(|((_, place), _)| place == name)
            .collect();
        for ((email, _), power) in &expected {
            let row = rows.iter().find(|row| row["name"] == **email).unwrap();
            let level = oracle::LEVELS[usize::from(**power)];
            assert!(row["level"] == level || row["level"] == "unknown", "{row}");
        }
        let people_with_a_level = rows
            .iter()
            .filter(|row| row["kind"] == "user" && row["level"] != "connections");
        assert_eq!(people_with_a_level.count(), expected.len());
        compared += expected.len();
    }
    assert!(compared > 100);
    assert!(stage.sandbox.state().most_in_flight <= 16);
    assert_eq!(stage.writes(), [""; 0]);
}

#[test]
fn who_gives_paths_keys_connection_roles_and_unknowns() {
    let stage = Stage::demo();
    let who = stage.json("who finance_p").exits(0);
    assert_eq!(who.json()["complete"], true);
    let path = &who.row("name", "ines@acme.example")["paths"][0];
    assert_eq!(path["role"], "Account Administrator");
    assert_eq!(path["scope"], "account");
    assert_eq!(path["team"], "platform-admin");
    assert_eq!(
        who.row("name", "lee@agency.example")["paths"][0]["team"],
        json!(null)
    );
    assert_eq!(who.row("name", "airflow_prod")["level"], "edit");
    assert_eq!(
        who.row("name", "arjun@acme.example")["notes"],
        json!(["manages 2 connections"])
    );
    let who = stage.json("who product_prod");
    assert_eq!(who.row("name", "xin@acme.example")["level"], "unknown");
    assert_eq!(
        who.row("name", "lee@agency.example")["level"],
        "connections"
    );
    stage
        .run("who product_prod --connection jira")
        .exits(0)
        .never_says("lee@");
    let access = stage.json("access LEE@agency").exits(0);
    assert_eq!(
        access.row("destination", "marketing_dev")["level"],
        "manage"
    );
}

#[test]
fn the_three_formats_hold_the_same_rows() {
    let stage = Stage::small();
    for command in [
        "who prod",
        "access ann",
        "list users",
        "list teams",
        "list destinations",
        "list connections",
        "list roles",
        "list keys",
    ] {
        let rows = stage.json(command).exits(0).rows().len();
        assert!(rows > 1, "{command}");
        let with_header = rows + 1;

        let csv = stage.run(&format!("--format csv {command}")).stdout;
        assert_eq!(csv.lines().count(), with_header, "{command}");

        let text = stage.run(command).stdout;
        let from_header = text
            .lines()
            .skip_while(|line| line.is_empty() || line.ends_with('.'));
        let table = from_header.take_while(|line| !line.is_empty());
        assert_eq!(table.count(), with_header, "{command}");
    }
}

#[test]
fn every_list_is_paged() {
    let whole = Stage::small().json("who prod").rows();
    let paged = Stage::small().habits(|habits| habits.page_size = 1);
    assert_eq!(paged.json("who prod").exits(0).rows(), whole);
}

#[test]
fn a_failed_read_is_retried_and_a_pause_is_waited_out() {
    let stage = Stage::small();
    let whole = stage.json("who prod").rows();
    for mishap in [Mishap::Drop, Mishap::ServerError, Mishap::RateLimit(1)] {
        stage.strike_read(12, mishap);
        assert_eq!(stage.json("who prod").exits(0).rows(), whole);
        assert!(stage.sandbox.state().fault.is_none());
    }
}

#[test]
fn what_cannot_be_read_is_unknown_and_never_nobody() {
    let partial = Stage::small()
        .refusing("teams/*/users", 403)
        .json("who prod")
        .exits(3)
        .says("could not read team members");
    assert_eq!(partial.json()["complete"], false);
    assert_eq!(partial.row("name", "ann@s.example")["level"], "edit");

    let narrow = Stage::small().using_key("audit");
    narrow
        .run("who prod")
        .exits(0)
        .says("An unknown number of keys")
        .says("only an Account Administrator's own key");
    assert_eq!(
        narrow.json("check").row("check", "key-unowned")["status"],
        "unknown"
    );
}

#[test]
fn a_tenth_of_the_quota_is_left_alone() {
    let stage = Stage::demo().habits(|habits| {
        habits.quota = 500;
        habits.quota_used = 400;
    });
    stage
        .run("who finance_prod")
        .exits(3)
        .says("a tenth of the hourly quota");
    assert!(stage.world().habits.quota_used <= 450);
}

#[test]
fn offline_answers_from_the_cache_with_no_request() {
    let stage = Stage::small();
    stage
        .run("--offline who prod")
        .exits(3)
        .says("nothing is cached");
    let fresh = stage.json("who prod").rows();
    stage.sandbox.state().seen.clear();
    let cached = stage.json("--offline who prod").exits(0);
    assert_eq!(cached.says("From the cache").rows(), fresh);
    assert_eq!(stage.sandbox.state().seen.len(), 0);
}

#[test]
fn the_demo_keeps_its_changes_until_reset_and_leaves_everything_else_alone() {
    let stage = Stage::small().policy("scim = true");
    stage
        .run("--demo offboard lee@agency.example --yes --allow-irreversible")
        .exits(0);
    stage
        .run("--demo who finance_prod")
        .exits(0)
        .never_says("lee@");
    stage
        .run("--demo-reset who finance_prod")
        .exits(0)
        .says("lee@agency.example");
    assert_eq!(stage.read("fivekeep.toml"), "scim = true");
    assert_eq!(stage.sandbox.state().seen.len(), 0);
}
