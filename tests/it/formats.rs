//! One sample of every stored format, as version 1 wrote it. These files never change: a new version gets a new folder.

use std::path::Path;

use crate::harness::{Look, Stage, fields, fixture_path};

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy(&from, &to)
        } else {
            _ = std::fs::copy(from, to).unwrap()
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
        .shows("staged")
        .press("8")
        .shows("1 of 7 steps done")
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
