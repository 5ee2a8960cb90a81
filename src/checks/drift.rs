//! What has loosened since a snapshot, with no run and no access file to account for it.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::problem::Problem;
use crate::access_file::Declaration;
use crate::account::{
    ADMINISTRATOR, Account, Connection, Creator, Holder, Key, Path, Permit, Role, Rule, Scope,
    Source, Tier, User, key_diff,
};
use crate::facts::Facts;
use crate::text;

/// Tells the gains that someone decided from those that nobody did.
struct Drift<'a> {
    facts: Facts<'a>,
    baseline: &'a Account,
    declaration: Option<Declaration>,
    /// A snapshot has no date, but it is younger than its latest login. An older record is of a
    /// change that it already shows, or that was taken back before it.
    not_before: Option<Timestamp>,
}

impl<'a> Drift<'a> {
    fn new(facts: Facts<'a>, baseline: &'a Account) -> Self {
        let file = facts
            .inputs
            .access
            .as_ref()
            .and_then(|file| file.as_ref().ok());
        let declaration =
            file.map(|file| facts.for_access_file(|context| file.resolve_what_is_known(context)));
        let logins = baseline.users.values().filter_map(|user| user.logged_in_at);
        Self {
            facts,
            baseline,
            declaration,
            not_before: logins.max(),
        }
    }

    fn is_recent(&self, at: Timestamp) -> bool {
        Some(self.facts.account.clock_lead.to_fivetran(at)) >= self.not_before
    }

    /// Whether the role that is held there is a gain that nothing accounts for.
    fn is_in(&self, holder: &Holder, scope: &Scope) -> bool {
        let account = self.facts.account;
        let roles = &account.roles;
        let held = account.role_of(holder, scope);
        let declared = self
            .declaration
            .as_ref()
            .and_then(|file| file.role(holder, scope));
        let recorded = self
            .facts
            .inputs
            .recorded
            .roles
            .get(&(holder.clone(), scope.clone()));
        let recorded = recorded
            .filter(|(at, _)| self.is_recent(*at))
            .and_then(|(_, role)| role.as_ref());
        let allowed = [self.baseline.role_of(holder, scope), declared, recorded];
        !allowed.into_iter().any(|role| roles.covers(role, held))
    }

    fn roles_of(&self, holder: &Holder) -> Vec<(&'a Scope, &'a Role)> {
        let grants = self.facts.account.grants(holder).into_iter().flatten();
        grants
            .filter(|(scope, _)| scope.tier() != Tier::Team && self.is_in(holder, scope))
            .collect()
    }

    fn is_on_path(&self, user: &User, path: &Path) -> bool {
        let person = Holder::User(user.id.clone());
        match &path.team {
            None => self.is_in(&person, &path.scope),
            Some(team) => {
                self.is_in(&person, &Scope::Team(team.clone()))
                    || self.is_in(&Holder::Team(team.clone()), &path.scope)
            }
        }
    }

    fn has_recorded_rules(&self, key: &Key) -> bool {
        let recorded = self.facts.inputs.recorded.key_rules.get(&key.id);
        recorded.is_some_and(|(at, rules)| self.is_recent(*at) && Rule::same(rules, key.rules()))
    }
}

fn describe(account: &Account, grants: &[(&Scope, &Role)]) -> String {
    let described = grants.iter().map(|(scope, role)| {
        let place = account.scope_name(scope);
        format!("{} on {place}", account.roles.name(role))
    });
    text::list(described)
}

fn by_current_name<'a>(
    account: &'a Account,
    grants: &[(&'a Scope, &'a Role)],
) -> BTreeSet<(&'a Scope, &'a str)> {
    grants
        .iter()
        .map(|(scope, role)| (*scope, account.roles.name(role)))
        .collect()
}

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
    let drift = Drift::new(facts, baseline);
    let mut problems = Vec::new();
    for user in account.users.values() {
        let mut gains = drift.roles_of(&Holder::User(user.id.clone()));
        // Becoming an administrator has a finding of its own.
        gains.retain(|(_, role)| !account.roles.is(role, ADMINISTRATOR));
        if !gains.is_empty() {
            let message = format!("was directly given {}", describe(account, &gains));
            let fingerprint = json!([user.id, by_current_name(account, &gains)]);
            problems.push(Problem::user(user, message).with_fingerprint(fingerprint));
        }
    }
    problems
}

pub fn teams(facts: Facts, baseline: &Account) -> Vec<Problem> {
    let account = facts.account;
    let drift = Drift::new(facts, baseline);
    let members = account.members_by_team();
    let mut problems = Vec::new();
    for team in account.teams.values() {
        let gains = drift.roles_of(&Holder::Team(team.id.clone()));
        let scope = Scope::Team(team.id.clone());
        let mut newcomers = members.get(&team.id).cloned().unwrap_or_default();
        newcomers.retain(|user| {
            !team.grants.is_empty() && drift.is_in(&Holder::User(user.id.clone()), &scope)
        });
        let mut news = Vec::new();
        if !gains.is_empty() {
            news.push(format!("was given {}", describe(account, &gains)));
        }
        if !newcomers.is_empty() {
            let addresses = newcomers.iter().map(|user| &user.email);
            news.push(format!(
                "has new members or managers: {}",
                text::list(addresses)
            ));
        }
        if !news.is_empty() {
            let ids = newcomers.iter().map(|user| &user.id).collect_vec();
            let fingerprint = json!([team.id, by_current_name(account, &gains), ids]);
            problems.push(Problem::team(team, news.join(", and ")).with_fingerprint(fingerprint));
        }
    }
    problems
}

pub fn admins(facts: Facts, baseline: &Account) -> Vec<Problem> {
    let account = facts.account;
    let drift = Drift::new(facts, baseline);
    let mut problems = Vec::new();
    for user in account.admins() {
        let old_user = baseline.users.get(&user.id);
        if old_user.is_some_and(|old| baseline.is_admin(old)) {
            continue;
        }
        let paths = account.account_paths(user).collect_vec();
        let mut to_the_role = paths
            .iter()
            .filter(|path| account.roles.is(&path.role, ADMINISTRATOR));
        if !to_the_role.any(|path| drift.is_on_path(user, path)) {
            continue;
        }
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
    let drift = Drift::new(facts, baseline);
    let mut problems = Vec::new();
    for key in facts
        .account
        .keys
        .values()
        .filter(|key| !drift.has_recorded_rules(key))
    {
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
