//! A plan with every kind of change meets every kind of fault at every write, and ends as a clean
//! run does.

use std::collections::BTreeSet;

use fivekeep::testing::{ChangeKind, Mishap};
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::harness::{Stage, When};
use crate::oracle::{
    Access, {self},
};

/// Most of a case is waiting, so a few run side by side.
const THREADS: usize = 3;

fn connector_rules(permit: &str) -> Value {
    json!([{"resource": "CONNECTOR", "permit": permit, "destinations": ["g_prod"]}])
}

/// Changes of one kind that the small account allows, besides those in the pass's own plan.
fn examples(kind: ChangeKind) -> Value {
    match kind {
        ChangeKind::CreateTeam | ChangeKind::DeleteUser | ChangeKind::CreatePlatformConnector => {
            json!([])
        }
        ChangeKind::Role => json!([
            {"holder": {"user": "u_bob"}, "scope": "account", "to": "Account Reviewer"},
            {
                "holder": {"user": "u_ann"},
                "scope": "connection:c_dev_mail",
                "from": "Manage Connection",
                "to": "View Connection",
            },
        ]),
        ChangeKind::EditTeam => json!([{
            "team": "t_readers",
            "from": {"name": "readers", "description": ""},
            "to": {"name": "viewers", "description": "They only look"}
        }]),
        ChangeKind::DeleteTeam => json!([{"team": "t_old", "name": "old", "description": ""}]),
        ChangeKind::InviteUser => json!([{
            "user": "new:cy",
            "email": "cy@s.example",
            "given_name": "Cy",
            "family_name": "New",
        }]),
        ChangeKind::CreateKey => json!([{
            "key": "new:ci",
            "name": "ci",
            "rules": connector_rules("READ"),
            "expiry": "one-month",
            "sink": "show",
        }]),
        ChangeKind::SetKeyRules => json!([{
            "key": "k_airflow",
            "from": connector_rules("MANAGE"),
            "to": connector_rules("READ"),
        }]),
        ChangeKind::RotateKey => {
            json!([{"key": "k_audit", "expiry": "six-months", "sink": "show"}])
        }
        ChangeKind::DeleteKey => json!([{"key": "k_spare", "name": "spare"}]),
        ChangeKind::DeleteWebhook => json!([{"webhook": "hook_1", "host": "hooks.s.example"}]),
        ChangeKind::SetPaused => json!([{"connection": "c_prod_shop", "paused": true}]),
        ChangeKind::SetTable => json!([{
            "connection": "c_prod_crm",
            "schema": "crm",
            "table": "task",
            "enabled": false,
        }]),
        ChangeKind::DeletePlatformConnector => json!([{
            "connection": "c_dev_fivetran_metadata",
            "destination": "g_dev",
            "schema": "fivetran_metadata",
        }]),
    }
}

/// Writes `plan.json`: the pass's own plan for the small account, and the examples.
pub fn plan_every_kind(stage: &Stage) {
    stage.run("plan -o plan.json").exits(0);
    for kind in ChangeKind::iter() {
        let mut changes = examples(kind);
        for change in changes.as_array_mut().unwrap() {
            change["kind"] = json!(kind.to_string());
        }
        stage.add_to_plan(changes);
    }
    let reviewer = json!({"account_role": "Account Reviewer"});
    let reader = json!({"key_rules": connector_rules("READ")});
    stage.add_gain_to_plan(json!({"user": "u_bob"}), json!("account"), reviewer);
    stage.add_gain_to_plan(
        json!({"user": "new:cy"}),
        json!("account"),
        json!("sign_in"),
    );
    stage.add_gain_to_plan(json!({"key": "new:ci"}), json!("account"), reader);
}

#[test]
fn the_plan_has_every_kind_of_change() {
    let stage = Stage::small();
    plan_every_kind(&stage);
    let plan: Value = serde_json::from_str(&stage.read("plan.json")).unwrap();
    let changes = plan["changes"].as_array().unwrap().iter();
    let kinds: BTreeSet<_> = changes
        .map(|planned| planned["change"]["kind"].as_str().unwrap().to_owned())
        .collect();
    let all = ChangeKind::iter().map(|kind| kind.to_string()).collect();
    assert_eq!(kinds, all);
}

