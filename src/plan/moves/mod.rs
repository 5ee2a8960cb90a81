//! Reshaping access: moving it into teams that each stand for one destination and role, and
//! trimming it.

mod names;
mod placement;
mod team_to_jobs;
mod teams;
mod trim;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
pub use names::name_for;
pub use placement::Placement;
pub use team_to_jobs::team_within_jobs;
use teams::Purpose;
pub use teams::{TeamFinder, is_of_analysts};
pub use trim::{team_views_prod_only, usually_kept};

use super::proposal::Proposal;
use super::{Change, RoleFate};
use crate::account::{
    Account, DestinationId, Grants, Holder, Level, Role, Roles, Scope, TEAM_MANAGER, TEAM_MEMBER,
    Team, TeamId, Tier, User, UserId, destination_grants,
};
use crate::error::Result;
use crate::facts::Facts;

/// Works out the changes of one operation.
pub struct Mover<'a> {
    facts: Facts<'a>,
    teams: TeamFinder<'a>,
    /// The teams and places where someone is to hold a role, whether or not that takes a change.
    wanted: BTreeSet<Scope>,
    changes: Vec<Change>,
    /// The person who is being onboarded, and so is not away, whatever was known of them.
    newcomer: Option<UserId>,
    invents_teams: bool,
}

impl<'a> Mover<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        Self {
            facts,
            teams: TeamFinder::new(facts),
            wanted: BTreeSet::new(),
            changes: Vec::new(),
            newcomer: None,
            invents_teams: true,
        }
    }

    pub fn without_new_teams(self) -> Self {
        Self {
            invents_teams: false,
            ..self
        }
    }

    fn finish(self) -> Proposal {
        Proposal {
            team_setup: self.teams.setup,
            ..Proposal::of(self.changes)
        }
    }

    fn has_teams(&self) -> bool {
        self.facts.policy.has_teams(self.facts.account)
    }

    fn ensure_teams(&self) -> Result<(), String> {
        if !self.has_teams() {
            return Err("teams are not available on this plan".into());
        }
        Ok(())
    }

    fn join(&mut self, user: &User, purpose: Purpose) {
        let team = self.teams.team_for(purpose);
        self.join_team(user, team);
    }

    fn join_team(&mut self, user: &User, team: TeamId) {
        let team = Scope::Team(team);
        self.wanted.insert(team.clone());
        if !user.grants.contains_key(&team) {
            let holder = Holder::User(user.id.clone());
            self.changes
                .push(Change::grant(holder, team, TEAM_MEMBER.into()));
        }
    }

    /// Gives someone a destination role through its team. It is given directly on a plan without
    /// teams, and to anyone who is away, whom a team would only hide.
    fn give(&mut self, user: &User, destination: &DestinationId, role: &Role) {
        let scope = Scope::Destination(destination.clone());
        let role = Role::from(self.facts.account.roles.name(role));
        let is_newcomer = self.newcomer.as_ref() == Some(&user.id);
        let purpose = vec![(scope.clone(), role.clone())];
        let has_team =
            self.has_teams() && (self.invents_teams || self.teams.existing(&purpose).is_some());
        if has_team && (is_newcomer || !self.facts.is_away(user)) {
            self.join(user, purpose);
        } else {
            self.wanted.insert(scope.clone());
            self.set(user, scope, Some(role));
        }
    }

    /// By a team that holds several of the roles and nothing else, or else each by itself.
    fn give_all(&mut self, user: &User, mut roles: Grants) {
        while let Some(team) = self.teams.holding_several_of(&roles) {
            roles.retain(|scope, _| !team.grants.contains_key(scope));
            self.join_team(user, team.id.clone());
        }
        for (destination, role) in destination_grants(&roles) {
            self.give(user, destination, role);
        }
    }

    fn set(&mut self, user: &User, scope: Scope, to: Option<Role>) {
        let holder = Holder::User(user.id.clone());
        self.changes
            .push(Change::role(self.facts.account, holder, scope, to));
    }

    /// A role that a team already gives them is dropped. For the rest they join a team that holds
    /// several of them and nothing else, or one team for each.
    pub fn roles_into_teams(
        mut self,
        user: &User,
        fates: &BTreeMap<DestinationId, RoleFate>,
    ) -> Result<Proposal, String> {
        self.ensure_teams()?;
        let account = self.facts.account;
        let mut moved = Grants::new();
        let mut uncovered = Grants::new();
        for (destination, role) in destination_grants(&user.grants) {
            let scope = Scope::Destination(destination.clone());
            let role = match fates.get(destination).unwrap_or(&RoleFate::Move) {
                RoleFate::Stay => continue,
                RoleFate::Lose | RoleFate::Drop => {
                    moved.insert(scope, role.clone());
                    continue;
                }
                RoleFate::Lower(lower) if covers(&account.roles, role, lower) => lower,
                RoleFate::Lower(lower) => {
                    return Err(format!("{lower} is more than {} now holds", user.email));
                }
                RoleFate::Move => role,
            };
            if covering_team(account, user, destination, role).is_some() {
                moved.insert(scope, role.clone());
            } else if !self.facts.is_away(user) {
                moved.insert(scope.clone(), role.clone());
                uncovered.insert(scope, role.clone());
            }
        }
        self.give_all(user, uncovered);
        for scope in moved.into_keys() {
            self.set(user, scope, None);
        }
        Ok(self.finish())
    }

    pub fn connections_into_team(mut self, user: &User) -> Result<Proposal, String> {
        self.ensure_teams()?;
        let roles = &self.facts.account.roles;
        let held = user
            .grants
            .iter()
            .filter(|(scope, _)| scope.tier() == Tier::Connection);
        let purpose: Purpose = held
            .map(|(scope, role)| (scope.clone(), roles.name(role).into()))
            .collect();
        if self.facts.is_away(user) {
            return Err(format!("{} is away, and is added to no team", user.email));
        }
        if !purpose.is_empty() {
            self.join(user, purpose.clone());
        }
        for (scope, _) in purpose {
            self.set(user, scope, None);
        }
        Ok(self.finish())
    }

    pub fn split(mut self, team: &Team) -> Result<Proposal, String> {
        self.ensure_teams()?;
        let Facts {
            account, policy, ..
        } = self.facts;
        let mut others = destination_grants(&team.grants).collect_vec();
        // Its main role is its highest on prod or, failing that, its highest.
        others.sort_by_key(|(id, role)| {
            (
                policy.label(account, id).is_prod(),
                account.roles.level(role),
            )
        });
        others.pop();
        for (member, _) in account.members(&team.id) {
            let mut without_it = member.clone();
            without_it.grants.remove(&Scope::Team(team.id.clone()));
            for (destination, role) in &others {
                let direct = member
                    .grants
                    .get(&Scope::Destination((*destination).clone()));
                let is_covered = direct.is_some_and(|held| covers(&account.roles, held, role))
                    || covering_team(account, &without_it, destination, role).is_some();
                if !is_covered {
                    self.give(member, destination, role);
                }
            }
        }
        for (destination, _) in others {
            let holder = Holder::Team(team.id.clone());
            let scope = Scope::Destination(destination.clone());
            self.changes
                .push(Change::role(account, holder, scope, None));
        }
        Ok(self.finish())
    }
}

