//! Groups and teams for Fivetran's Terraform provider, with the blocks that import
//! them.

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::account::{Account, Object, Role, Scope};
use crate::document::render;
use crate::error::Result;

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
pub fn files(account: &Account) -> Result<[(&'static str, String); 2]> {
    let baseline = render!("baseline.tf", {
     "account": account.name_of(&Object::Account),
     "groups": groups(account),
     "teams": teams(account),
    })?;
    Ok([
        ("fivekeep_baseline.tf", baseline),
        ("fivekeep_provider.tf", PROVIDER.into()),
    ])
}

fn groups(account: &Account) -> Vec<Value> {
    let mut labels = Labels::default();
    let by_name = account
        .destinations
        .values()
        .sorted_by_key(|group| &group.name);
    by_name
        .map(
            |group| json!({"id": group.id, "name": group.name, "label": labels.claim(&group.name)}),
        )
        .collect()
}

fn teams(account: &Account) -> Vec<Value> {
    let mut labels = Labels::default();
    let mut teams = Vec::new();
    for team in account.teams.values().sorted_by_key(|team| &team.name) {
        teams.push(json!({
            "id": team.id,
            "label": labels.claim(&team.name),
            "name": team.name,
            "description": team.description,
            "role": team.grants.get(&Scope::Account).map_or("", Role::as_str),
        }));
    }
    teams
}
