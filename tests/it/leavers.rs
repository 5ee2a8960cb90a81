//! Someone whom the directory or a roster shows to have left gets nothing in silence.

use crate::harness::steps::Steps;
use crate::harness::{Look, Stage, fields};

#[test]
fn the_pass_adds_a_leaver_to_no_team_and_says_who_they_are() {
    let out = Stage::small()
        .json("--demo plan -o plan.json")
        .exits(0)
        .says("marek@acme.example has left, says Okta");
    let changes = fields(&out, "change");
    let is_added = |who: &str| {
        let start = format!("Add {who}@acme.example to team");
        changes.iter().any(|change| change.starts_with(&start))
    };
    assert!(is_added("kenji"), "{changes:#?}");
    assert!(!is_added("marek"), "{changes:#?}");
}

#[test]
fn the_review_warns_of_a_grant_to_a_leaver() {
    let stage = Stage::small();
    stage.write(
        "people.csv",
        "Email,Status
         me@s.example,Active
         boss@s.example,Active
         ann@s.example,Active
         bob@s.example,Terminated",
    );
    let mut console = stage.console();
    console
        .press("2 i")
        .answer(stage.path("people.csv").to_str().unwrap())
        .press("enter enter enter")
        .back();
    console
        .go_to("bob@")
        .press("a")
        .answer("dev destination")
        .answer("Edit Dest")
        .answer("For a time")
        .answer("2h")
        .answer("a fix")
        .review()
        .shows("bob@s.example has left, says people.csv");
}