/// Whether `held` is certain to give all that `role` does.
pub fn covers(roles: &Roles, held: &Role, role: &Role) -> bool {
    match (roles.level(held), roles.level(role)) {
        (Some(Level::Unknown), _) | (_, Some(Level::Unknown)) => roles.same(Some(held), Some(role)),
        (held, wanted) => held >= wanted,
    }
}

/// One of their teams that gives them at least this role.
pub fn covering_team<'a>(
    account: &'a Account,
    user: &User,
    destination: &DestinationId,
    role: &Role,
) -> Option<&'a Team> {
    let scope = Scope::Destination(destination.clone());
    let mut teams = account.teams_of(user);
    teams.find(|team| {
        team.grants
            .get(&scope)
            .is_some_and(|held| covers(&account.roles, held, role))
    })
}

pub fn make_plain_member(account: &Account, user: &User) -> Proposal {
    let mut changes = Vec::new();
    for (team, role) in user.teams() {
        if account.roles.is(role, TEAM_MANAGER) && account.is_admin_team(team) {
            let holder = Holder::User(user.id.clone());
            let scope = Scope::Team(team.clone());
            changes.push(Change::role(
                account,
                holder,
                scope,
                Some(TEAM_MEMBER.into()),
            ));
        }
    }
    Proposal::of(changes)
}

pub fn delete_team(account: &Account, team: &Team) -> Proposal {
    let mut changes = Vec::new();
    for scope in team.grants.keys() {
        changes.push(Change::role(
            account,
            Holder::Team(team.id.clone()),
            scope.clone(),
            None,
        ));
    }
    for (user, _) in account.members(&team.id) {
        let holder = Holder::User(user.id.clone());
        changes.push(Change::role(
            account,
            holder,
            Scope::Team(team.id.clone()),
            None,
        ));
    }
    changes.push(Change::DeleteTeam {
        team: team.id.clone(),
        name: team.name.clone(),
        description: team.description.clone(),
    });
    Proposal::of(changes)
}
