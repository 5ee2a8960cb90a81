//! A plan with every kind of change meets every kind of fault at every write, and ends as a clean run does.

use crate::harness::When;
use std::sync::{Arc, Mutex};

use fivekeep::testing::Mishap;
use serde_json::{Value, json};

use crate::{harness::Stage, oracle};

/// The pass's own plan for the small account, and one each of the kinds that it lacks.
pub fn plan_every_kind(stage: &Stage) {
    stage.run("plan -o plan.json").exits(0);
    let rule = |permit: &str| json!([{"resource": "CONNECTOR", "permit": permit, "destinations": ["g_prod"]}]);
    let role = |holder: Value, scope: &str, from: Value, to: Value| json!({"kind": "role", "holder": holder, "scope": scope, "from": from, "to": to});
    stage.add_to_plan(json!([
        role(json!({"user": "u_bob"}), "account", json!(null), json!("Account Reviewer")),
        role(json!({"user": "u_ann"}), "connection:c_dev_mail", json!("Manage Connection"), json!("View Connection")),
        {"kind": "delete-team", "team": "t_old", "name": "old", "description": ""},
        {"kind": "invite-user", "user": "new:cy", "email": "cy@s.example", "given_name": "Cy", "family_name": "New"},
        {"kind": "create-key", "key": "new:ci", "name": "ci", "rules": rule("READ"), "expiry": "one-month", "sink": "show"},
        {"kind": "set-key-rules", "key": "k_airflow", "from": rule("MANAGE"), "to": rule("READ")},
        {"kind": "rotate-key", "key": "k_audit", "expiry": "six-months", "sink": "show"},
        {"kind": "delete-key", "key": "k_spare", "name": "spare"},
        {"kind": "set-paused", "connection": "c_prod_shop", "paused": true},
        {"kind": "set-table", "connection": "c_prod_crm", "schema": "crm", "table": "task", "enabled": false},
        {"kind": "delete-platform-connector", "connection": "c_dev_fivetran_metadata", "destination": "g_dev", "schema": "fivetran_metadata"},
    ]));
}

/// `strike` disturbs the write with that number, and starts the run if it needs to. It may lose a secret.
fn at_every_write(strike: impl Fn(&Stage, usize) + Sync) {
    let clean = Stage::small();
    plan_every_kind(&clean);
    let before = oracle::access(&clean.world());
    clean.apply().exits(0);
    let (writes, end, after) = (
        clean.writes(),
        oracle::picture(&clean.world()),
        oracle::access(&clean.world()),
    );
    let plan = clean.read("plan.json");
    let kinds: std::collections::BTreeSet<_> =
        serde_json::from_str::<Value>(&plan).unwrap()["changes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["change"]["kind"].to_string())
            .collect();
    assert_eq!(kinds.len(), 13, "{kinds:?}");

    let case = |write: usize| {
        let (stage, moments) = (Stage::small(), Arc::new(Mutex::new(Vec::new())));
        stage.write("plan.json", &plan);
        // The plan saw the last login of the account that it was made on.
        stage
            .sandbox
            .state()
            .world
            .find_mut("users", "u_gone")
            .unwrap()["logged_in_at"] = json!("2020-01-01T00:00:00Z");
        let record = moments.clone();
        stage.sandbox.state().watcher = Some(Box::new(move |world, _| {
            record.lock().unwrap().push(oracle::access(world))
        }));
        strike(&stage, write);
        let mut resumed = stage.apply();
        if resumed.all().contains("in doubt") {
            resumed = stage.apply();
        }
        if resumed.code != 0 {
            assert!(
                writes[write].contains("POST /v1/system-keys"),
                "{}: {}",
                writes[write],
                resumed.all()
            );
            resumed = resumed.exits(3).says("secret lost");
        }
        assert!(stage.sandbox.state().fault.is_none());
        assert_eq!(
            oracle::picture(&stage.world()),
            end,
            "{}: {}",
            writes[write],
            resumed.all()
        );
        let moments = moments.lock().unwrap();
        assert_eq!(
            moments.len(),
            writes.len(),
            "{} took effect twice",
            writes[write]
        );
        for now in moments.iter() {
            for place in before.keys().chain(after.keys()).chain(now.keys()) {
                let [was, is, will] =
                    [&before, now, &after].map(|access| access.get(place).copied().unwrap_or(0));
                assert!(
                    was.min(will) <= is && is <= was.max(will),
                    "{place:?} had {is}, from {was} to {will}"
                );
            }
        }
    };
    // Most of a case is waiting, so a few run side by side.
    std::thread::scope(|scope| {
        for first in 0..3 {
            let (case, count) = (&case, writes.len());
            scope.spawn(move || (first..count).step_by(3).for_each(case));
        }
    });
}

#[test]
fn killed_before_the_write() {
    at_every_write(|stage, write| stage.kill_at(write, When::BeforeEffect));
}

#[test]
fn killed_after_the_write() {
    at_every_write(|stage, write| stage.kill_at(write, When::AfterEffect));
}

#[test]
fn dropped_before_the_write() {
    at_every_write(|stage, write| stage.strike_write(write, Mishap::Drop, When::BeforeEffect));
}

#[test]
fn dropped_after_the_write() {
    at_every_write(|stage, write| stage.strike_write(write, Mishap::Drop, When::AfterEffect));
}

#[test]
fn a_500_before_the_write() {
    at_every_write(|stage, write| {
        stage.strike_write(write, Mishap::ServerError, When::BeforeEffect)
    });
}

#[test]
fn a_500_after_the_write() {
    at_every_write(|stage, write| {
        stage.strike_write(write, Mishap::ServerError, When::AfterEffect)
    });
}

#[test]
fn a_429() {
    at_every_write(|stage, write| {
        stage.strike_write(write, Mishap::RateLimit(0), When::BeforeEffect)
    });
}
