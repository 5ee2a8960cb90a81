//! Someone whom the directory or a roster shows to have left gets nothing in silence.

use crate::harness::steps::Steps;
use crate::harness::{Look, Stage, fields};

#[test]
fn the_pass_begins_with_whoever_has_left_and_gives_them_nothing() {
    let stage = Stage::small();
    let out = stage.json("--demo plan -o plan.json").exits(0);
    let mut changes = fields(&out, "change");
    assert!(
        changes.contains(&"Delete user marek@acme.example".into()),
        "{changes:#?}"
    );
    // Lee holds an API key, and so only loses access.
    assert!(!changes.contains(&"Delete user lee@agency.example".into()));
    assert!(
        changes
            .iter()
            .any(|change| change.starts_with("Remove lee@agency.example"))
    );

    changes.extend(fields(
        &stage.json("--demo plan --step 2 -o plan.json"),
        "change",
    ));
    changes.retain(|change| change.contains("marek@"));
    assert!(
        changes
            .iter()
            .all(|change| change.starts_with("Delete") || change.starts_with("Remove")),
        "{changes:#?}"
    );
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
