//! Joiners, movers, handover, and the everyday commands.

use serde_json::json;

use crate::harness::steps::*;
use crate::harness::{Look, SMALL, Stage, When, fields};
use crate::oracle;

fn reaches(stage: &Stage, user: &str) -> Vec<String> {
    fields(&stage.json(&format!("access {user}")), "destination level")
}

#[test]
fn like_copies_ordinary_teams_as_a_plain_member_and_says_what_it_left_out() {
    let stage = Stage::demo();
    stage
        .run(
            "onboard zia@acme.example --name 'Zia Ash' --like kenji@acme.example --job analyst \
             --yes",
        )
        .exits(0)
        .says("Not copied from kenji@acme.example")
        .says("team platform-admin, which holds an account role")
        .says("holds more than the job analyst allows");
    let zia = stage.json("access zia@");
    assert_eq!(zia.json()["user"]["teams"], json!(["platform-eng"]));
    assert_eq!(zia.json()["user"]["account_roles"], json!([]));
    assert!(stage.read("fivekeep.toml").contains("zia@acme.example"));

    stage.run("undo --yes --allow-irreversible").exits(0);
    assert_eq!(
        oracle::picture(&stage.world()),
        oracle::picture(&Stage::demo().world())
    );
}

#[test]
fn a_job_and_a_domain_go_through_teams_or_directly_without_them() {
    let onboard = "onboard zia@acme.example --name 'Zia Ash' --job analyst --domain finance --yes";
    let stage = Stage::demo();
    stage.run(onboard).exits(0).says("team finance-readers");
    assert_eq!(
        reaches(&stage, "zia@"),
        ["finance_dev view", "finance_prod view"]
    );

    let stage = Stage::demo().refusing("teams", 403);
    stage
        .run(onboard)
        .exits(0)
        .says("Give zia@acme.example View Destination on finance_prod");
    assert_eq!(
        reaches(&stage, "zia@"),
        ["finance_dev view", "finance_prod view"]
    );
}

#[test]
fn under_scim_the_invitation_is_a_request() {
    let stage = Stage::small()
        .habits(|habits| habits.scim = true)
        .policy("scim = true");
    stage
        .run("onboard zia@s.example --name 'Zia Ash' --team readers --yes")
        .exits(0)
        .says("identity provider's administrator");
    assert_eq!(stage.writes(), [""; 0]);
    stage
        .run("tasks")
        .says("Invite zia@s.example")
        .says("Add zia@s.example to team readers");
}

#[test]
fn an_onboarding_that_is_cut_off_is_resumed_and_invites_once() {
    let stage = Stage::small();
    let onboard = "onboard zia@s.example --name 'Zia Ash' --like bob@s.example --yes";
    stage.kill_command_at(onboard, 0, When::AfterEffect);
    stage.run(onboard).exits(0);
    assert_eq!(
        stage.writes(),
        ["POST /v1/users", "POST /v1/teams/t_readers/users"]
    );
}

#[test]
fn bad_input_gets_one_message_and_writes_nothing() {
    let stage = Stage::small();
    for (line, message) in [
        (
            "onboard BOB@s.example --name B --team readers",
            "already in the account",
        ),
        (
            "onboard zia --name Z --team readers",
            "not an e-mail address",
        ),
        ("onboard z@s.example --name Z", "say where they belong"),
        (
            "onboard z@s.example --name Z --team reader",
            "Did you mean readers?",
        ),
        (
            "onboard z@s.example --name Z --team old --job contractor",
            "needs an end date",
        ),
        (
            "onboard z@s.example --name Z --team old --until 2020-01-01",
            "has passed",
        ),
        (
            "onboard z@s.example --name Z --job analyst --domain hr",
            "no destination in the domain",
        ),
        (
            "grant bob@s.example boss prod",
            "there is no destination role",
        ),
        ("grant bob@s.example edit pro", "Did you mean prod?"),
        ("grant bob@s.example edit prod --for 0s", "no time at all"),
        ("grant bob@s.example edit prod --for soon", "not a duration"),
        (
            "grant bob@s.example edit prod --until 2020-01-01",
            "has passed",
        ),
        (
            "grant ann@s.example view prod --for 1h",
            "already has Edit Destination",
        ),
        ("team create Readers", "already a team"),
        ("pause nothing", "no connection"),
        (
            "offboard gone@s.example --hand-over gone@s.example",
            "cannot take over",
        ),
    ] {
        stage.run(&format!("{line} --yes")).exits(2).says(message);
    }
    assert_eq!(stage.writes(), [""; 0]);
    assert!(stage.read("fivekeep.toml").is_empty());
}

