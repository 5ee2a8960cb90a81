//! Plans, resumptions and undos that meet an account on which something else has happened.

use fivekeep::testing::Mishap;
use serde_json::json;

use crate::harness::{Stage, When, fields};

#[track_caller]
fn assert_reaches_nothing(stage: &Stage, user: &str) {
    let access = stage.json(&format!("access {user}@s.example"));
    assert_eq!(fields(&access, "destination level"), [""; 0]);
}

#[test]
fn an_old_plan_does_not_give_a_leaver_their_access_back() {
    let stage = Stage::small_and_active();
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(0);
    stage
        .apply()
        .exits(3)
        .says("no longer holds Edit Destination on prod");
    assert_reaches_nothing(&stage, "ann");
}

#[test]
fn the_undo_of_an_earlier_run_does_not_give_a_leaver_their_access_back() {
    let stage = Stage::small_and_active();
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage.apply().exits(0);
    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(0);
    stage
        .run("undo 1 --yes")
        .exits(3)
        .says("taken away or changed since");
    assert_reaches_nothing(&stage, "ann");
}

#[test]
fn a_creation_whose_reply_was_dropped_waits_for_the_next_attempt() {
    let stage = Stage::small_and_active();
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage.strike_write(0, Mishap::Drop, When::BeforeEffect);
    stage.apply().exits(3).says("in doubt");
    let creations = || {
        stage
            .writes()
            .iter()
            .filter(|write| *write == "POST /v1/teams")
            .count()
    };
    assert_eq!(creations(), 2, "one for each of the two teams");
    stage.apply().exits(0);
    assert_eq!(creations(), 3);
}

#[test]
fn the_same_command_again_resumes() {
    let stage = Stage::small();
    let rotate = "key rotate audit --yes --allow-irreversible";
    stage.kill_command_at(rotate, 0, When::AfterEffect);
    stage.run(rotate).exits(3).says("secret lost");

    let offboard = "offboard gone@s.example --yes --allow-irreversible";
    stage.kill_command_at(offboard, 0, When::AfterEffect);
    stage.run("tasks").says("gone@s.example created");
    stage.run(offboard).exits(0).says("has no access");
    assert_eq!(stage.writes().len(), 2);
}

#[test]
fn a_resumed_run_verifies_what_it_made_before() {
    let stage = Stage::small_and_active();
    stage.run("plan --step 4 -o plan.json").exits(0);
    let changes = stage.read("plan.json").matches("\"needs\"").count();
    stage.kill_at(changes - 1, When::AfterEffect);
    // Meanwhile, someone takes Ann out of the team that the run put her in.
    for (route, items) in &mut stage.sandbox.state().world.lists {
        if route.starts_with("teams/") {
            items.retain(|item| item["user_id"] != "u_ann");
        }
    }
    stage
        .apply()
        .exits(1)
        .says("Difference: ann@s.example on prod");
}

#[test]
fn an_undo_that_takes_nothing_back_leaves_the_run_and_its_tasks_standing() {
    let stage = Stage::small();
    stage
        .run("offboard gone@s.example --yes --allow-irreversible")
        .exits(0);
    let tasks = stage.json("tasks").rows();
    stage.run("undo --yes").says("Cannot be undone");
    assert_eq!(stage.json("tasks").rows(), tasks);
    assert_eq!(fields(&stage.json("history"), "status"), ["done"]);
    stage
        .run("undo 1 --reinvite --yes --allow-irreversible")
        .exits(0);

    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(0);
    stage.run("undo 3 --yes").exits(0);
    // Undoing the undo makes run 3 stand again.
    stage.run("undo 4 --yes").exits(0);
    assert!(fields(&stage.json("history"), "run status").contains(&"3 done".into()));
}

#[test]
fn under_scim_the_minimum_holds_and_a_suspended_key_holder_is_not_verified() {
    let stage = Stage::small().policy("scim = true");
    stage
        .run("offboard boss@s.example --yes --allow-irreversible")
        .exits(2)
        .says("the minimum is 2");
    stage
        .run("offboard boss@s.example --successor bob@s.example --yes --allow-irreversible")
        .exits(3)
        .says("identity provider");
    {
        let world = &mut stage.sandbox.state().world;
        let ann = world.find_mut("users", "u_ann").unwrap();
        ann["active"] = json!(false);
        ann["role"] = json!("Account Reviewer");
    }
    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(3)
        .says("though they are suspended");
}
