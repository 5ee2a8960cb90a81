//! Creating a team, and adding people to one.

use itertools::Itertools;

use crate::account::{Holder, Scope, TEAM_MEMBER, TeamId, UserId};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::plan::{Operation, Staged};

pub fn team_creation(facts: Facts, name: &str, description: &str) -> Result<Staged> {
    let name = name.trim();
    if !facts.policy.has_teams(facts.account) {
        return Err(Error::input("teams are not available on this plan"));
    }
    if name.is_empty() {
        return Err(Error::input("a team needs a name"));
    }
    if let Some(team) = facts.account.team_named(name) {
        return Err(Error::input(format!(
            "there is already a team named {}",
            team.name
        )));
    }
    let creation = Operation::CreateTeam {
        name: name.to_owned(),
        description: description.to_owned(),
    };
    Ok(Staged::new(creation, facts))
}

/// Someone who manages the team is not lowered by being added to it as a member.
pub fn team_additions(facts: Facts, team: &TeamId, users: &[UserId], role: &str) -> Vec<Staged> {
    let account = facts.account;
    let scope = Scope::Team(team.clone());
    let mut additions = Vec::new();
    for holder in users.iter().unique().cloned().map(Holder::User) {
        if role != TEAM_MEMBER || account.role_of(&holder, &scope).is_none() {
            let addition = Operation::set_role(account, holder, scope.clone(), Some(role.into()));
            additions.push(Staged::new(addition, facts));
        }
    }
    additions
}
