//! Roles that can change things, and provably have not.

use itertools::Itertools;

use super::problem::Problem;
use crate::account::{DestinationId, Holder, Level, Object, Scope, User, destination_grants};
use crate::facts::{Facts, LastUse};
use crate::text;

pub fn access(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let mut problems = Vec::new();
    for (holder, _) in account.holders() {
        let unused = unused_roles(facts, &holder);
        let held = unused.iter().filter_map(|id| {
            let scope = Scope::Destination((*id).clone());
            Some(account.describe_grant(&scope, account.role_of(&holder, &scope)?))
        });
        if !unused.is_empty() {
            let days = facts.policy.thresholds.unused_days;
            let message = format!(
                "holds {}, and has changed nothing there in {days} days",
                text::list(held)
            );
            problems.push(Problem::new(Object::from(&holder), message));
        }
    }
    problems
}

/// The destinations where a person's or team's role could be lowered to view.
pub fn unused_roles<'a>(facts: Facts<'a>, holder: &Holder) -> Vec<&'a DestinationId> {
    let Facts {
        account, policy, ..
    } = facts;
    let held = account
        .grants(holder)
        .into_iter()
        .flat_map(destination_grants);
    let mut unused = held.map(|(id, _)| id).collect_vec();
    unused.retain(|id| {
        matches!(facts.use_of_role(holder, id), Some(LastUse::Unused(_)))
            && facts
                .time_left(holder, &Scope::Destination((*id).clone()))
                .is_none()
    });
    if unused.is_empty() {
        return unused;
    }
    let people = match holder {
        Holder::User(id) => Vec::from_iter(account.users.get(id)),
        Holder::Team(id) => account.members(id).map(|(user, _)| user).collect(),
    };
    let is_kept_for_need = |user: &&User| policy.is_service(user) || policy.is_break_glass(user);
    if people.is_empty() || people.iter().any(is_kept_for_need) {
        return Vec::new();
    }
    unused.retain(|id| !is_last_manager(facts, holder, id));
    unused
}

/// Administrators aside. Two idle managers must not vouch for each other.
fn is_last_manager(facts: Facts, holder: &Holder, id: &DestinationId) -> bool {
    let account = facts.account;
    let scope = Scope::Destination(id.clone());
    let manages = |holder: &Holder| {
        account
            .role_of(holder, &scope)
            .is_some_and(|role| account.roles.level(role) == Some(Level::Manage))
    };
    let will_stay = |other: &Holder| {
        let has_people = match other {
            Holder::User(user) => account
                .users
                .get(user)
                .is_some_and(|user| !facts.is_away(user)),
            Holder::Team(team) => account.members(team).next().is_some(),
        };
        has_people && !matches!(facts.use_of_role(other, id), Some(LastUse::Unused(_)))
    };
    manages(holder)
        && !account
            .holders()
            .any(|(other, _)| other != *holder && manages(&other) && will_stay(&other))
}
