//! Groups, teams and memberships for Fivetran's Terraform provider, with the blocks that import them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::{Value, json};

use super::template::render;
use crate::{
    account::{Object, Role, Scope, Tier},
    checks::Facts,
    error::Result,
};

/// Resource names, each different from the others.
#[derive(Default)]
struct Labels(HashSet<String>);

impl Labels {
    fn of(&mut self, name: &str) -> String {
        let stem = name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .join("_")
            .to_lowercase();
        let stem = if stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem
        } else {
            format!("n_{stem}")
        };
        (1..)
            .map(|n| {
                if n == 1 {
                    stem.clone()
                } else {
                    format!("{stem}_{n}")
                }
            })
            .find(|label| self.0.insert(label.clone()))
            .unwrap_or(stem)
    }
}

/// Each file's name and text. Roles keep the spelling that the API gave, so that a plan finds nothing to change.
pub fn files(
    Facts {
        account, policy, ..
    }: Facts,
) -> Result<[(&'static str, String); 2]> {
    let (mut group_labels, mut team_labels, rosters) = (
        Labels::default(),
        Labels::default(),
        account.members_by_team(),
    );
    let groups = account
        .destinations
        .values()
        .sorted_by_key(|group| &group.name)
        .map(|group| (group, group_labels.of(&group.name)))
        .collect_vec();
    let label_of: HashMap<_, _> = groups
        .iter()
        .map(|(group, label)| (&group.id, label))
        .collect();
    let teams = account.teams.values().sorted_by_key(|team| &team.name).map(|team| {
        let member = |(scope, role): (&Scope, &Role)| match scope {
            Scope::Destination(id) => json!({"id": id, "group": label_of.get(id), "name": account.scope_name(scope), "role": role}),
            Scope::Connection(id) => json!({"id": id, "name": account.scope_name(scope), "role": role}),
            Scope::Account | Scope::Team(_) => Value::Null,
        };
        let held = |tier: Tier| team.grants.iter().filter(|(scope, _)| scope.tier() == tier).map(member).collect_vec();
        let users = rosters.get(&team.id).into_iter().flatten().filter(|_| !policy.uses_scim()).sorted_by_key(|user| &user.email);
        let users = users.map(|user| json!({"id": user.id, "name": user.email, "role": user.grants.get(&Scope::Team(team.id.clone()))})).collect_vec();
        let lists = [("group", held(Tier::Destination)), ("connector", held(Tier::Connection)), ("user", users)];
        json!({
            "id": team.id, "label": team_labels.of(&team.name), "name": team.name, "description": team.description,
            "role": team.grants.get(&Scope::Account).map_or("", Role::as_str),
            "lists": lists.map(|(kind, members)| json!({"kind": kind, "members": members})),
        })
    });
    let baseline = render!("baseline.tf", {
        "account": account.name_of(&Object::Account), "scim": policy.uses_scim(), "teams": teams.collect_vec(),
        "groups": groups.iter().map(|(group, label)| json!({"id": group.id, "name": group.name, "label": label})).collect_vec(),
    })?;
    Ok([
        ("fivekeep_baseline.tf", baseline),
        (
            "fivekeep_provider.tf",
            include_str!("../../assets/templates/provider.tf").into(),
        ),
    ])
}
