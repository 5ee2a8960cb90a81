//! What has loosened since a snapshot.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::problem::Problem;
use crate::account::{
    ADMINISTRATOR, Account, Connection, Creator, Key, Level, Permit, Role, Roles, Scope, Source,
    Tier, User, key_diff,
};
use crate::facts::Facts;
use crate::text;

pub fn connections(facts: Facts, baseline: &Account) -> Vec<Problem> {
    facts
        .account
        .connections
        .values()
        .filter(|connection| !baseline.connections.contains_key(&connection.id))
        .filter_map(|connection| made_outside_terraform(facts, baseline, connection))
        .collect()
}

fn made_outside_terraform(
    facts: Facts,
    baseline: &Account,
    connection: &Connection,
) -> Option<Problem> {
    let policy = facts.policy;
    let creator = facts.account.creator(connection);
    let creator_name = match &creator {
        Creator::Fivetran => return None,
        Creator::User(user) => Some(&user.email),
        Creator::Key(key) => Some(&key.name),
        Creator::GoneOrKey(id) => baseline.keys.get(&id.as_str().into()).map(|key| &key.name),
        Creator::Gone(_) | Creator::Unrecorded => None,
    };
    let creator_id = connection.created_by.as_ref();
    if creator_name.is_some_and(|name| policy.is_terraform(name))
        || creator_id.is_some_and(|id| policy.is_terraform(id.as_str()))
    {
        return None;
    }

    let message = format!(
        "a new {} connection, created by {creator} and not by Terraform",
        connection.service
    );
    let problem = Problem::connection(connection, message).with_fingerprint(json!([connection.id]));
    // It may be a key of Terraform's that the policy names and this reading cannot see.
    let may_be_terraform = creator_name.is_none()
        && !policy.terraform.is_empty()
        && matches!(&creator, Creator::GoneOrKey(id) if !baseline.users.contains_key(id));
    if may_be_terraform {
        return Some(problem.unknown());
    }
    Some(problem)
}

pub fn direct_grants(facts: Facts, baseline: &Account) -> Vec<Problem> {
    let account = facts.account;
    let mut problems = Vec::new();
    for user in account.users.values() {
        let new_grants = new_direct_grants(&account.roles, baseline, user);
        if new_grants.is_empty() {
            continue;
        }
        let described = new_grants.iter().map(|(scope, role)| {
            let place = account.scope_name(scope);
            format!("{} on {place}", account.roles.name(role))
        });
        let message = format!("was directly given {}", text::list(described));
        let roles: BTreeSet<_> = new_grants
            .iter()
            .map(|(scope, role)| (scope, account.roles.name(role)))
            .collect();
        problems.push(Problem::user(user, message).with_fingerprint(json!([user.id, roles])));
    }
    problems
}

fn new_direct_grants<'a>(
    roles: &Roles,
    baseline: &Account,
    user: &'a User,
) -> Vec<(&'a Scope, &'a Role)> {
    let old_user = baseline.users.get(&user.id);
    let mut new_grants = Vec::new();
    for (scope, role) in &user.grants {
        // Becoming an administrator has a finding of its own.
        if scope.tier() == Tier::Team || roles.is(role, ADMINISTRATOR) {
            continue;
        }
        let old_role = old_user.and_then(|old| old.grants.get(scope));
        let lowered = old_role.is_some_and(|old| is_lower(roles, role, old));
        if !lowered && !roles.same(old_role, Some(role)) {
            new_grants.push((scope, role));
        }
    }
    new_grants
}

/// Whether one role is known to give less than another. Of a custom role that is never known.
fn is_lower(roles: &Roles, role: &Role, than: &Role) -> bool {
    match (roles.level(role), roles.level(than)) {
        (Some(Level::Unknown) | None, _) | (_, Some(Level::Unknown) | None) => false,
        (Some(level), Some(other)) => level < other,
    }
}

pub fn admins(facts: Facts, baseline: &Account) -> Vec<Problem> {
    let account = facts.account;
    let mut problems = Vec::new();
    for user in account.admins() {
        let old_user = baseline.users.get(&user.id);
        if old_user.is_some_and(|old| baseline.is_admin(old)) {
            continue;
        }
        let paths = account.account_paths(user).collect_vec();
        let described = paths.iter().map(|path| account.describe_path(path));
        let message = format!("has become an administrator: {}", text::list(described));
        let roles: BTreeSet<_> = paths
            .iter()
            .map(|path| (&path.team, account.roles.name(&path.role)))
            .collect();
        problems.push(Problem::user(user, message).with_fingerprint(json!([user.id, roles])));
    }
    problems
}

pub fn keys(facts: Facts, baseline: &Account) -> Vec<Problem> {
    if !baseline.has(Source::Keys) {
        let why = "the baseline was taken with a key that cannot see system keys";
        return vec![Problem::not_checked(why)];
    }
    let mut problems = Vec::new();
    for key in facts.account.keys.values() {
        let old_key = baseline.keys.get(&key.id);
        let shifts = key_diff(baseline, old_key, facts.account, Some(key));
        let Some(shift) = shifts.iter().find(|shift| !shift.gained.is_empty()) else {
            continue;
        };
        let message = match old_key {
            None => format!("a new key, with {}", shift.after),
            Some(_) => format!(
                "was widened on {} from {} to {}",
                shift.place_name, shift.before, shift.after
            ),
        };
        problems.push(Problem::key(key, message).with_fingerprint(key_fingerprint(key)));
    }
    problems
}

/// The same for the same rules in any order. A general NONE is the same as no rule.
fn key_fingerprint(key: &Key) -> Value {
    let rules: BTreeSet<_> = key
        .rules()
        .iter()
        .filter(|rule| rule.permit != Permit::None || !rule.is_general())
        .map(|rule| (&rule.resource, &rule.permit, &rule.ids, &rule.destinations))
        .collect();
    json!([key.id, rules])
}

pub fn schemas(facts: Facts, baseline: &Account) -> Vec<Problem> {
    if !facts.account.has_schemas() {
        return Vec::new();
    }
    if !baseline.has_schemas() {
        return vec![Problem::not_checked(
            "the baseline was taken without --schemas",
        )];
    }
    let mut problems = Vec::new();
    for connection in facts.account.connections.values() {
        let old_connection = baseline.connections.get(&connection.id);
        if let Some(before) = old_connection.and_then(schema_change_policy)
            && let Some(after) = schema_change_policy(connection)
            && openness(after) > openness(before)
        {
            let message = format!("its schema change policy went from {before} to {after}");
            let fingerprint = json!([connection.id, before, after]);
            problems.push(Problem::connection(connection, message).with_fingerprint(fingerprint));
        }
    }
    problems
}

fn schema_change_policy(connection: &Connection) -> Option<&str> {
    connection.schema.as_ref()?.on_change.as_deref()
}

/// Ranks Fivetran's schema change policies. One that it adds later is taken as the most open.
fn openness(policy: &str) -> u8 {
    match policy {
        "BLOCK_ALL" => 0,
        "ALLOW_COLUMNS" => 1,
        "ALLOW_ALL" => 2,
        _ => u8::MAX,
    }
}
