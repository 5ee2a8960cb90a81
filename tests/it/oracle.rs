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

/// The name of each power.
pub const LEVELS: [&str; 5] = ["none", "view", "create", "edit", "manage"];

/// Each person's power over each destination, by address and name. No access is no entry.
pub type Access = BTreeMap<(String, String), u8>;

pub fn access(world: &World) -> Access {
    let mut access = BTreeMap::new();
    for user in world.list("users") {
        let holders = user_and_teams(world, user);
        for group in world.list("groups") {
            let power = power_over(world, group, &holders);
            if power > 0 {
                let email = text(user, "email").to_owned();
                let destination = text(group, "name").to_owned();
                access.insert((email, destination), power);
            }
        }
    }
    access
}

/// The power that an access diff says each person ends up with, in the destinations that it names.
pub fn promised(access_diff: &Value) -> Access {
    let mut access = Access::new();
    for shift in access_diff.as_array().into_iter().flatten() {
        if !shift["place"]["destination"].is_string() {
            continue;
        }
        let email = text(shift, "name").to_owned();
        let destination = text(shift, "place_name").to_owned();
        let power = LEVELS.iter().position(|level| shift["after"] == *level);
        access.insert((email, destination), power.unwrap_or(0) as u8);
    }
    access
}

/// Everyone whose roles a user has, each after the route that lists it.
fn user_and_teams<'a>(world: &'a World, user: &'a Value) -> Vec<(&'static str, &'a Value)> {
    let mut holders = vec![("users", user)];
    for team in world.list("teams") {
        let members = format!("teams/{}/users", text(team, "id"));
        if world.find(&members, text(user, "id")).is_some() {
            holders.push(("teams", team));
        }
    }
    holders
}

/// The most that any of the holders may do, by an account role or a grant on the destination.
fn power_over(world: &World, group: &Value, holders: &[(&str, &Value)]) -> u8 {
    let mut roles = Vec::new();
    for (kind, holder) in holders {
        roles.push(text(holder, "role"));
        let grants = format!("{kind}/{}/groups", text(holder, "id"));
        if let Some(grant) = world.find(&grants, text(group, "id")) {
            roles.push(text(grant, "role"));
        }
    }
    let powers = roles.into_iter().map(meaning).map(|(_, power)| power);
    powers.max().unwrap_or(0)
}

/// Everything that matters about a world as sorted lines, with names for ids. A twin shows as a
/// repeated line.
pub fn picture(world: &World) -> Vec<String> {
    let names = names_by_id(world);
    let name = |id: &str| names.get(id).cloned().unwrap_or(id.to_owned());
    let mut lines = Vec::new();
    for (id, schemas) in &world.schemas {
        lines.push(format!("{} {schemas}", name(id)));
    }
    for (route, items) in &world.lists {
        let segments: Vec<_> = route.split('/').map(name).collect();
        for item in items {
            let id = [text(item, "id"), text(item, "user_id")].concat();
            lines.push(format!("{segments:?} {} {}", name(&id), describe(item)));
        }
    }
    lines.sort();
    lines
}

fn names_by_id(world: &World) -> BTreeMap<&str, String> {
    let mut names = BTreeMap::new();
    for route in ["users", "teams", "groups", "connections", "system-keys"] {
        for item in world.list(route) {
            // Each kind of item has one of these.
            let fields = ["email", "name", "schema"].map(|field| text(item, field));
            names.insert(text(item, "id"), fields.concat());
        }
    }
    names
}

/// The fields of an item that a change may touch.
fn describe(item: &Value) -> String {
    let (role, _) = meaning(text(item, "role"));
    let paused = &item["paused"];
    let rotations = &item["rotations"];
    let mut rules = Vec::new();
    for rule in item["permissions"].as_array().into_iter().flatten() {
        rules.push(format!(
            "{} {} {}",
            rule["resource_type"], rule["access_level"], rule["resource_filter"]
        ));
    }
    let description = text(item, "description");
    format!("{role} {description} paused={paused} rotations={rotations} {rules:?}")
}
