//! Reads and runs that do not fit into the hour's quota.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::harness::steps::Steps;
use crate::harness::{Look, Stage, eventually};
use crate::oracle;
use crate::requests::account_of;

/// As on a trial.
const QUOTA: u64 = 500;
const RESERVE: u64 = 50;
const APPLY: &str = "apply plan.json --yes --allow-irreversible";

impl Stage {
    /// Begins a new hour, having made sure that the last left the pipelines their share.
    #[track_caller]
    fn refill_quota(&self) {
        self.leave_of_quota(QUOTA);
    }

    #[track_caller]
    fn leave_of_quota(&self, requests: u64) {
        let habits = &mut self.sandbox.state().world.habits;
        assert!(
            habits.quota_used + RESERVE <= habits.quota,
            "{}",
            habits.quota_used
        );
        habits.quota = QUOTA;
        habits.quota_used = QUOTA - requests;
    }
}

/// With the pass's plan saved, and then a trial's quota.
fn with_large_plan() -> Stage {
    let stage = account_of(400);
    stage.run("plan -o plan.json").exits(0);
    stage.refill_quota();
    stage
}

fn picture_after_one_run() -> Vec<String> {
    let stage = account_of(400);
    stage.run("plan -o plan.json").exits(0);
    stage.apply().exits(0);
    oracle::picture(&stage.world())
}

#[test]
fn a_read_that_the_quota_cuts_short_goes_on_in_the_next_hour() {
    let expected = account_of(600).json("who d0_prod").rows();
    let stage = account_of(600);
    stage.refill_quota();
    stage
        .run("who d0_prod")
        .exits(3)
        .says("a tenth of the hourly quota");
    stage
        .run("--offline who d0_prod")
        .exits(3)
        .says("nothing is cached");

    stage.refill_quota();
    let out = stage
        .json("who d0_prod")
        .exits(3)
        .says("went on from a read");
    assert_eq!(out.rows(), expected);

    // It is used once.
    stage.refill_quota();
    stage.run("who d0_prod").exits(3);
    stage.refill_quota();
    stage.console().lacks("could not read").shows("600 users");
    stage.run("--offline who d0_prod").exits(0);
}

#[test]
fn a_narrow_question_that_fits_is_not_answered_from_what_was_kept() {
    let stage = account_of(600);
    stage.refill_quota();
    stage.run("list users").exits(3);
    stage.edit_world(|world| drop(world.lists.remove("users/u_u14/groups")));
    stage.refill_quota();
    let out = stage
        .json("access u14@b.example")
        .exits(0)
        .never_says("went on from");
    out.never_says("d2_prod");
}

#[test]
fn partial_applies_whole_operations_hour_by_hour() {
    let stage = with_large_plan();
    stage.run(APPLY).exits(3).says("--partial").says("--wait");
    assert_eq!(stage.writes(), [""; 0]);

    let mut hours = 0;
    loop {
        stage.refill_quota();
        hours += 1;
        let out = stage.json(&format!("{APPLY} --partial"));
        if out.code == 0 {
            break;
        }
        assert!(hours < 12 && out.code == 3, "{}", out.all());
        // An operation's own writes are all made, or all left.
        let mut results: BTreeMap<String, Value> = BTreeMap::new();
        for row in out
            .rows()
            .iter()
            .filter(|row| row["operations"][1].is_null())
        {
            let result = results.entry(row["operations"].to_string());
            assert_eq!(*result.or_insert(row["result"].clone()), row["result"]);
        }
    }
    stage.refill_quota();
    assert!(hours > 1);
    assert_eq!(oracle::picture(&stage.world()), picture_after_one_run());
    assert_eq!(stage.json("history").rows().len(), 1);
}

#[test]
fn wait_goes_on_whenever_the_quota_refills() {
    let stage = with_large_plan();
    stage.leave_of_quota(100);
    let log = std::fs::File::create(stage.path("log")).unwrap();
    let mut command = stage.command(&format!("{APPLY} --wait"));
    let mut child = command
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .spawn()
        .unwrap();
    let mut waits = 0;
    eventually(|| {
        let announced = stage
            .read("log")
            .matches("Waiting for the API quota")
            .count();
        if announced > waits {
            waits = announced;
            stage.refill_quota();
        }
        child.try_wait().unwrap().is_some()
    });
    assert!(child.wait().unwrap().success(), "{}", stage.read("log"));
    stage.refill_quota();
    assert!(waits > 1);
    assert_eq!(oracle::picture(&stage.world()), picture_after_one_run());
}

#[test]
fn the_console_offers_the_part_that_fits_and_waiting() {
    let stage = account_of(100);
    let mut console = stage.console();
    for user in [14, 19, 24, 29] {
        console
            .offboard(&format!("u{user}@b.example"))
            .choose_removal_of_access();
    }
    stage.leave_of_quota(RESERVE + 102);
    console
        .review()
        .confirm_and_apply()
        .shows("The quota is short");
    assert_eq!(stage.writes(), [""; 0]);
    console.press("f").shows("no more operations fit");
    let made = stage.writes().len();
    assert!(made > 0);

    stage.leave_of_quota(RESERVE + 45);
    console
        .back()
        .history()
        .press("R")
        .apply()
        .shows("The quota is short");
    console
        .key("w")
        .until(|screen| screen.contains("Waiting for the API quota"));
    stage.refill_quota();
    console.idle().shows("exactly as the review showed");
    assert!(stage.writes().len() > made);
}
