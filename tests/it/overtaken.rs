//! Plans, resumptions and undos that meet an account on which something else has happened.

use crate::harness::When;
use fivekeep::testing::Mishap;
use serde_json::json;

use crate::harness::{Stage, fields};

fn reaches_nothing(stage: &Stage, user: &str) {
    assert_eq!(
        fields(
            &stage.json(&format!("access {user}@s.example")),
            "destination level"
        ),
        [""; 0]
    );
}

#[test]
fn an_old_plan_does_not_give_a_leaver_their_access_back() {
    let stage = Stage::small();
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(0);
    stage
        .apply()
        .exits(3)
        .says("no longer holds Edit Destination on prod");
    reaches_nothing(&stage, "ann");
}

#[test]
fn nor_does_the_undo_of_an_earlier_run() {
    let stage = Stage::small();
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage.apply().exits(0);
    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(0);
    stage
        .run("undo 1 --yes")
        .exits(3)
        .says("taken away or changed since");
    reaches_nothing(&stage, "ann");
}

#[test]
fn a_creation_whose_reply_was_dropped_waits_for_the_next_attempt() {
    let stage = Stage::small();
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

fn killed_after_its_write(stage: &Stage, command: &str) {
    stage.strike_write(0, Mishap::Stall, When::AfterEffect);
    let mut child = stage.spawn(command);
    crate::harness::eventually(|| stage.sandbox.state().fault.is_none());
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn the_same_command_again_resumes() {
    let stage = Stage::small();
    let (rotate, offboard) = (
        "key rotate audit --yes --allow-irreversible",
        "offboard gone@s.example --yes --allow-irreversible",
    );
    killed_after_its_write(&stage, rotate);
    stage.run(rotate).exits(3).says("secret lost");
    killed_after_its_write(&stage, offboard);
    stage.run("tasks").says("gone@s.example created");
    stage.run(offboard).exits(0).says("has no access");
    assert_eq!(stage.writes().len(), 2);
}

#[test]
fn a_resumed_run_verifies_what_it_made_before() {
    let stage = Stage::small();
    stage.run("plan --step 4 -o plan.json").exits(0);
    let changes = stage.read("plan.json").matches("\"needs\"").count();
    stage.kill_at(changes - 1, When::BeforeEffect);
    stage
        .sandbox
        .state()
        .world
        .lists
        .iter_mut()
        .filter(|(route, _)| route.starts_with("teams/"))
        .for_each(|(_, items)| items.retain(|item| item["user_id"] != "u_ann"));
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
    assert_eq!(
        (
            stage.json("tasks").rows(),
            fields(&stage.json("history"), "status")
        ),
        (tasks, vec!["done".into()])
    );
    stage
        .run("undo 1 --reinvite --yes --allow-irreversible")
        .exits(0);

    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(0);
    stage.run("undo 3 --yes").exits(0);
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
        (ann["active"], ann["role"]) = (json!(false), json!("Account Reviewer"));
    }
    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(3)
        .says("though they are suspended");
}
