//! Writes that go out together, and those that must not.

use std::collections::BTreeSet;
use std::time::Duration;

use fivekeep::testing::{Company, CompanyKind, Mishap};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::faults::plan_every_kind;
use crate::harness::{Out, Stage, When};
use crate::oracle;

const PEOPLE: usize = 12;

/// `plan.json` takes one direct role from each of twelve people.
fn with_revocations_planned() -> Stage {
    let mut story = "id = 'small'\nname = 'S'\ndomain = 's.example'\ncaller = 'me'\n\
                     [destinations.prod]\nservice = 'snowflake'\n\
                     [users]\nme = { role = 'Owner' }\nboss = { role = 'Owner' }\n"
        .to_owned();
    for n in 0..PEOPLE {
        story += &format!("p{n} = {{ on = {{ prod = 'Edit Destination' }} }}\n");
    }
    let stage = Stage::new(&story);
    let people = (0..PEOPLE).map(|n| format!("p{n}@s.example")).join(" ");
    stage
        .run(&format!("offboard {people} --keep-user -o plan.json"))
        .exits(0);
    stage
}

fn journal(stage: &Stage) -> Vec<Value> {
    let account = stage.world().id;
    let path = stage.path(&format!("accounts/{account}/journal.jsonl"));
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let lines = text
        .lines()
        .map_while(|line| serde_json::from_str(line).ok());
    lines.map(|mut line: Value| line["entry"].take()).collect()
}

fn count_in_journal(stage: &Stage, kind: &str) -> usize {
    let entries = journal(stage).into_iter();
    entries.filter(|entry| entry[kind].is_object()).count()
}

/// The intents that were journalled with no outcome between them.
fn waves(stage: &Stage) -> Vec<Vec<Value>> {
    let intents = journal(stage)
        .iter()
        .map(|it| it["intent"].clone())
        .collect_vec();
    let waves = intents
        .split(Value::is_null)
        .filter(|wave| !wave.is_empty());
    waves.map(<[Value]>::to_vec).collect()
}

/// The users and teams that a change names.
fn named_by(change: &Value) -> Vec<String> {
    let holder = &change["holder"];
    let team = change["scope"]
        .as_str()
        .and_then(|it| it.strip_prefix("team:"));
    let ids = [
        &holder["user"],
        &holder["team"],
        &change["user"],
        &change["team"],
    ];
    let ids = ids.into_iter().filter_map(Value::as_str);
    ids.chain(team).map(String::from).collect()
}

#[test]
fn no_wave_of_the_pass_names_anyone_twice_or_has_an_administrator_in_company() {
    let company = Company::generate(1, 60, CompanyKind::Teams).unwrap();
    let stage = Stage::new(&company.story).policy(&company.policy);
    stage.run("plan -o plan.json").exits(0);
    let recording = stage.record_writes();
    let start = stage.world();
    stage.apply().exits(0);
    let moments = recording.take();

    let waves = waves(&stage);
    assert!(waves.len() * 2 < moments.len(), "{}", waves.len());
    let mut written = 0;
    for wave in waves {
        let world = moments[..written].last().map_or(&start, |last| &last.world);
        written += wave.len();
        let mut concerned = Vec::new();
        for change in wave.iter().map(|intent| &intent["change"]) {
            concerned.extend(named_by(change));
            if let Some(team) = change["holder"]["team"].as_str() {
                let members = world.list(&format!("teams/{team}/users")).iter();
                concerned.extend(members.map(|it| it["user_id"].as_str().unwrap().to_owned()));
            }
        }
        assert!(concerned.iter().all_unique(), "{wave:#?}");
        let after = &moments[written - 1].world;
        let keeps_status = |id: &String| world.is_admin(id) == after.is_admin(id);
        assert!(wave.len() == 1 || concerned.iter().all(keeps_status));
    }
}

#[test]
fn the_plan_of_the_fault_matrix_has_waves_and_a_secret_goes_alone() {
    let stage = Stage::small();
    plan_every_kind(&stage);
    stage.apply().exits(0);
    let waves = waves(&stage);
    assert!(waves.iter().any(|wave| wave.len() > 3));
    let has_secret = |wave: &&Vec<Value>| wave.iter().any(|it| !it["change"]["sink"].is_null());
    let sizes = waves.iter().filter(has_secret).map(Vec::len).collect_vec();
    assert_eq!(sizes, [1, 1]);
}

