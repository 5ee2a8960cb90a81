//! What a sandbox's world comes to, worked out from its JSON with none of the product's code.

use std::collections::BTreeMap;

use fivekeep::testing::World;
use serde_json::Value;

fn text<'a>(item: &'a Value, field: &str) -> &'a str {
    item[field].as_str().unwrap_or_default()
}

/// A role's current name and its power over a destination, from 0 (none) to 4 (manage).
fn meaning(role: &str) -> (&str, u8) {
    match role {
        "Account Administrator" | "Owner" => ("Account Administrator", 4),
        "Manage Destination" | "Destination Administrator" => ("Manage Destination", 4),
        "Edit Destination" | "Destination Analyst" => ("Edit Destination", 3),
        "Account Analyst" => (role, 3),
        "Create Connection" | "Connector Creator" => ("Create Connection", 2),
        "View Destination" | "Destination Reviewer" => ("View Destination", 1),
        "Account Reviewer" | "Read Only" => ("Account Reviewer", 1),
        "Manage Connection" | "Connector Administrator" => ("Manage Connection", 0),
        _ => (role, 0),
    }
}

pub const LEVELS: [&str; 5] = ["none", "view", "create", "edit", "manage"];

/// Each person's power over each destination, by address and name. No access is no entry.
pub fn access(world: &World) -> BTreeMap<(String, String), u8> {
    let mut access = BTreeMap::new();
    for user in world.list("users") {
        let is_in = |team: &&Value| {
            world
                .find(
                    &format!("teams/{}/users", text(team, "id")),
                    text(user, "id"),
                )
                .is_some()
        };
        let holders: Vec<_> = world
            .list("teams")
            .iter()
            .filter(is_in)
            .map(|team| ("teams", team))
            .chain([("users", user)])
            .collect();
        for group in world.list("groups") {
            let roles = holders.iter().flat_map(|(kind, holder)| {
                world
                    .find(
                        &format!("{kind}/{}/groups", text(holder, "id")),
                        text(group, "id"),
                    )
                    .into_iter()
                    .chain([*holder])
            });
            let power = roles
                .map(|grant| meaning(text(grant, "role")).1)
                .max()
                .filter(|power| *power > 0);
            access.extend(power.map(|power| {
                (
                    (text(user, "email").into(), text(group, "name").into()),
                    power,
                )
            }));
        }
    }
    access
}

/// Everything that matters about a world as sorted lines, with names for ids. A twin shows as a repeated line.
pub fn picture(world: &World) -> Vec<String> {
    let named = ["users", "teams", "groups", "connections", "system-keys"]
        .iter()
        .flat_map(|route| world.list(route));
    let names: BTreeMap<_, _> = named
        .map(|item| {
            (
                text(item, "id"),
                ["email", "name", "schema"]
                    .map(|field| text(item, field))
                    .concat(),
            )
        })
        .collect();
    let name = |id: &str| names.get(id).cloned().unwrap_or(id.to_owned());
    let mut lines: Vec<_> = world
        .schemas
        .iter()
        .map(|(id, schemas)| format!("{} {schemas}", name(id)))
        .collect();
    for (route, items) in &world.lists {
        let route: Vec<_> = route.split('/').map(name).collect();
        lines.extend(items.iter().map(|item| {
            let rules = item["permissions"].as_array().into_iter().flatten();
            let rules: Vec<_> = rules
                .map(|rule| {
                    format!(
                        "{} {} {}",
                        rule["resource_type"], rule["access_level"], rule["resource_filter"]
                    )
                })
                .collect();
            let id = name(&[text(item, "id"), text(item, "user_id")].concat());
            let role = meaning(text(item, "role")).0;
            format!(
                "{route:?} {id} {role} paused={} rotations={} {rules:?}",
                item["paused"], item["rotations"]
            )
        }));
    }
    lines.sort();
    lines
}
