//! Whether access runs through teams that each stand for one thing.

use std::cell::LazyCell;

use itertools::Itertools;

use super::Severity;
use super::problem::{Problem, info_if_small};
use crate::account::{Account, Grants, Object, Role, Roles, TEAM_MANAGER, Tier};
use crate::facts::Facts;
use crate::text;

/// The grants at one tier, each as "View Destination on prod", in order.
fn describe_grants(account: &Account, grants: &Grants, tier: Tier) -> Vec<String> {
    grants
        .iter()
        .filter(|(scope, _)| scope.tier() == tier)
        .map(|(scope, role)| {
            let place = account.scope_name(scope);
            format!("{} on {place}", account.roles.name(role))
        })
        .sorted()
        .collect()
}

fn direct_grants_at(facts: Facts, tier: Tier) -> Vec<Problem> {
    let account = facts.account;
    let has_teams = facts.policy.has_teams(account);
    let mut problems = Vec::new();
    for user in account.users.values() {
        let held = describe_grants(account, &user.grants, tier);
        if held.is_empty() {
            continue;
        }
        let mut message = format!("directly holds {}", text::list(held));
        if has_teams {
            problems.push(Problem::user(user, message));
        } else {
            message += " (teams are not available on this plan: check that it is still needed)";
            problems.push(Problem::user(user, message).info());
        }
    }
    info_if_small(account, problems)
}

pub fn direct_grants(facts: Facts) -> Vec<Problem> {
    direct_grants_at(facts, Tier::Destination)
}

pub fn direct_connection_grants(facts: Facts) -> Vec<Problem> {
    direct_grants_at(facts, Tier::Connection)
}

pub fn spanning(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for team in facts.account.teams.values() {
        let held = describe_grants(facts.account, &team.grants, Tier::Destination);
        if held.len() > 1 {
            problems.push(Problem::team(team, format!("holds {}", text::list(held))));
        }
    }
    problems
}

pub fn empty(facts: Facts) -> Vec<Problem> {
    let members = facts.account.members_by_team();
    let mut problems = Vec::new();
    for team in facts.account.teams.values() {
        if !members.contains_key(&team.id) {
            let mut message = "has no members".to_owned();
            if !team.grants.is_empty() {
                message += &format!(
                    ", and holds {}",
                    facts.account.describe_grants(&team.grants)
                );
            }
            let problem = Problem::team(team, message);
            if facts.account.is_admin_team(&team.id) {
                problems.push(problem.rated(Severity::Medium));
            } else {
                problems.push(problem);
            }
        }
    }
    problems
}

pub fn holding_nothing(facts: Facts) -> Vec<Problem> {
    let members = LazyCell::new(|| facts.account.members_by_team());
    let mut problems = Vec::new();
    for team in facts
        .account
        .teams
        .values()
        .filter(|team| team.grants.is_empty())
    {
        if let Some(members) = members.get(&team.id) {
            let message = format!(
                "has {}, and holds no role",
                text::count(members.len(), "member")
            );
            problems.push(Problem::team(team, message));
        }
    }
    problems
}

pub fn appointing_managers(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let mut problems = Vec::new();
    for user in account.users.values() {
        let admin_teams = user
            .teams()
            .filter(|(id, role)| account.roles.is(role, TEAM_MANAGER) && account.is_admin_team(id))
            .map(|(id, _)| account.name_of(&Object::Team(id.clone())))
            .collect_vec();
        if admin_teams.is_empty() {
            continue;
        }
        let names = text::list(admin_teams);
        let message = format!("manages the team {names}, and so can make anyone an administrator");
        problems.push(Problem::user(user, message));
    }
    problems
}

pub fn deprecated_roles(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let mut problems = Vec::new();
    for (holder, grants) in account.holders() {
        let deprecated = grants
            .iter()
            .filter(|(_, role)| is_deprecated(&account.roles, role))
            .map(|(scope, role)| {
                let current_name = account.roles.name(role);
                format!(
                    "{role} (now {current_name}) on {}",
                    account.scope_name(scope)
                )
            })
            .collect_vec();
        if !deprecated.is_empty() {
            let message = format!("holds {}", text::list(deprecated));
            problems.push(Problem::new(Object::from(&holder), message));
        }
    }
    problems
}

/// A role that the account does not list is deprecated if it has a newer name.
fn is_deprecated(roles: &Roles, role: &Role) -> bool {
    match roles.listed(role) {
        Some(listed) => listed.deprecated,
        None => roles.name(role) != role.as_str(),
    }
}