#[test]
fn a_kill_with_ten_writes_in_doubt_is_resumed_and_undone_whole() {
    for when in [When::BeforeEffect, When::AfterEffect] {
        let stage = with_revocations_planned();
        let before = oracle::picture(&stage.world());
        let recording = stage.record_writes();
        stage.kill_at(9, when);
        assert_eq!(count_in_journal(&stage, "intent"), 10);
        assert_eq!(count_in_journal(&stage, "outcome"), 0);

        stage.apply().exits(0).says("(12 changes) done");
        let moments = recording.take();
        let paths: BTreeSet<_> = moments.iter().map(|it| &it.request.path).collect();
        assert_eq!(moments.len(), PEOPLE);
        assert_eq!(paths.len(), PEOPLE);
        stage.run("undo --yes").exits(0);
        assert_eq!(oracle::picture(&stage.world()), before);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_waits_for_the_writes_in_flight_and_sends_no_more() {
    use crate::harness::interrupt;

    // The stalled write holds its wave until it times out.
    let stage = with_revocations_planned().with_env("FIVEKEEP_TIMEOUT", "3");
    stage.strike_write(0, Mishap::Stall, When::AfterEffect);
    let child = stage.spawn("apply plan.json --yes");
    stage.wait_for_mishap();
    interrupt(&child);
    Out::from(child.wait_with_output().unwrap())
        .exits(3)
        .says("(10 changes) done, 2 left")
        .never_says("in doubt");
    assert_eq!(stage.writes().len(), 10);
}

#[test]
fn a_429_pauses_every_request() {
    let stage = with_revocations_planned();
    stage.strike_write(3, Mishap::RateLimit(100), When::BeforeEffect);
    let mut child = stage.spawn("apply plan.json --yes");
    stage.wait_for_mishap();
    std::thread::sleep(Duration::from_secs(1));
    stage.kill(&mut child);
    // Only the writes that had already left may follow it.
    let seen = stage.sandbox.state().seen.clone();
    let from_first_write = seen.iter().skip_while(|seen| seen.method == "GET");
    let methods = from_first_write.map(|seen| &seen.method).collect_vec();
    assert!(
        methods.len() <= 10 && methods.iter().all(|method| *method == "DELETE"),
        "{methods:?}"
    );
    stage.apply().exits(0).says("(12 changes) done");
}

#[test]
fn after_a_429_the_write_is_judged_on_a_new_read() {
    let stage = with_revocations_planned();
    stage.strike_write(0, Mishap::RateLimit(3), When::BeforeEffect);
    let child = stage.spawn("apply plan.json --yes");
    stage.wait_for_mishap();
    let refused = stage.writes().remove(0);
    let roles = refused
        .trim_start_matches("DELETE /v1/")
        .trim_end_matches("/g_prod");
    stage.edit_world(|world| {
        world.find_mut(roles, "g_prod").unwrap()["role"] = json!("View Destination");
    });
    Out::from(child.wait_with_output().unwrap())
        .exits(3)
        .says("now has View Destination");
    assert_eq!(
        stage.writes().iter().filter(|it| **it == refused).count(),
        1
    );
}

#[test]
fn a_change_whose_grounds_cannot_be_read_fails_alone() {
    let stage = with_revocations_planned();
    stage.sandbox.state().watcher = Some(Box::new(|world, _| {
        let refusals = &mut world.habits.refuse;
        refusals.insert("users/u_p11/groups".into(), 403);
    }));
    stage
        .apply()
        .exits(3)
        .says("what it rests on could not be read");
    assert_eq!(stage.writes().len(), PEOPLE - 1);
}

#[test]
fn a_read_back_that_fails_leaves_only_its_own_write_in_doubt() {
    let stage = with_revocations_planned();
    let mut writes = 0;
    stage.sandbox.state().watcher = Some(Box::new(move |world, _| {
        writes += 1;
        if writes == 10 {
            world.habits.refuse.insert("users/u_p0/groups".into(), 403);
        }
    }));
    stage.apply().exits(3).says("(9 changes) done");
    assert_eq!(count_in_journal(&stage, "outcome"), 9);
}

#[test]
fn reads_from_before_a_long_pause_are_made_again() {
    let stage = with_revocations_planned();
    let review = stage.requests_of(|| drop(stage.run("apply plan.json").exits(2)));
    stage.strike_read(review.len() + 9, Mishap::RateLimit(6));
    let child = stage.spawn("apply plan.json --yes");
    stage.wait_for_mishap();
    stage.edit_world(|world| {
        for n in 0..PEOPLE {
            let grant = world.find_mut(&format!("users/u_p{n}/groups"), "g_prod");
            grant.unwrap()["role"] = json!("View Destination");
        }
    });
    Out::from(child.wait_with_output().unwrap()).exits(3);
    assert_eq!(stage.writes(), [""; 0]);
}

#[test]
fn a_list_that_leaves_someone_out_does_not_pass_for_their_deletion() {
    let stage = with_revocations_planned();
    stage.run("offboard p0@s.example -o plan.json").exits(0);
    let invitation = json!([{
        "kind": "invite-user",
        "user": "new:cy",
        "email": "cy@s.example",
        "given_name": "Cy",
        "family_name": "New",
    }]);
    stage.add_to_plan(invitation);
    stage.add_gain_to_plan(
        json!({"user": "new:cy"}),
        json!("account"),
        json!("sign_in"),
    );
    // From the run's first read on.
    let mut reads = stage
        .requests_of(|| drop(stage.run("apply plan.json").exits(2)))
        .len();
    stage.sandbox.state().read_watcher = Some(Box::new(move |world, _| {
        reads = reads.saturating_sub(1);
        if reads == 0 {
            world.habits.unlisted_users = vec!["u_p0".into()];
        }
    }));
    stage.apply().exits(0);
    assert_eq!(waves(&stage).len(), 1);
    assert!(stage.world().find("users", "u_p0").is_none());
}
