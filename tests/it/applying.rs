//! The journal, stale plans, edited plans, the lock, verification and undo.

use fivekeep::testing::{Mishap, World};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::{SMALL, Stage, When};
use crate::oracle;

fn planned(steps: &str) -> Stage {
    let stage = Stage::small();
    stage.run(&format!("plan {steps} -o plan.json")).exits(0);
    stage
}

fn with_step_4_planned() -> Stage {
    let stage = Stage::small_and_active();
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage
}

/// Gives the user or team at `holder` the role Manage Destination on dev.
fn grant_manage_on_dev(world: &mut World, holder: &str) {
    let grant = json!({"id": "g_dev", "role": "Manage Destination"});
    world.push(&format!("{holder}/groups"), grant);
}

/// As if 400 of 500 requests were spent.
fn low_on_quota(stage: Stage) -> Stage {
    stage.habits(|habits| {
        habits.quota = 500;
        habits.quota_used = 400;
    })
}

#[test]
fn each_write_is_journalled_before_it_is_sent() {
    let stage = planned("--step 1");
    stage.kill_at(0, When::BeforeEffect);
    let journal = stage.read("accounts/small/journal.jsonl");
    let last: Value = serde_json::from_str(journal.lines().last().unwrap()).unwrap();
    let intent = &last["entry"]["intent"];
    assert_eq!(last["by"], "me@s.example");
    assert_eq!(intent["request"], "DELETE /v1/users/u_gone");
    assert_eq!(
        intent["before"]["user"]["grants"]["destination:g_prod"],
        "Manage Destination"
    );
    assert_eq!(stage.json("history").rows()[0]["status"], "unfinished");

    // A crash can leave half a line.
    let torn_journal = journal + r#"{"version":1,"at":"20"#;
    stage.write("accounts/small/journal.jsonl", torn_journal);
    stage.apply().exits(0).says("continues run 1");
    assert_eq!(stage.json("history 1").exits(0).rows()[0]["result"], "done");
}

