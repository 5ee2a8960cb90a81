//! Seeded properties of planning, on far more accounts than the tests over HTTP can afford.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::undo::{DeletedUsers, Reversal, Written};
use super::*;
use crate::account::{Account, Holder, Level, Scope, UserId, diff, sample};
use crate::checks::Step;
use crate::facts::Facts;
use crate::policy::Policy;

const PLACES: [&str; 3] = ["prod", "dev", "lab"];
/// Two of the teams have taken names that the pass would choose.
const TEAMS: [&str; 4] = ["prod-edit", "dev-view", "squad", "guild"];

/// Scopes and roles.
type Held = Vec<(&'static str, &'static str)>;

fn grants() -> impl Strategy<Value = Held> {
    let on_account = vec!["Owner", "Account Analyst", "Read Only", "Account Billing"];
    let on_destination = vec![
        "Manage Destination",
        "Destination Analyst",
        "Create Connection",
        "View Destination",
        "Custom",
    ];
    let on_connection = vec!["Manage Connection", "View Connection"];
    let maybe = |scope: &'static str, likelihood, roles: &Vec<&'static str>| {
        option::weighted(likelihood, (Just(scope), select(roles.clone())))
    };
    let all = vec![
        maybe("account", 0.3, &on_account),
        maybe("destination:prod", 0.4, &on_destination),
        maybe("destination:dev", 0.4, &on_destination),
        maybe("destination:lab", 0.4, &on_destination),
        maybe("connection:prod_crm", 0.2, &on_connection),
    ];
    all.prop_map(|held| held.into_iter().flatten().collect())
}

fn build_account(users: &[(Held, Vec<bool>)], teams: &[Held]) -> Account {
    let mut account = sample::account();
    account.add_destination("lab");
    for (name, grants) in TEAMS.iter().zip(teams) {
        account.add_team(name, grants);
    }
    for (number, (grants, memberships)) in users.iter().enumerate() {
        let user = account.add_user(&format!("p{number}"), grants);
        for (team, _) in TEAMS
            .iter()
            .zip(memberships)
            .filter(|(_, is_member)| **is_member)
        {
            user.grants
                .insert(Scope::Team(team.into()), "Team Member".into());
        }
    }
    account
}

fn account() -> impl Strategy<Value = Account> {
    let user = (grants(), vec(prop::bool::weighted(0.3), TEAMS.len()));
    (vec(user, 6), vec(grants(), TEAMS.len()))
        .prop_map(|(users, teams)| build_account(&users, &teams))
}

fn policy() -> Policy {
    let text = "destinations.prod.environment = 'prod'\npeople.'p0@t.example'.job = 'analyst'";
    Policy::parse(text).unwrap()
}

/// The account before a plan, and after each of its changes.
fn moments(account: &Account, plan: &Plan) -> Vec<Account> {
    let mut moments = vec![account.clone()];
    for planned in &plan.changes {
        let mut next = moments.last().unwrap().clone();
        assert_eq!(
            planned.change.status(&next, sample::now()),
            ChangeStatus::Pending,
            "{}",
            planned.summary
        );
        planned.change.project(&mut next, sample::now());
        moments.push(next);
    }
    moments
}

fn planned(facts: Facts, steps: &[Step]) -> Plan {
    let compiled = crate::hardening::defaults(facts, steps, 1)
        .draft
        .compile(facts, "");
    assert_eq!(compiled.left_out, []);
    compiled.plan
}

fn rehearse(facts: Facts, plan: &Plan, skipped: &BTreeSet<OperationId>) -> Rehearsal {
    let progress = PlanProgress::default();
    let guards = Guards::new(facts.account, plan.protections.clone(), AdminMinimum::Kept);
    let chosen = plan.without(skipped, &progress);
    Rehearsal::of(plan, &chosen, &progress, facts, &guards)
}

fn assert_nothing_is_held(facts: Facts, plan: &Plan) {
    let rehearsal = rehearse(facts, plan, &BTreeSet::new());
    assert_eq!(
        rehearsal
            .writes
            .values()
            .filter_map(Verdict::hold)
            .collect_vec(),
        [&Hold::Needs(0); 0]
    );
    assert_eq!(rehearsal.held.values().collect_vec(), [&Hold::Needs(0); 0]);
    assert_eq!(rehearsal.diff, plan.access_diff);
}

