//! Seeded properties of planning, on far more accounts than the tests over HTTP can afford.

use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};

use super::{undo::Written, *};
use crate::{
    account::{Account, Holder, Level, Scope, diff, sample},
    checks::Facts,
    policy::Policy,
};

const PLACES: [&str; 3] = ["prod", "dev", "lab"];

fn grants() -> impl Strategy<Value = Vec<(String, &'static str)>> {
    let account = option::weighted(
        0.3,
        select(&["Owner", "Account Analyst", "Read Only", "Account Billing"][..]),
    );
    let places = [
        "Manage Destination",
        "Destination Analyst",
        "Create Connection",
        "View Destination",
        "Custom",
    ];
    let connection = option::weighted(0.2, select(&["Manage Connection", "View Connection"][..]));
    (
        account,
        vec(option::weighted(0.4, select(places.to_vec())), 3),
        connection,
    )
        .prop_map(|(account, roles, connection)| {
            let scopes = PLACES
                .iter()
                .map(|place| format!("destination:{place}"))
                .zip(roles);
            let all = scopes.chain([
                ("account".into(), account),
                ("connection:prod_crm".into(), connection),
            ]);
            all.filter_map(|(scope, role)| Some((scope, role?)))
                .collect()
        })
}

fn account() -> impl Strategy<Value = Account> {
    (
        vec((grants(), vec(prop::bool::weighted(0.3), 4)), 6),
        vec(grants(), 4),
    )
        .prop_map(|(users, teams)| {
            let mut account = sample::account();
            account.add_destination("lab");
            fn held<'a>(grants: &'a [(String, &'static str)]) -> Vec<(&'a str, &'static str)> {
                grants
                    .iter()
                    .map(|(scope, role)| (scope.as_str(), *role))
                    .collect()
            }
            // Two of the teams have taken names that the pass would choose.
            let names = ["prod-edit", "dev-view", "squad", "guild"];
            names
                .iter()
                .zip(&teams)
                .for_each(|(name, grants)| _ = account.add_team(name, &held(grants)));
            for (at, (grants, memberships)) in users.iter().enumerate() {
                let teams = names.iter().zip(memberships).filter(|(_, is)| **is);
                let teams = teams.map(|(name, _)| (Scope::Team(name.into()), "Team Member".into()));
                account
                    .add_user(&format!("p{at}"), &held(grants))
                    .grants
                    .extend(teams);
            }
            account
        })
}

fn policy() -> Policy {
    Policy::parse("destinations.prod.environment = 'prod'\npeople.'p0@t.example'.job = 'analyst'")
        .unwrap()
}

/// The account after each change of a plan.
fn moments(account: &Account, plan: &Plan) -> Vec<Account> {
    let mut moments = vec![account.clone()];
    for item in &plan.changes {
        let mut next = moments.last().unwrap().clone();
        assert_eq!(
            item.change.status(&next, sample::now()),
            ChangeStatus::Pending,
            "{}",
            item.summary
        );
        item.change.project(&mut next, sample::now());
        moments.push(next);
    }
    moments
}

fn planned(facts: Facts, steps: &[u8]) -> Plan {
    let (plan, outdated) = pass::defaults(facts, steps).0.compile(facts, "");
    assert_eq!(outdated, []);
    plan
}

fn level(account: &Account, user: &UserId, place: &str) -> Option<Level> {
    account
        .reach(&account.users.get(user)?.grants, &place.into())?
        .known
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn step_4_changes_nobodys_access(account in account()) {
        let plan = planned(Facts::new(&account, &policy(), sample::now()), &[4]);
        for moment in moments(&account, &plan) {
            prop_assert_eq!(diff(&account, &moment), []);
        }
    }

    #[test]
    fn access_stays_between_before_and_after_and_a_second_plan_is_empty(account in account()) {
        let (policy, steps) = (policy(), [1, 2, 3, 4, 5, 6, 7]);
        let facts = Facts::new(&account, &policy, sample::now());
        let moments = moments(&account, &planned(facts, &steps));
        let end = moments.last().unwrap();
        for (moment, user, place) in itertools::iproduct!(&moments, account.users.keys(), PLACES) {
            let [was, is, will] = [&account, moment, end].map(|account| level(account, user, place));
            prop_assert!(was.min(will) <= is && is <= was.max(will), "{user} on {place}: {was:?}, {is:?}, {will:?}");
        }
        let again: Vec<_> = planned(facts.with(end), &steps).changes.into_iter().map(|item| item.summary).collect();
        prop_assert_eq!(again, [""; 0]);
    }

    #[test]
    fn apply_then_undo_is_the_identity(account in account()) {
        let policy = policy();
        let facts = Facts::new(&account, &policy, sample::now());
        let plan = planned(facts, &[2, 4, 5, 6]);
        let applied = moments(&account, &plan).pop().unwrap();
        let writes: Vec<_> = plan.changes.into_iter().map(|item| Written { change: item.change, summary: item.summary, deleted: None }).collect();
        let (undo, outdated) = undo::reverse(1, &writes, false).draft.compile(facts.with(&applied), "");
        prop_assert_eq!(outdated, []);
        prop_assert_eq!(moments(&applied, &undo).pop().unwrap(), account);
    }
}

#[test]
fn a_grant_and_its_revocation_cancel_out() {
    let (mut account, policy) = (sample::account(), Policy::default());
    account.add_user("ann", &[]);
    let set = |from: Option<&str>, to: Option<&str>| {
        let (holder, scope) = (
            Holder::User("ann".into()),
            Scope::Destination("prod".into()),
        );
        Proposal::new(
            "",
            vec![Change::Role {
                holder,
                scope,
                from: from.map(Into::into),
                to: to.map(Into::into),
            }],
        )
    };
    let draft = Draft::of([
        set(None, Some("Edit Destination")),
        set(Some("Edit Destination"), None),
    ]);
    assert!(
        draft
            .compile(Facts::new(&account, &policy, sample::now()), "")
            .0
            .is_empty()
    );
}
