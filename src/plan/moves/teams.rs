//! Finding, or inventing, the team that stands for exactly some roles.

use itertools::Itertools;

use super::names::{name_by_habit, name_for};
use crate::account::{
    Account, Grants, Holder, Level, List, Role, Scope, Team, TeamId, User, destination_grants,
    stand_in,
};
use crate::facts::Facts;
use crate::plan::{Change, free_name};
use crate::policy::{ANALYST, Policy};
use crate::text;

/// All that a team holds, in the order of the scopes, with roles under their current names.
pub type Purpose = Vec<(Scope, Role)>;

/// Serves one operation. The next finds what this one invented in the projected account.
pub struct TeamFinder<'a> {
    account: &'a Account,
    policy: &'a Policy,
    invented: Vec<Invented>,
    /// The changes that bring the invented teams about.
    pub setup: Vec<Change>,
}

struct Invented {
    purpose: Purpose,
    id: TeamId,
    name: String,
}

impl<'a> TeamFinder<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        Self {
            account: facts.account,
            policy: facts.policy,
            invented: Vec::new(),
            setup: Vec::new(),
        }
    }

    pub fn team_for(&mut self, purpose: Purpose) -> TeamId {
        if let Some(invented) = self.invented.iter().find(|team| team.purpose == purpose) {
            return invented.id.clone();
        }
        match self.existing(&purpose) {
            Some(team) => team.id.clone(),
            None => {
                let usual_name = self.usual_name(&purpose);
                self.invent(purpose, &usual_name)
            }
        }
    }

    /// A team that holds exactly these roles.
    pub fn existing(&self, purpose: &Purpose) -> Option<&'a Team> {
        let first_place = purpose.iter().map(|(scope, _)| scope).min()?;
        let teams = self.account.teams.in_group(first_place);
        let fitting = teams
            .filter(|team| self.holds_exactly(team, purpose))
            .collect_vec();
        if fitting.len() < 2 {
            return fitting.first().copied();
        }
        // One that was made for the purpose comes before a squad that happens to hold the same.
        let chosen = self.policy.team_names.get(&name_for(self.account, purpose));
        let place = text::slug(&self.account.scope_name(first_place));
        fitting.into_iter().min_by_key(|team| {
            let is_named_after_it = text::slug(&team.name).starts_with(&place);
            (Some(&team.name) != chosen, !is_named_after_it)
        })
    }

    /// The team with most of these roles, if one holds several of them and nothing else.
    pub fn holding_several_of(&self, grants: &Grants) -> Option<&'a Team> {
        let roles = &self.account.roles;
        let fits = |team: &&Team| {
            team.grants.len() > 1
                && self.may_be_joined(team)
                && team
                    .grants
                    .iter()
                    .all(|(scope, role)| roles.same(grants.get(scope), Some(role)))
        };
        let teams = &self.account.teams;
        let candidates = grants.keys().flat_map(|scope| teams.in_group(scope));
        candidates
            .filter(fits)
            .max_by_key(|team| (team.grants.len(), &team.id))
    }

    fn holds_exactly(&self, team: &Team, purpose: &Purpose) -> bool {
        let holds = |(scope, role): &(Scope, Role)| {
            self.account.roles.same(team.grants.get(scope), Some(role))
        };
        team.grants.len() == purpose.len() && purpose.iter().all(holds) && self.may_be_joined(team)
    }

    /// Analysts who can change prod are about to be lowered, and would take a newcomer with them.
    fn may_be_joined(&self, team: &Team) -> bool {
        let changes_prod = |(id, role)| {
            self.account.roles.level(role) > Some(Level::View)
                && self.policy.label(self.account, id).is_prod()
        };
        self.is_lasting(team)
            && !(is_of_analysts(team) && destination_grants(&team.grants).any(changes_prod))
    }

    fn is_lasting(&self, team: &Team) -> bool {
        let holder = Holder::Team(team.id.clone());
        self.policy
            .temporary
            .values()
            .all(|grant| grant.holder != holder)
    }

    pub fn usual_name(&self, purpose: &Purpose) -> String {
        let chosen = self.policy.team_names.get(&name_for(self.account, purpose));
        chosen
            .cloned()
            .unwrap_or_else(|| name_by_habit(self.account, purpose))
    }

    fn invent(&mut self, purpose: Purpose, usual_name: &str) -> TeamId {
        let numbered = |n| match n {
            1 => usual_name.to_owned(),
            _ => format!("{usual_name}-{n}"),
        };
        let name = free_name(numbered, |name| self.is_taken(name, &purpose));
        let id = match self.account.team_named(&name) {
            Some(waiting) => waiting.id.clone(),
            None => self.create(&name, &purpose),
        };
        for (scope, role) in purpose.clone() {
            self.setup
                .push(Change::grant(Holder::Team(id.clone()), scope, role));
        }
        self.invented.push(Invented {
            purpose,
            id: id.clone(),
            name,
        });
        id
    }

    fn create(&mut self, name: &str, purpose: &Purpose) -> TeamId {
        let held =
            |(scope, role): &(Scope, Role)| format!("{role} on {}", self.account.scope_name(scope));
        let holds = purpose.iter().map(held).collect_vec();
        self.setup.push(Change::CreateTeam {
            team: stand_in(name),
            name: name.to_owned(),
            description: format!("{}, and nothing else", text::list(holds)),
        });
        stand_in(name)
    }

    fn is_taken(&self, name: &str, purpose: &Purpose) -> bool {
        let namesake = self.account.team_named(name);
        self.invented.iter().any(|team| team.name == name)
            || namesake.is_some_and(|team| !self.is_waiting_for(team, purpose))
    }

    /// Whether it holds nothing yet, as when an identity provider has pushed it, and its members
    /// would gain nothing by these roles.
    fn is_waiting_for(&self, team: &Team, purpose: &Purpose) -> bool {
        let has_all = |user| {
            purpose
                .iter()
                .all(|(scope, role)| self.has(user, scope, role))
        };
        team.grants.is_empty()
            && self
                .account
                .members(&team.id)
                .all(|(user, _)| has_all(user))
    }

    fn has(&self, user: &User, scope: &Scope, role: &Role) -> bool {
        let account = self.account;
        // To use the team has their roles read, and the plan made again.
        if account
            .unread
            .lists
            .contains(&List::ConnectionRoles(Holder::User(user.id.clone())))
        {
            return true;
        }
        let level = account.roles.level(role);
        if let Scope::Destination(id) = scope
            && level != Some(Level::Unknown)
        {
            return account
                .reach(&user.grants, id)
                .is_some_and(|reach| reach.known >= level);
        }
        let mut paths = account.paths(&user.grants);
        paths.any(|path| path.scope == *scope && account.roles.same(Some(&path.role), Some(role)))
    }
}

/// Whether its name or description calls its members analysts.
pub fn is_of_analysts(team: &Team) -> bool {
    format!("{} {}", team.name, team.description)
        .to_lowercase()
        .contains(ANALYST)
}
