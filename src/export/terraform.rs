//! Groups, teams and memberships for Fivetran's Terraform provider, with the blocks that import
//! them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::{Value, json};

use super::template::render;
use crate::{
    account::{Account, DestinationId, Object, Role, Scope, Team, User},
    checks::Facts,
    error::Result,
};

const PROVIDER: &str = include_str!("../../assets/templates/provider.tf");

/// The resource names that are taken.
#[derive(Default)]
struct Labels(HashSet<String>);

impl Labels {
    /// A valid resource name that is like `name`, and different from all the earlier ones.
    fn claim(&mut self, name: &str) -> String {
        let mut stem = name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .join("_")
            .to_lowercase();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert_str(0, "n_");
        }
        let mut label = stem.clone();
        let mut number = 1;
        while self.0.contains(&label) {
            number += 1;
            label = format!("{stem}_{number}");
        }
        self.0.insert(label.clone());
        label
    }
}

/// Each file's name and text. Roles keep the spelling that the API gave, so that a plan finds
/// nothing to change.
pub fn files(facts: Facts) -> Result<[(&'static str, String); 2]> {
    let (groups, group_labels) = groups(facts.account);
    let baseline = render!("baseline.tf", {
        "account": facts.account.name_of(&Object::Account),
        "scim": facts.policy.uses_scim(),
        "teams": teams(facts, &group_labels),
        "groups": groups,
    })?;
    Ok([
        ("fivekeep_baseline.tf", baseline),
        ("fivekeep_provider.tf", PROVIDER.into()),
    ])
}

/// The resource name of each destination's group.
type GroupLabels<'a> = HashMap<&'a DestinationId, String>;

fn groups(account: &Account) -> (Vec<Value>, GroupLabels<'_>) {
    let mut labels = Labels::default();
    let mut groups = Vec::new();
    let mut group_labels = GroupLabels::new();
    for group in account
        .destinations
        .values()
        .sorted_by_key(|group| &group.name)
    {
        let label = labels.claim(&group.name);
        groups.push(json!({"id": group.id, "name": group.name, "label": label}));
        group_labels.insert(&group.id, label);
    }
    (groups, group_labels)
}

fn teams(facts: Facts, group_labels: &GroupLabels) -> Vec<Value> {
    let account = facts.account;
    let members_by_team = account.members_by_team();
    let mut labels = Labels::default();
    let mut teams = Vec::new();
    for team in account.teams.values().sorted_by_key(|team| &team.name) {
        // With SCIM on, the members belong to the identity provider.
        let users = match members_by_team.get(&team.id) {
            Some(members) if !facts.policy.uses_scim() => user_memberships(team, members),
            _ => Vec::new(),
        };
        teams.push(json!({
            "id": team.id,
            "label": labels.claim(&team.name),
            "name": team.name,
            "description": team.description,
            "role": team.grants.get(&Scope::Account).map_or("", Role::as_str),
            "lists": [
                {"kind": "group", "members": group_memberships(account, team, group_labels)},
                {"kind": "connector", "members": connector_memberships(account, team)},
                {"kind": "user", "members": users},
            ],
        }));
    }
    teams
}

fn group_memberships(account: &Account, team: &Team, group_labels: &GroupLabels) -> Vec<Value> {
    let mut memberships = Vec::new();
    for (scope, role) in &team.grants {
        if let Scope::Destination(id) = scope {
            memberships.push(json!({
                "id": id,
                "group": group_labels.get(id),
                "name": account.scope_name(scope),
                "role": role,
            }));
        }
    }
    memberships
}

fn connector_memberships(account: &Account, team: &Team) -> Vec<Value> {
    let mut memberships = Vec::new();
    for (scope, role) in &team.grants {
        if let Scope::Connection(id) = scope {
            memberships.push(json!({"id": id, "name": account.scope_name(scope), "role": role}));
        }
    }
    memberships
}

fn user_memberships(team: &Team, members: &[&User]) -> Vec<Value> {
    let scope = Scope::Team(team.id.clone());
    members
        .iter()
        .sorted_by_key(|user| &user.email)
        .map(|user| json!({"id": user.id, "name": user.email, "role": user.grants.get(&scope)}))
        .collect()
}