#[test]
fn two_processes_cannot_apply_at_once() {
    let stage = planned("--step 1");
    let mut first = stage.hang_at(0, When::BeforeEffect);
    stage
        .run("key quarantine spare --yes")
        .exits(3)
        .says("another fivekeep is changing this account");
    first.kill().unwrap();
    first.wait().unwrap();
    stage.run("key quarantine spare --yes").exits(0);
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_between_writes_and_says_what_is_left() {
    use crate::harness::{Out, interrupt};

    let stage = with_step_4_planned();
    stage.strike_write(2, Mishap::RateLimit(100), When::BeforeEffect);
    let child = stage.spawn("apply plan.json --yes");
    stage.wait_for_mishap();
    interrupt(&child);
    Out::from(child.wait_with_output().unwrap())
        .exits(3)
        .says("(2 changes) done, 2 left")
        .says("apply plan.json again");
    stage.apply().exits(0).says("(8 changes) done");
}

#[test]
fn a_plan_belongs_to_one_account() {
    let other = Stage::new(&SMALL.replace("id = \"small\"", "id = \"other\""));
    other.write("plan.json", planned("--step 1").read("plan.json"));
    other
        .apply()
        .exits(2)
        .says("this plan is for Small Co (small)");
    assert_eq!(other.writes(), [""; 0]);
}

#[test]
fn a_dormant_user_who_came_back_is_held_and_the_rest_goes_on() {
    let stage = planned("--step 1 --step 6");
    {
        let world = &mut stage.sandbox.state().world;
        let user = world.find_mut("users", "u_gone").unwrap();
        user["logged_in_at"] = json!(Timestamp::now());
    }
    stage
        .apply()
        .exits(3)
        .says("has logged in since the plan was made");
    assert_eq!(stage.writes(), ["POST /v1/connections"]);
}

/// Applies step 4 while a colleague edits the account, after the review has seen nothing amiss.
///
/// The edit is made once the team prod-edit exists, at the first request whose path ends in
/// `trigger`, and is given that team's route. Ann's direct role must stay for the reason `why`, and
/// the rest must go on.
fn assert_held_back(trigger: &'static str, edit: fn(&mut World, &str), why: &str) {
    let stage = with_step_4_planned();
    let mut has_edited = false;
    stage.sandbox.state().watcher = Some(Box::new(move |world, seen| {
        if has_edited || !seen.path.ends_with(trigger) {
            return;
        }
        let teams = world.list("teams");
        let Some(team) = teams.iter().find(|team| team["name"] == "prod-edit") else {
            return;
        };
        let route = format!("teams/{}", team["id"].as_str().unwrap());
        edit(world, &route);
        has_edited = true;
    }));
    assert_eq!(stage.apply().code, 3, "{why}");
    stage.run("history 1").says(why);
    let writes = stage.writes();
    let was_revoked = |user| writes.contains(&format!("DELETE /v1/users/{user}/groups/g_prod"));
    assert!(!was_revoked("u_ann"), "{why}");
    assert!(was_revoked("u_gone"), "{why}");
}

#[test]
fn a_colleagues_edit_during_the_run_holds_back_what_rests_on_it() {
    fn demote_ann(world: &mut World, _team: &str) {
        let grant = world.find_mut("users/u_ann/groups", "g_prod").unwrap();
        grant["role"] = json!("View Destination");
    }
    fn add_bob(world: &mut World, team: &str) {
        let member = json!({"user_id": "u_bob", "role": "Team Member"});
        world.push(&format!("{team}/users"), member);
    }
    assert_held_back(
        "/teams",
        demote_ann,
        "no longer holds Edit Destination on prod",
    );
    assert_held_back(
        "/groups",
        grant_manage_on_dev,
        "has gained Manage Destination on dev",
    );
    assert_held_back("/teams", add_bob, "has new members: bob@s.example");
}

#[test]
fn administrators_are_counted_again_before_each_demotion() {
    let more_admins = "[users]\ncy = { role = 'Owner' }\ndi = { role = 'Owner' }";
    let stage = Stage::new(&SMALL.replace("[users]", more_admins));
    stage
        .run("offboard di@s.example cy@s.example --keep-user -o plan.json")
        .exits(0);
    stage.sandbox.state().watcher = Some(Box::new(|world, _| world.delete("users", "u_boss")));
    stage.apply().exits(3).says("the minimum is 2");
    assert!(stage.world().is_admin("u_cy"));
}

#[test]
fn an_edited_plan_cannot_slip_past_the_guards() {
    let stage = planned("--step 7").policy("break_glass = ['bob@s.example']");
    stage.edit_plan(|plan| plan["protections"]["min_admins"] = 0.into());
    stage.add_to_plan(json!([
        {"kind": "delete-user", "user": "u_me", "email": "me@s.example"},
        {"kind": "delete-user", "user": "u_boss", "email": "boss@s.example"},
        {"kind": "delete-user", "user": "u_ann", "email": "gone@s.example"},
        {
            "kind": "role",
            "holder": {"team": "t_readers"},
            "scope": "destination:g_prod",
            "from": "View Destination",
            "to": null,
        },
        {"kind": "delete-team", "team": "t_readers", "name": "readers", "description": ""},
    ]));
    stage
        .apply()
        .exits(3)
        .says("whose key")
        .says("the minimum is 2")
        .says("belongs to ann@")
        .says("break-glass");
    assert_eq!(stage.writes(), [""; 0]);
}

#[test]
fn a_difference_from_the_review_is_reported() {
    let stage = with_step_4_planned();
    stage.sandbox.state().watcher = Some(Box::new(|world, seen| {
        if seen.path.ends_with("u_ann/groups/g_prod") {
            grant_manage_on_dev(world, "users/u_ann");
        }
    }));
    stage
        .apply()
        .exits(1)
        .says("ann@s.example on dev: the review showed none, and Fivetran has manage");
}

#[test]
fn a_run_that_cannot_finish_on_the_quota_is_not_started() {
    let stage = low_on_quota(with_step_4_planned());
    stage.apply().exits(3).says("this takes about");
    assert_eq!(stage.writes(), [""; 0]);
}

#[test]
fn the_estimate_of_requests_is_not_below_the_truth() {
    let stage = low_on_quota(planned(""));
    let requests = || stage.sandbox.state().seen.len();

    // A refused run only reads the account, and gives its estimate.
    let before_refusal = requests();
    let refusal = stage.apply().exits(3).stderr;
    let to_read_account = requests() - before_refusal;
    let (_, rest) = refusal.split_once("takes about ").unwrap();
    let (number, _) = rest.split_once(' ').unwrap();
    let estimate: usize = number.parse().unwrap();

    stage.sandbox.state().world.habits.quota = 20_000;
    let before_run = requests();
    stage.apply().exits(0);
    let used = requests() - before_run - to_read_account;
    assert!(
        used <= estimate && estimate <= used * 2,
        "used {used}, estimated {estimate}"
    );
}

#[test]
fn a_resumed_run_is_undone_whole_and_can_be_applied_anew() {
    let stage = planned("--step 4 --step 6");
    let before = oracle::picture(&stage.world());
    stage.kill_at(3, When::AfterEffect);
    stage.apply().exits(0);
    let after = oracle::picture(&stage.world());
    stage.run("undo --yes").exits(0);
    assert_eq!(oracle::picture(&stage.world()), before);
    stage.run("undo --yes").exits(2).says("no run to undo");
    stage.apply().exits(0).says("Run 3");
    assert_eq!(oracle::picture(&stage.world()), after);
}

#[test]
fn undo_leaves_alone_what_a_colleague_did() {
    let stage = Stage::small();
    stage
        .run("offboard gone@s.example --keep-user -o plan.json")
        .exits(0);
    stage
        .sandbox
        .state()
        .world
        .remove("users/u_gone/groups", "g_prod");
    stage.apply().exits(0).says("already so");
    stage.run("undo --yes").exits(0);
    let access = oracle::access(&stage.world());
    assert_eq!(access[&("gone@s.example".into(), "prod".into())], 1);
}

#[test]
fn a_deleted_user_cannot_come_back_but_can_be_invited_with_their_grants() {
    let stage = planned("--step 1");
    let before = oracle::picture(&stage.world());
    stage.apply().exits(0);
    stage
        .run("undo -o undo.json")
        .exits(0)
        .says("do not come back")
        .says("--reinvite");
    stage
        .run("undo 1 --reinvite --yes --allow-irreversible")
        .exits(0);
    assert_eq!(oracle::picture(&stage.world()), before);
}