fn level(account: &Account, user: &UserId, place: &str) -> Option<Level> {
    account
        .reach(&account.users.get(user)?.grants, &place.into())?
        .known
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[test]
fn step_4_changes_nobodys_access_whichever_operation_is_skipped() {
    proptest!(seeded(), |(account in account())| {
        let policy = policy();
        let facts = Facts::bare(&account, &policy, sample::now());
        let plan = planned(facts, &[Step::Teams]);
        for moment in moments(&account, &plan) {
            prop_assert_eq!(diff(&account, &moment), []);
        }
        for skipped in plan.operation_ids() {
            prop_assert_eq!(rehearse(facts, &plan, &[skipped].into()).diff, []);
        }
    });
}

#[test]
fn access_stays_between_before_and_after_and_a_second_plan_is_empty() {
    proptest!(seeded(), |(account in account())| {
        let policy = policy();
        let steps = Step::all().collect_vec();
        let facts = Facts::bare(&account, &policy, sample::now());
        let plan = planned(facts, &steps);
        assert_nothing_is_held(facts, &plan);

        let moments = moments(&account, &plan);
        let end = moments.last().unwrap();
        for (moment, user, place) in itertools::iproduct!(&moments, account.users.keys(), PLACES) {
            let [was, is, will] = [&account, moment, end].map(|state| level(state, user, place));
            let is_between = was.min(will) <= is && is <= was.max(will);
            prop_assert!(is_between, "{user} on {place}: {was:?}, {is:?}, {will:?}");
        }
        prop_assert_eq!(planned(facts.with(end), &steps).changes, []);
    });
}

#[test]
fn under_scim_no_part_of_a_fresh_plan_is_held_back() {
    proptest!(seeded(), |(account in account())| {
        let mut policy = policy();
        policy.scim = Some(true);
        let facts = Facts::bare(&account, &policy, sample::now());
        assert_nothing_is_held(facts, &planned(facts, &Step::all().collect_vec()));
    });
}

fn undo_of(plan: &Plan, facts: Facts) -> Plan {
    let written = |planned: &PlannedChange| Written {
        change: planned.change.clone(),
        summary: planned.summary.clone(),
        operations: planned.operations.clone(),
        deleted: None,
        at: sample::now(),
    };
    let writes = plan.changes.iter().map(written).collect_vec();
    let compiled = Reversal {
        run: 1,
        plan,
        writes: &writes,
        policy_edited: &BTreeSet::new(),
        leavers: Vec::new(),
        deleted_users: DeletedUsers::StayGone,
    }
    .compile(facts);
    assert_eq!(compiled.left_out, []);
    compiled.plan
}

#[test]
fn apply_then_undo_is_the_identity() {
    proptest!(seeded(), |(account in account())| {
        let policy = policy();
        let facts = Facts::bare(&account, &policy, sample::now());
        let steps = [Step::Admins, Step::Teams, Step::Environments, Step::Evidence];
        let plan = planned(facts, &steps);
        let applied = moments(&account, &plan).pop().unwrap();
        let undo = undo_of(&plan, facts.with(&applied));
        assert_nothing_is_held(facts.with(&applied), &undo);
        prop_assert_eq!(&moments(&applied, &undo).pop().unwrap(), &account);
    });
}

fn compile(account: &Account, operations: impl IntoIterator<Item = Operation>) -> Compiled {
    let policy = Policy::default();
    let facts = Facts::bare(account, &policy, sample::now());
    let staged = operations
        .into_iter()
        .map(|operation| Staged::new(operation, facts));
    Draft::of(staged).compile(facts, "")
}

fn set_anns_role(from: Option<&str>, to: Option<&str>) -> Operation {
    Operation::SetRole {
        holder: Holder::User("ann".into()),
        scope: Scope::Destination("prod".into()),
        from: from.map(Into::into),
        to: to.map(Into::into),
    }
}

fn going_ahead_without(plan: &Plan, skipped: u32) -> Vec<u32> {
    let chosen = plan.without(&[OperationId(skipped)].into(), &PlanProgress::default());
    chosen.iter().map(|id| id.0).collect()
}

#[test]
fn a_grant_and_its_revocation_cancel_out() {
    let mut account = sample::account();
    account.add_user("ann", &[]);
    let edit = Some("Edit Destination");
    let compiled = compile(
        &account,
        [set_anns_role(None, edit), set_anns_role(edit, None)],
    );
    assert!(compiled.plan.is_empty());
    assert_eq!(compiled.cancelled.len(), 2);
}

#[test]
fn operations_that_are_folded_into_one_write_are_skipped_together() {
    let mut account = sample::account();
    account.add_user("ann", &[]);
    let view = Some("View Destination");
    let raise = set_anns_role(view, Some("Manage Destination"));
    let plan = compile(&account, [set_anns_role(None, view), raise]).plan;
    assert_eq!(plan.changes.len(), 1);
    assert_eq!(going_ahead_without(&plan, 2), [0; 0]);
}

#[test]
fn a_team_that_two_operations_need_is_made_for_either() {
    let mut account = sample::account();
    let people = ["ann", "bob"];
    for name in people {
        account.add_user(name, &[("destination:prod", "Edit Destination")]);
    }
    let plan = compile(
        &account,
        people.map(|name| Operation::move_into_teams(&name.into())),
    )
    .plan;
    assert_eq!(going_ahead_without(&plan, 1), [2]);
    assert_eq!(
        plan.changes_of(OperationId(2))
            .map(|planned| &planned.summary)
            .collect_vec(),
        [
            "Create team prod-edit",
            "Give team prod-edit Edit Destination on prod",
            "Add bob@t.example to team prod-edit",
            "Revoke Edit Destination on prod from bob@t.example",
        ]
    );
}

#[test]
fn demoting_someone_who_is_no_longer_an_administrator_gives_them_nothing() {
    let mut account = sample::account();
    account.add_user("ann", &[("destination:prod", "View Destination")]);
    assert!(
        compile(
            &account,
            [Operation::Demote {
                user: "ann".into(),
                keeps: None
            }]
        )
        .plan
        .is_empty()
    );
}
