//! Reshaping access: moving it into teams that each stand for one destination and role, and
//! trimming it.

mod teams;
mod trim;

use itertools::Itertools;
use teams::{Purpose, TeamFinder};
pub use trim::kept_after_demotion;

use super::{Change, proposal::Proposal};
use crate::{
    account::{
        Account, DestinationId, Holder, Level, Role, Scope, TEAM_MANAGER, TEAM_MEMBER, Team, Tier,
        User, destination_grants,
    },
    checks::Facts,
};

/// Works out the changes of one operation.
pub struct Mover<'a> {
    facts: Facts<'a>,
    teams: TeamFinder<'a>,
    changes: Vec<Change>,
}

impl<'a> Mover<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        Self {
            facts,
            teams: TeamFinder::new(facts.account),
            changes: Vec::new(),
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
        let team = Scope::Team(self.teams.team_for(purpose));
        if !user.grants.contains_key(&team) {
            let holder = Holder::User(user.id.clone());
            self.changes
                .push(Change::grant(holder, team, TEAM_MEMBER.into()));
        }
    }

    /// Gives someone a destination role through its team or, on a plan without teams, directly.
    fn give(&mut self, user: &User, destination: &DestinationId, role: &Role) {
        let scope = Scope::Destination(destination.clone());
        let role = Role::from(self.facts.account.roles.name(role));
        if self.has_teams() {
            self.join(user, vec![(scope, role)]);
        } else {
            self.set(user, scope, Some(role));
        }
    }

    fn set(&mut self, user: &User, scope: Scope, to: Option<Role>) {
        let holder = Holder::User(user.id.clone());
        self.changes
            .push(Change::role(self.facts.account, holder, scope, to));
    }

    /// Whether a team that holds nothing else already gives them at least this role.
    fn is_covered(&self, user: &User, destination: &DestinationId, role: &Role) -> bool {
        let account = self.facts.account;
        let roles = &account.roles;
        let covers = |held: &Role| match (roles.level(held), roles.level(role)) {
            (Some(Level::Unknown), _) | (_, Some(Level::Unknown)) => {
                roles.same(Some(held), Some(role))
            }
            (held, wanted) => held >= wanted,
        };
        let scope = Scope::Destination(destination.clone());
        let mut teams = user.teams().filter_map(|(id, _)| account.teams.get(id));
        teams.any(|team| team.grants.len() == 1 && team.grants.get(&scope).is_some_and(covers))
    }

    pub fn roles_into_teams(mut self, user: &User) -> Result<Proposal, String> {
        self.ensure_teams()?;
        for (destination, role) in destination_grants(&user.grants) {
            if !self.is_covered(user, destination, role) {
                self.give(user, destination, role);
            }
        }
        for (destination, _) in destination_grants(&user.grants) {
            self.set(user, Scope::Destination(destination.clone()), None);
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
        let account = self.facts.account;
        // With one destination it would be given its own members, and then lose its role.
        if destination_grants(&team.grants).count() < 2 {
            return Ok(Proposal::default());
        }
        let members = account
            .members(&team.id)
            .map(|(user, _)| user)
            .collect_vec();
        for (destination, role) in destination_grants(&team.grants) {
            for user in &members {
                if !self.is_covered(user, destination, role) {
                    self.give(user, destination, role);
                }
            }
        }
        for (destination, _) in destination_grants(&team.grants) {
            let holder = Holder::Team(team.id.clone());
            let scope = Scope::Destination(destination.clone());
            self.changes
                .push(Change::role(account, holder, scope, None));
        }
        Ok(self.finish())
    }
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
