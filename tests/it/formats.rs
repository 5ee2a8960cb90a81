//! Samples of every stored format, as a release wrote them. They never change: a new version gets a
//! new folder.

use std::path::Path;

use crate::harness::steps::Steps;
use crate::harness::{Look, SMALL, Stage, fields, fixture_path};
use crate::oracle;

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target);
        } else {
            std::fs::copy(entry.path(), target).unwrap();
        }
    }
}

fn version_1() -> Stage {
    let stage = Stage::new(&std::fs::read_to_string(fixture_path("formats/1/story.toml")).unwrap());
    copy(&fixture_path("formats/1"), &stage.path(""));
    stage
}

#[test]
fn profiles_policy_and_snapshot_open() {
    let stage = version_1();
    let doctor = stage.json("--offline --profile work doctor");
    assert_eq!(
        doctor.row("item", "profile")["detail"],
        "work (others: default)"
    );
    assert_eq!(
        stage.json("list keys").exits(0).row("name", "airflow")["system"],
        "Airflow"
    );
    assert_eq!(
        stage.json("check --only empty-team").exits(0).rows()[0]["status"],
        "excepted"
    );
    stage.run("diff snapshot snapshot").exits(0);
    stage.sandbox.state().world.delete("users", "u_bob");
    assert!(
        fields(&stage.json("diff snapshot").exits(1), "subject change")
            .contains(&"bob@s.example was deleted".into())
    );
}

#[test]
fn the_journal_opens_and_the_plan_applies() {
    let stage = version_1();
    assert_eq!(
        fields(&stage.json("history").exits(0), "run status").len(),
        2
    );
    stage.run("history 1").exits(0).says("OPS-1");
    stage.run("apply plan.json --yes").exits(0);
    assert!(stage.json("access ann@s.example").rows().is_empty());
}

#[test]
fn progress_reviews_posts_and_sightings_open() {
    let stage = version_1();
    stage
        .console()
        .press("U")
        .shows("Offboard and delete gone@")
        .back()
        .press("8")
        .shows("Step 2 of 7")
        .press("Q")
        .shows("last reviewed 2026-12-25");
    let hook = crate::mock::Mock::new(|_| crate::mock::reply(200, "ok".into()));
    let stage = stage.with_env("FIVEKEEP_WEBHOOK_URL", &hook.url);
    stage
        .run("check --only key-unowned --notify")
        .exits(1)
        .says("Posted 0");
    stage.sandbox.state().world.lake_pairs.clear();
    assert_eq!(
        stage
            .pipe(
                "--format json lake check --trust-host 127.0.0.1",
                "writer:old"
            )
            .json()["rotation_verified"],
        true
    );
}

#[test]
fn what_version_1_staged_is_reviewed_and_applied() {
    let stage = version_1();
    // What was staged rests on Gil not having logged in since.
    stage.edit_world(|world| {
        let dormant = world.find_mut("users", "u_gone").unwrap();
        dormant["logged_in_at"] = "2020-01-01T00:00:00Z".into();
    });
    let mut console = stage.console();
    console
        .review()
        .confirm_and_apply()
        .shows("(1 change) done");
    assert_eq!(stage.writes(), ["DELETE /v1/users/u_gone"]);
}

const OFFBOARD_ANN: &str = "offboard ann@s.example --keep-user --yes";
const ANNS_LAST_ROLE: &str = "DELETE /v1/users/u_ann/connections/c_dev_mail";

/// The sample's journal ends with `OFFBOARD_ANN`, killed after its first write.
fn cut_off(sample: &str) -> Stage {
    let stage = Stage::small();
    copy(&fixture_path(sample), &stage.path(""));
    stage.edit_world(|world| world.remove("users/u_ann/groups", "g_prod"));
    stage
}

#[test]
fn a_run_that_was_cut_off_resumes_by_its_command() {
    for sample in ["formats/1-cut-off", "formats/2"] {
        let stage = cut_off(sample);
        let journal = stage.read("accounts/small/journal.jsonl");
        stage.run(OFFBOARD_ANN).exits(0).says("This continues run");
        assert_eq!(stage.writes(), [ANNS_LAST_ROLE]);
        assert!(
            stage
                .read("accounts/small/journal.jsonl")
                .starts_with(&journal)
        );
    }
}

#[test]
fn a_run_that_was_cut_off_resumes_in_the_console() {
    for sample in ["formats/1-cut-off", "formats/2"] {
        let stage = cut_off(sample);
        let mut console = stage.console();
        console.press("r"); // Resume, as it offers.
        console.apply().shows("(2 changes) done");
        assert_eq!(stage.writes(), [ANNS_LAST_ROLE]);
    }
}

#[test]
fn a_run_of_version_1_is_undone_afresh_or_by_the_undo_that_it_saved() {
    for undo in ["undo 1 --yes", "apply undo.json --yes"] {
        let stage = cut_off("formats/1-cut-off");
        stage.run(undo).exits(0);
        let start = oracle::picture(&Stage::small().world());
        assert_eq!(oracle::picture(&stage.world()), start);
    }
}

#[test]
fn the_plan_journal_progress_and_posts_of_version_2_open() {
    let stage = cut_off("formats/2");
    stage.run("history 1").exits(0).says("OPS-2");
    let mut console = stage.console();
    console
        .back()
        .press("U")
        .shows("Create team dev-edit")
        .shows("delete gone@")
        .back();
    console.press("8").shows("Step 2 of 7");

    let hook = crate::mock::Mock::new(|_| crate::mock::reply(200, "ok".into()));
    let stage = stage.with_env("FIVEKEEP_WEBHOOK_URL", &hook.url);
    stage
        .run("check --only key-unowned --notify")
        .says("Posted 0");
    stage
        .run("apply plan.json --yes")
        .exits(0)
        .says("airflow_v2");
}

#[test]
fn the_owners_review_access_file_and_roster_layout_of_version_2_open() {
    let story = SMALL.replace(
        "prod = \"View Destination\"",
        "prod = \"View Destination\", dev = \"View Destination\"",
    );
    let stage = Stage::new(&story);
    copy(&fixture_path("formats/2-review"), &stage.path(""));
    stage
        .run("check --access access.toml --only access-differs")
        .exits(0);

    stage.write("people.csv", "Email,Status\nann@s.example,Fort\n");
    let ann = stage
        .json("roster people.csv")
        .row("email", "ann@s.example");
    assert_eq!(ann["status"], "left");

    stage.run("review status").says("22 kept, 1 revoked");
    stage.run("review close --yes").exits(0);
    assert_eq!(
        stage.writes(),
        [
            "POST /v1/users/u_bob/groups",
            "DELETE /v1/teams/t_readers/users/u_bob"
        ]
    );
}

/// The sample is of the demo account, after one offboarding and one temporary grant.
#[test]
fn the_folder_journal_and_plan_of_version_3_open() {
    let stage = Stage::demo();
    copy(&fixture_path("formats/3"), &stage.path(""));
    stage.run("history").exits(0).says("victor@acme.example");
    stage
        .run("check --only leaver-has-access")
        .exits(1)
        .says("victor@acme.example");
    stage
        .run("apply plan.json --yes")
        .exits(0)
        .says("exactly as the review showed");

    // Without the journal, the shared records tell of the same runs.
    std::fs::remove_dir_all(stage.path("accounts")).unwrap();
    stage.run("history").exits(0).says("victor@acme.example");
}
