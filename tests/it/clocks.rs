//! Who counts as dormant when a clock is wrong, or the logins are missing.

use serde_json::Value;

use crate::harness::steps::*;
use crate::harness::{Look, SMALL, Stage, fields};

fn dormant(stage: &Stage) -> Vec<String> {
    fields(&stage.json("check --only dormant-user"), "subject status")
}

#[test]
fn ages_go_by_fivetrans_clock() {
    for (days, words) in [(100, "100 days ahead of"), (-150, "150 days behind")] {
        let stage = Stage::with_fast_clock(SMALL, days);
        assert_eq!(dormant(&stage), ["gone@s.example open"]);

        let plan = stage.json("plan --step 1 -o plan.json").exits(0);
        assert_eq!(fields(&plan, "change"), ["Delete user gone@s.example"]);
        assert_eq!(
            plan.json()["warnings"].to_string().matches(words).count(),
            1
        );
        stage.apply().exits(0).says(words);

        let mut console = stage.console();
        console
            .shows(words)
            .go_to("bob@")
            .shows("last login 3 days ago");
    }
}

#[test]
fn clocks_that_agree_are_not_mentioned() {
    Stage::small().run("who prod").exits(0).never_says("clock");
}

#[test]
fn a_wrong_clock_does_not_let_an_old_plan_reach_a_leaver() {
    let stage = Stage::with_fast_clock(SMALL, -150);
    stage
        .run("offboard boss@s.example --successor bob@s.example -o plan.json")
        .exits(0);
    stage
        .run("offboard bob@s.example --keep-user --yes")
        .exits(0);
    stage.apply().exits(3).says("was offboarded");
}

#[test]
fn without_any_login_time_dormancy_is_unknown() {
    let stage = Stage::small();
    stage.edit_world(|world| {
        for user in world.lists.get_mut("users").unwrap() {
            user["logged_in_at"] = Value::Null;
        }
    });
    let check = stage.json("check --only dormant-user");
    assert_eq!(fields(&check, "status"), ["unknown"]);
    assert_eq!(stage.json("plan --step 1 -o plan.json").rows().len(), 0);
}

#[test]
fn a_pass_that_removes_most_people_says_so_last() {
    let users: String = (0..5)
        .map(|number| format!("p{number} = {{ login = 200 }}\n"))
        .collect();
    let stage = Stage::new(&SMALL.replace("[users]\n", &format!("[users]\n{users}")));
    let alarm = "This plan offboards 6 of the account's 10 people";
    let warning = format!("WARNING: {alarm}");
    stage
        .run("plan --step 1 -o plan.json")
        .exits(0)
        .says(&warning);
    stage
        .run("apply plan.json --allow-irreversible")
        .exits(2)
        .says(&warning);

    let mut console = stage.console();
    console.begin_pass().press("enter enter enter");
    console.accept_fixes().review().shows(alarm);

    Stage::small()
        .run("plan -o plan.json")
        .never_says("WARNING");
}
