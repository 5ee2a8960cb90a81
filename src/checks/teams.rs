//! Whether access runs through teams that each stand for one thing.

use itertools::Itertools;

use super::{Finding, Probe};
use crate::{
    account::{Grants, Object, Role, TEAM_MANAGER, Tier},
    text,
};

fn held(probe: &Probe, grants: &Grants, tier: Tier) -> Vec<String> {
    let account = probe.account;
    let at_tier = grants.iter().filter(|(scope, _)| scope.tier() == tier);
    at_tier
        .map(|(scope, role)| {
            format!(
                "{} on {}",
                account.roles.name(role),
                account.scope_name(scope)
            )
        })
        .sorted()
        .collect()
}

fn direct(probe: &Probe, tier: Tier) -> Vec<Finding> {
    let has_teams = probe.policy.has_teams(probe.account);
    let aside = if has_teams {
        ""
    } else {
        " (teams are not available on this plan: check that it is still needed)"
    };
    let findings = probe.account.users.values().filter_map(|user| {
        let held = Some(held(probe, &user.grants, tier)).filter(|held| !held.is_empty())?;
        Some(probe.found(
            Object::User(user.id.clone()),
            format!("directly holds {}{aside}", text::list(held)),
        ))
    });
    findings
        .map(|finding| finding.informs_if(!has_teams || probe.account.is_small()))
        .collect()
}

pub fn direct_grants(probe: &Probe) -> Vec<Finding> {
    direct(probe, Tier::Destination)
}

pub fn direct_connection_grants(probe: &Probe) -> Vec<Finding> {
    direct(probe, Tier::Connection)
}

pub fn spanning(probe: &Probe) -> Vec<Finding> {
    let findings = probe.account.teams.values().filter_map(|team| {
        let held =
            Some(held(probe, &team.grants, Tier::Destination)).filter(|held| held.len() > 1)?;
        Some(probe.found(
            Object::Team(team.id.clone()),
            format!("holds {}", text::list(held)),
        ))
    });
    findings.collect()
}

pub fn empty(probe: &Probe) -> Vec<Finding> {
    let rosters = probe.account.members_by_team();
    let findings = probe
        .account
        .teams
        .values()
        .filter(|team| !rosters.contains_key(&team.id))
        .map(|team| {
            probe.found(
                Object::Team(team.id.clone()),
                format!(
                    "has no members, and holds {}",
                    text::count(team.grants.len(), "role")
                ),
            )
        });
    findings.collect()
}

pub fn appointing_managers(probe: &Probe) -> Vec<Finding> {
    let account = probe.account;
    let findings = account.users.values().filter_map(|user| {
        let managed = user.teams().filter(|(team, role)| {
            account.roles.is(role, TEAM_MANAGER) && account.is_admin_team(team)
        });
        let teams = managed
            .map(|(team, _)| account.name_of(&Object::Team(team.clone())))
            .collect_vec();
        let message = format!(
            "manages the team {}, and so can make anyone an administrator",
            text::list(&teams)
        );
        (!teams.is_empty()).then(|| probe.found(Object::User(user.id.clone()), message))
    });
    findings.collect()
}

pub fn deprecated_roles(probe: &Probe) -> Vec<Finding> {
    let account = probe.account;
    let findings = account.holders().filter_map(|(holder, grants)| {
        let is_old = |role: &Role| {
            account
                .roles
                .listed(role)
                .map_or(account.roles.name(role) != role.as_str(), |listed| {
                    listed.deprecated
                })
        };
        let old = grants.iter().filter(|(_, role)| is_old(role));
        let old = old
            .map(|(scope, role)| {
                format!(
                    "{role} (now {}) on {}",
                    account.roles.name(role),
                    account.scope_name(scope)
                )
            })
            .collect_vec();
        (!old.is_empty())
            .then(|| probe.found((&holder).into(), format!("holds {}", text::list(old))))
    });
    findings.collect()
}
