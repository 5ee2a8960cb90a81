//! The access diff of one person.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::places::{Collector, Movement, Side};
use super::shift::{Holding, Power, Shift};
use crate::account::{ADMINISTRATOR, Account, Grants, Object, Role, TEAM_MANAGER, TeamId, User};

const ACCOUNT_ANALYST: &str = "Account Analyst";
const REVIEWER: &str = "Account Reviewer";

/// The shifts of one person, who may be absent on either side.
pub fn user_diff(
    before: &Account,
    old: Option<&User>,
    after: &Account,
    new: Option<&User>,
) -> Vec<Shift> {
    let Some(user) = new.or(old) else {
        return Vec::new();
    };
    let mut collector = Collector {
        before,
        after,
        who: Object::User(user.id.clone()),
        name: &user.email,
        shifts: Vec::new(),
    };
    on_the_account(&mut collector, old, new);
    on_teams(&mut collector, old, new);
    on_destinations(&mut collector, old, new);
    collector.shifts
}

/// What someone can do on the account as a whole.
struct AccountAccess<'a> {
    user: Option<&'a User>,
    /// Their own and their teams', under current names.
    roles: BTreeSet<Role>,
}

impl<'a> AccountAccess<'a> {
    fn of(account: &Account, user: Option<&'a User>) -> Self {
        let paths = user
            .into_iter()
            .flat_map(|user| account.account_paths(user));
        let roles = paths
            .map(|path| account.roles.name(&path.role).into())
            .collect();
        Self { user, roles }
    }

    fn can_sign_in(&self) -> bool {
        self.user.is_some_and(|user| !user.suspended)
    }

    fn powers_beyond(&self, other: &Self) -> Vec<Power> {
        let mut powers = Vec::new();
        if self.can_sign_in() && !other.can_sign_in() {
            powers.push(Power::SignIn);
        }
        // An administrator can do all that the other account roles can.
        if !other.roles.contains(&ADMINISTRATOR.into()) {
            // And an Account Analyst sees all that an Account Reviewer does.
            let is_included = |role: &&Role| {
                role.as_str() == REVIEWER && other.roles.contains(&ACCOUNT_ANALYST.into())
            };
            let roles = self
                .roles
                .difference(&other.roles)
                .filter(|role| !is_included(role));
            powers.extend(roles.cloned().map(Power::AccountRole));
        }
        powers
    }

    fn side(&self) -> Side {
        match self.user {
            None => Side::new(Holding::Absent, "no user"),
            Some(user) if user.suspended => Side::something("suspended"),
            Some(_) if self.roles.is_empty() => Side::new(Holding::Nothing, "no account role"),
            Some(_) => Side::something(self.roles.iter().join(", ")),
        }
    }
}

fn on_the_account(collector: &mut Collector, old: Option<&User>, new: Option<&User>) {
    let had = AccountAccess::of(collector.before, old);
    let has = AccountAccess::of(collector.after, new);
    if let Some(movement) = Movement::of(has.powers_beyond(&had), &had.powers_beyond(&has)) {
        collector.push(movement, Object::Account, had.side(), has.side());
    }
}

fn managed_teams<'a>(account: &Account, user: Option<&'a User>) -> BTreeSet<&'a TeamId> {
    let teams = user.into_iter().flat_map(User::teams);
    teams
        .filter(|(_, role)| account.roles.is(role, TEAM_MANAGER))
        .map(|(id, _)| id)
        .collect()
}

fn on_teams(collector: &mut Collector, old: Option<&User>, new: Option<&User>) {
    let had = managed_teams(collector.before, old);
    let has = managed_teams(collector.after, new);
    for team in had.symmetric_difference(&has) {
        let powers = |managed: &BTreeSet<&TeamId>| {
            Vec::from_iter(managed.contains(team).then_some(Power::ManageTeam))
        };
        let side = |managed: &BTreeSet<&TeamId>| {
            Side::something(if managed.contains(team) {
                "manager"
            } else {
                "not a manager"
            })
        };
        if let Some(movement) = Movement::of(powers(&has), &powers(&had)) {
            collector.push(
                movement,
                Object::Team((*team).clone()),
                side(&had),
                side(&has),
            );
        }
    }
}

fn on_destinations(collector: &mut Collector, old: Option<&User>, new: Option<&User>) {
    let Collector { before, after, .. } = *collector;
    let nothing = Grants::new();
    let (had, had_elsewhere) = before.spread(old.map_or(&nothing, |user| &user.grants));
    let (has, has_elsewhere) = after.spread(new.map_or(&nothing, |user| &user.grants));

    let moves_everywhere = Movement::between(had_elsewhere.as_ref(), has_elsewhere.as_ref())
        .is_some()
        || before.destinations.len() != after.destinations.len();
    let destinations = if moves_everywhere {
        before
            .destinations
            .keys()
            .merge(after.destinations.keys())
            .dedup()
            .collect_vec()
    } else {
        had.keys().merge(has.keys()).dedup().collect_vec()
    };
    for id in destinations {
        let old_default = before.destinations.get(id).and(had_elsewhere.as_ref());
        let new_default = after.destinations.get(id).and(has_elsewhere.as_ref());
        collector.destination(id, had.get(id).or(old_default), has.get(id).or(new_default));
    }
}
