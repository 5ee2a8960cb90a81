//! Lowering a team's roles to what the jobs of its members allow.

use itertools::Itertools;

use crate::account::{DestinationId, Grants, Holder, Level, Role, Roles, Scope, Team, Tier, User};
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
    if allowances.is_empty() {
        return Vec::new();
    }
    let jobs = Jobs { facts, allowances };
    let mut fitting = Grants::new();
    for (scope, role) in &team.grants {
        fitting.extend(
            jobs.fitting_role(scope, role)
                .map(|role| (scope.clone(), role)),
        );
    }
    if let Some(role) = team.grants.get(&Scope::Account)
        && fitting.get(&Scope::Account) != Some(role)
    {
        jobs.make_up_for_account_role(role, &mut fitting);
    }

    let scopes = team.grants.keys().merge(fitting.keys()).dedup();
    let changed = scopes.filter(|scope| team.grants.get(scope) != fitting.get(scope));
    let change = |scope: &Scope| {
        let holder = Holder::Team(team.id.clone());
        Change::role(
            facts.account,
            holder,
            scope.clone(),
            fitting.get(scope).cloned(),
        )
    };
    changed.map(change).collect()
}

struct Jobs<'a> {
    facts: Facts<'a>,
    allowances: Vec<Allowance<'a>>,
}

impl Jobs<'_> {
    /// The highest level that any of them allows in a destination.
    fn most(&self, id: &DestinationId) -> Option<Level> {
        let each = self.allowances.iter();
        each.filter_map(|allowed| allowed.most(id)).max()
    }

    /// `role` itself, if one of them allows it or a custom role leaves that unknown.
    fn fitting_role(&self, scope: &Scope, role: &Role) -> Option<Role> {
        let account = self.facts.account;
        let level = account.roles.level(role);
        if level == Some(Level::Unknown) {
            return Some(role.clone());
        }
        let Some(id) = account.destination_of(scope) else {
            let is_allowed = |role: &Role| self.allowances.iter().any(|job| job.permits(role));
            if *scope != Scope::Account || is_allowed(role) {
                return Some(role.clone());
            }
            return Roles::giving(Tier::Account, Level::View)
                .filter(|reviewer| level.is_some() && is_allowed(reviewer));
        };
        let most = match (scope.tier(), self.most(id)) {
            (_, Some(Level::Unknown)) => level,
            // Edit on a destination covers every role on its connections.
            (Tier::Connection, most) if most >= Some(Level::Edit) => level,
            (Tier::Connection, most) => most.and(Some(Level::View)),
            (_, most) => most,
        };
        if level <= most {
            return Some(role.clone());
        }
        Roles::giving(scope.tier(), most?)
    }

    /// Gives, destination by destination, as much of an account role as the jobs allow.
    fn make_up_for_account_role(&self, role: &Role, fitting: &mut Grants) {
        let account = self.facts.account;
        for id in account.destinations.keys() {
            let wanted = account.roles.level(role).min(self.most(id));
            let left = account.reach(fitting, id).and_then(|reach| reach.known);
            let scope = Scope::Destination(id.clone());
            let is_custom = |held| account.roles.level(held) == Some(Level::Unknown);
            if wanted > left
                && !fitting.get(&scope).is_some_and(is_custom)
                && let Some(role) = wanted.and_then(|level| Roles::giving(Tier::Destination, level))
            {
                fitting.insert(scope, role);
            }
        }
    }
}
