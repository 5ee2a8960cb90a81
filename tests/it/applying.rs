//! The journal, stale plans, edited plans, the lock, verification and undo.

use crate::harness::When;
use fivekeep::testing::{Mishap, World};
use serde_json::{Value, json};

use crate::{
    harness::{Out, SMALL, Stage},
    oracle,
};

fn planned(steps: &str) -> Stage {
    let stage = Stage::small();
    stage.run(&format!("plan {steps} -o plan.json")).exits(0);
    stage
}

fn grant(world: &mut World, route: &str, id: &str, role: &str) {
    world.push(
        route,
        json!({if route.ends_with("users") { "user_id" } else { "id" }: id, "role": role}),
    );
}

#[test]
fn each_write_is_journalled_before_it_is_sent() {
    let stage = planned("--step 1");
    stage.kill_at(0, When::BeforeEffect);
    let journal = stage.read("accounts/small/journal.jsonl");
    let last: Value = serde_json::from_str(journal.lines().last().unwrap()).unwrap();
    let intent = &last["entry"]["intent"];
    assert_eq!(
        (&last["by"], &intent["request"]),
        (&json!("me@s.example"), &json!("DELETE /v1/users/u_gone"))
    );
    assert_eq!(
        intent["before"]["user"]["grants"]["destination:g_prod"],
        "Manage Destination"
    );
    assert_eq!(stage.json("history").rows()[0]["status"], "unfinished");

    stage.write(
        "accounts/small/journal.jsonl",
        journal + "{\"version\":1,\"at\":\"20",
    );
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
    let stage = planned("--step 4");
    stage.strike_write(2, Mishap::RateLimit(100), When::BeforeEffect);
    let child = stage.spawn("apply plan.json --yes");
    crate::harness::eventually(|| stage.sandbox.state().fault.is_none());
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    Out::from(child.wait_with_output().unwrap())
        .exits(3)
        .says("2 changes done, 6 left")
        .says("apply plan.json again");
    stage.apply().exits(0).says("8 changes done");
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
    stage
        .sandbox
        .state()
        .world
        .find_mut("users", "u_gone")
        .unwrap()["logged_in_at"] = json!(jiff::Timestamp::now());
    stage
        .apply()
        .exits(3)
        .says("has logged in since the plan was made");
    assert_eq!(stage.writes(), ["POST /v1/connections"]);
}

/// Each colleague strikes in the middle of the run, after the review has seen nothing amiss.
#[test]
fn a_colleagues_edit_during_the_run_holds_back_what_rests_on_it() {
    type Edit = fn(&mut World, &str);
    let colleagues: [(&str, Edit, &str); 3] = [
        (
            "/teams",
            |world, _| {
                world.find_mut("users/u_ann/groups", "g_prod").unwrap()["role"] =
                    "View Destination".into()
            },
            "no longer holds Edit Destination on prod",
        ),
        (
            "/groups",
            |world, team| {
                grant(
                    world,
                    &format!("teams/{team}/groups"),
                    "g_dev",
                    "Manage Destination",
                )
            },
            "has gained Manage Destination on dev",
        ),
        (
            "/teams",
            |world, team| {
                grant(
                    world,
                    &format!("teams/{team}/users"),
                    "u_bob",
                    "Team Member",
                )
            },
            "has new members: bob@s.example",
        ),
    ];
    for (after, edit, why) in colleagues {
        let stage = planned("--step 4");
        let mut struck = false;
        stage.sandbox.state().watcher = Some(Box::new(move |world, seen| {
            let team = world
                .list("teams")
                .iter()
                .find(|team| team["name"] == "prod-edit")
                .cloned();
            if let Some(team) = team.filter(|_| !struck && seen.path.ends_with(after)) {
                struck = true;
                edit(world, team["id"].as_str().unwrap());
            }
        }));
        assert_eq!(stage.apply().code, 3, "{why}");
        stage.run("history 1").says(why);
        let writes = stage.writes();
        assert!(
            !writes.contains(&"DELETE /v1/users/u_ann/groups/g_prod".into()),
            "{why}"
        );
        assert!(
            writes.contains(&"DELETE /v1/users/u_gone/groups/g_prod".into()),
            "{why}"
        );
    }
}

#[test]
fn administrators_are_counted_again_before_each_demotion() {
    let stage =
        Stage::new(&SMALL.replace("[users]", "[users]\ncy = { role = \"Owner\", login = 5 }"));
    stage
        .run("offboard ann@s.example cy@s.example --keep-user -o plan.json")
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
        {"kind": "role", "holder": {"team": "t_readers"}, "scope": "destination:g_prod", "from": "View Destination", "to": null},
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
    let stage = Stage::small();
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage.sandbox.state().watcher = Some(Box::new(|world, seen| {
        if seen.path.ends_with("u_ann/groups/g_prod") {
            grant(world, "users/u_ann/groups", "g_dev", "Manage Destination");
        }
    }));
    stage
        .apply()
        .exits(1)
        .says("ann@s.example on dev: the review showed none, and Fivetran has manage");
}

#[test]
fn a_run_that_cannot_finish_on_the_quota_is_not_started() {
    let stage = planned("--step 4").habits(|habits| (habits.quota, habits.quota_used) = (500, 400));
    stage.apply().exits(3).says("this takes about");
    assert_eq!(stage.writes(), [""; 0]);
}

#[test]
fn the_estimate_of_requests_is_not_below_the_truth() {
    let requests = |stage: &Stage| stage.sandbox.state().seen.len() as u64;
    let stage = planned("").habits(|habits| (habits.quota, habits.quota_used) = (500, 400));
    let start = requests(&stage);
    let refusal = stage.apply().exits(3).stderr;
    let load = requests(&stage) - start;
    let estimate: u64 = refusal
        .split("takes about ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    let stage = stage.habits(|habits| habits.quota = 20_000);
    stage.apply().exits(0);
    let used = requests(&stage) - start - 2 * load;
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
    assert_eq!(
        oracle::access(&stage.world())[&("gone@s.example".into(), "prod".into())],
        1
    );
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