/// The plan, and what it does when nothing goes wrong.
struct CleanRun {
    plan: String,
    writes: Vec<String>,
    before: Access,
    after: Access,
    picture: Vec<String>,
}

impl CleanRun {
    fn new() -> Self {
        let stage = Stage::small();
        plan_every_kind(&stage);
        let before = oracle::access(&stage.world());
        stage.apply().exits(0);
        Self {
            plan: stage.read("plan.json"),
            writes: stage.writes(),
            before,
            after: oracle::access(&stage.world()),
            picture: oracle::picture(&stage.world()),
        }
    }

    /// A new account on which the plan is still good.
    fn stage(&self) -> Stage {
        let stage = Stage::small();
        stage.write("plan.json", &self.plan);
        // The plan saw the last login of the account that it was made on.
        stage.edit_world(|world| {
            let dormant = world.find_mut("users", "u_gone").unwrap();
            dormant["logged_in_at"] = json!("2020-01-01T00:00:00Z");
        });
        stage
    }

    fn repeat_with(&self, strike: impl Fn(&Stage, usize), write: usize) {
        let struck = &self.writes[write];
        let stage = self.stage();
        let recording = stage.record_writes();
        strike(&stage, write);

        let mut resumed = stage.apply();
        if resumed.all().contains("in doubt") {
            resumed = stage.apply();
        }
        let said = resumed.all();
        if resumed.code != 0 {
            assert!(struck.contains("POST /v1/system-keys"), "{struck}: {said}");
            resumed.exits(3).says("secret lost");
        }

        assert!(stage.sandbox.state().fault.is_none());
        let picture = oracle::picture(&stage.world());
        assert_eq!(picture, self.picture, "{struck}: {said}");
        let moments = recording.take();
        assert_eq!(moments.len(), self.writes.len(), "{struck}");
        for moment in moments {
            self.assert_between_start_and_end(&oracle::access(&moment.world));
        }
    }

    fn assert_between_start_and_end(&self, now: &Access) {
        for place in itertools::chain!(self.before.keys(), self.after.keys(), now.keys()) {
            let power_in = |access: &Access| access.get(place).copied().unwrap_or(0);
            let first = power_in(&self.before);
            let last = power_in(&self.after);
            let power = power_in(now);
            assert!(
                (first.min(last)..=first.max(last)).contains(&power),
                "{place:?} had {power}, on the way from {first} to {last}"
            );
        }
    }
}

/// `strike` disturbs the write with that number, and starts the run if it needs to. It may lose a
/// secret.
fn at_every_write(strike: impl Fn(&Stage, usize) + Sync) {
    let clean = &CleanRun::new();
    let strike = &strike;
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            scope.spawn(move || {
                for write in (first..clean.writes.len()).step_by(THREADS) {
                    clean.repeat_with(strike, write);
                }
            });
        }
    });
}

fn mishap_at_every_write(mishap: Mishap, when: When) {
    at_every_write(|stage, write| stage.strike_write(write, mishap, when));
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
    mishap_at_every_write(Mishap::Drop, When::BeforeEffect);
}

#[test]
fn dropped_after_the_write() {
    mishap_at_every_write(Mishap::Drop, When::AfterEffect);
}

#[test]
fn a_500_before_the_write() {
    mishap_at_every_write(Mishap::ServerError, When::BeforeEffect);
}

#[test]
fn a_500_after_the_write() {
    mishap_at_every_write(Mishap::ServerError, When::AfterEffect);
}

#[test]
fn a_429() {
    mishap_at_every_write(Mishap::RateLimit(0), When::BeforeEffect);
}

#[test]
fn a_500_after_the_write_while_the_lists_lag() {
    mishap_at_every_write(Mishap::ServerErrorAndLag, When::AfterEffect);
}

#[test]
fn a_200_with_an_error_and_no_effect() {
    mishap_at_every_write(Mishap::ErrorBody, When::BeforeEffect);
}

#[test]
fn lists_that_shift_after_the_write() {
    at_every_write(|stage, write| {
        stage.edit_world(|world| world.habits.page_size = 2);
        stage.strike_write(write, Mishap::ShiftingLists, When::AfterEffect);
    });
}
