//! Lowering a team's roles to what the jobs of its members allow.

use crate::account::{Holder, Level, Role, Roles, Scope, Team, Tier, User};
use crate::checks::Allowance;
use crate::facts::Facts;
use crate::plan::Change;

/// Lowers only what none of `members` may hold, so nobody loses anything that their job allows.
/// Nothing, if one of them has no job.
pub fn team_within_jobs<'a>(
    facts: Facts<'a>,
    team: &Team,
    members: impl IntoIterator<Item = &'a User>,
) -> Vec<Change> {
    let allowances = members.into_iter().map(|user| Allowance::of(facts, user));
    let allowances: Vec<_> = allowances.collect::<Option<_>>().unwrap_or_default();
    let mut changes = Vec::new();
    if allowances.is_empty() {
        return changes;
    }
    for (scope, role) in &team.grants {
        let fitting = fitting_role(facts, &allowances, scope, role);
        if fitting.as_ref() != Some(role) {
            let holder = Holder::Team(team.id.clone());
            changes.push(Change::role(facts.account, holder, scope.clone(), fitting));
        }
    }
    changes
}

/// `role` itself, if one of them may hold it. A custom role is left alone, since it may give less
/// than view.
fn fitting_role(
    facts: Facts,
    allowances: &[Allowance],
    scope: &Scope,
    role: &Role,
) -> Option<Role> {
    let account = facts.account;
    let level = account.roles.level(role);
    if level == Some(Level::Unknown) {
        return Some(role.clone());
    }
    let Some(id) = account.destination_of(scope) else {
        let is_permitted = |role: &Role| allowances.iter().any(|allowed| allowed.permits(role));
        if *scope != Scope::Account || is_permitted(role) {
            return Some(role.clone());
        }
        return Roles::giving(Tier::Account, Level::View)
            .filter(|reviewer| level.is_some() && is_permitted(reviewer));
    };
    let most = allowances
        .iter()
        .filter_map(|allowed| allowed.most(id))
        .max();
    let most = match scope.tier() {
        // Edit on a destination covers every role on its connections.
        Tier::Connection if most >= Some(Level::Edit) => level,
        Tier::Connection => most.and(Some(Level::View)),
        _ => most,
    };
    if level <= most {
        return Some(role.clone());
    }
    Roles::giving(scope.tier(), most?)
}