#[test]
fn a_move_gives_the_new_takes_the_old_and_hands_over() {
    let story = SMALL.replace(
        "old = {}",
        "builders = { on = { dev = 'Edit Destination' } }",
    );
    let stage = Stage::new(&story).policy(
        "connections.'prod/crm'.owner = 'gone@s.example'\nkeys.spare.owner = 'gone@s.example'",
    );
    stage
        .run("move gone@s.example --team builders --hand-over bob@s.example --yes")
        .exits(0);
    assert_eq!(reaches(&stage, "gone@"), ["dev edit"]);
    assert_eq!(reaches(&stage, "bob@"), ["prod manage"]);
    let policy: toml::Table = stage.read("fivekeep.toml").parse().unwrap();
    assert_eq!(
        policy["connections"]["prod/crm"]["owner"].as_str(),
        Some("bob@s.example")
    );
    assert_eq!(
        policy["keys"]["spare"]["owner"].as_str(),
        Some("gone@s.example")
    );
}

#[test]
fn a_handover_leaves_no_owner_gone_and_without_one_it_is_a_finding() {
    let owners = |stage: &Stage| fields(&stage.json("check --only owner-gone"), "subject");
    let offboard = "offboard ines@acme.example --yes --allow-irreversible";
    let stage = Stage::demo();
    stage
        .run(offboard)
        .exits(0)
        .says("Name a new owner for the key airflow_prod");
    assert_eq!(owners(&stage), ["airflow_prod", "events_lake"]);

    let stage = Stage::demo();
    stage
        .run(&format!("{offboard} --hand-over bea@acme.example"))
        .exits(0)
        .never_says("Name a new owner");
    assert_eq!(owners(&stage), [""; 0]);
    // Ines managed the team of administrators, which nobody inherits.
    assert_eq!(
        stage.json("access bea@").json()["user"]["account_roles"],
        json!([])
    );
}

#[test]
fn an_offboarding_lists_their_agents_and_can_delete_their_webhooks() {
    let stage = Stage::demo().refusing("private-links", 403);
    stage
        .run("offboard lee@agency.example --delete-webhooks --yes --allow-irreversible")
        .exits(0)
        .says("proxy agents: agency_office")
        .says("Perhaps private links")
        .never_says("data_centre")
        .never_says("T0K3N");
    assert_eq!(stage.world().list("webhooks").len(), 1);
}

#[test]
fn the_everyday_commands_do_one_thing_each() {
    let stage = Stage::small();
    stage
        .run("grant ann@s.example view prod --yes")
        .exits(0)
        .says("Team readers gives exactly this");
    stage
        .run("revoke gone@s.example prod --yes")
        .exits(0)
        .says("still reaches prod: View Destination via team readers");
    for line in [
        "team create qa",
        "grant qa edit dev/mail",
        "team add qa bob@s.example",
        "team remove readers bob@s.example",
        "team delete old",
        "pause prod/crm",
        "resume crm",
    ] {
        stage.run(&format!("{line} --yes")).exits(0);
    }
    assert_eq!(stage.writes().len(), 9);
    assert_eq!(reaches(&stage, "bob@"), ["dev connections"]);
    let state = stage.sandbox.state();
    let last_write = state
        .seen
        .iter()
        .rfind(|seen| seen.method == "PATCH")
        .unwrap();
    assert_eq!(
        last_write.body,
        json!({"paused": false, "run_setup_tests": false})
    );
}

#[test]
fn the_console_onboards_hands_over_and_closes_remaining_paths() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .press(USERS_TAB)
        .press("n")
        .answer("zia@s.example")
        .answer("Zia Ash")
        .answer("bob");
    console
        .press("enter enter enter enter")
        .shows("Staged: Onboard zia@s.example into readers");
    console
        .offboard("gone@")
        .press("d")
        .shows("Who takes over?")
        .answer("ann@");
    console
        .go_to("dev/fivetran_metadata")
        .press("z")
        .shows("Resume connection");
    console
        .review()
        .confirm_and_apply()
        .shows("exactly as the review showed");
    assert_eq!(reaches(&stage, "zia@"), ["prod view"]);
    assert_eq!(reaches(&stage, "ann@"), ["dev connections", "prod manage"]);

    let stage = Stage::small();
    let mut console = stage.console();
    console
        .go_to("gone@")
        .press("x")
        .answer("Revoke Manage")
        .shows("gone@s.example still reaches prod");
    console.answer("Remove").review().confirm_and_apply();
    assert_eq!(reaches(&stage, "gone@"), [""; 0]);
}

#[test]
fn a_grant_beyond_someones_job_is_pointed_out() {
    Stage::small()
        .policy("people.'bob@s.example'.job = 'analyst'")
        .run("grant bob@s.example manage prod --yes")
        .exits(0)
        .says("holds more than the job analyst allows");
}
