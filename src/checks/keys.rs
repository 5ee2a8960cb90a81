//! System keys and personal API keys.

use super::problem::Problem;
use crate::account::{Caller, Key, User};
use crate::facts::Facts;
use crate::policy::{KeyNote, Policy};
use crate::text;

/// The keys that still work. An expired or quarantined one is only ever reported as unused.
fn live_keys(facts: Facts<'_>) -> impl Iterator<Item = &Key> {
    let keys = facts.account.keys.values();
    keys.filter(move |key| !key.is_expired(facts.now) && !key.is_quarantined())
}

/// The users who are not services.
fn people(facts: Facts<'_>) -> impl Iterator<Item = &User> {
    let users = facts.account.users.values();
    users.filter(move |user| !facts.policy.is_service(user))
}

/// The systems that use a key, as the policy records them.
fn systems<'a>(policy: &'a Policy, key: &Key) -> Vec<&'a str> {
    policy.key(key).map(KeyNote::systems).unwrap_or_default()
}

fn is_caller(facts: Facts, user: &User) -> bool {
    facts.account.caller == Caller::User(user.id.clone())
}

pub fn unowned(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for key in live_keys(facts) {
        if systems(facts.policy, key).is_empty() {
            let last_use = key.last_use(facts.now);
            let message = format!("no owning system is recorded; last used {last_use}");
            problems.push(Problem::key(key, message));
        }
    }
    problems
}

pub fn personal(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for key in live_keys(facts) {
        if systems(facts.policy, key).is_empty()
            && let Some(user) = namesake(facts, key)
        {
            let message = format!("seems to be named after {}", user.email);
            problems.push(Problem::key(key, message));
        }
    }
    for user in people(facts).filter(|user| user.has_api_key == Some(true)) {
        // Administrators have a check of their own, and fivekeep needs the caller's key.
        if !facts.account.is_admin(user) && !is_caller(facts, user) {
            problems.push(Problem::user(user, "holds a personal API key"));
        }
    }
    problems
}

/// Someone whose given name is a word of the key's name.
fn namesake<'a>(facts: Facts<'a>, key: &Key) -> Option<&'a User> {
    let key_name = key.name.to_lowercase();
    let words: Vec<_> = key_name
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.len() > 2)
        .collect();
    let is_in_name = |name: &str| words.iter().any(|word| word.eq_ignore_ascii_case(name));
    people(facts).find(|user| is_in_name(&user.given_name))
}

pub fn too_broad(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for key in live_keys(facts) {
        let broad_rules: Vec<_> = key
            .rules()
            .iter()
            .filter(|rule| rule.appoints() || rule.manages_all())
            .collect();
        if broad_rules.is_empty() {
            continue;
        }
        let message = format!("holds {} with no limit", text::list(&broad_rules));
        if facts.policy.runs_terraform(key) && !broad_rules.iter().any(|rule| rule.appoints()) {
            problems.push(Problem::key(key, format!("{message}, as Terraform must")).info());
        } else {
            problems.push(Problem::key(key, message));
        }
    }
    for key in facts.account.keys.values() {
        if key.rules.is_none() {
            problems.push(Problem::key(key, "its permissions could not be read").unknown());
        }
    }
    problems
}

pub fn unused(facts: Facts) -> Vec<Problem> {
    let keys = facts.account.keys.values();
    keys.filter_map(|key| why_unused(facts, key)).collect()
}

fn why_unused(facts: Facts, key: &Key) -> Option<Problem> {
    if key.is_expired(facts.now) {
        return Some(Problem::key(key, format!("expired on {}", key.expiry())));
    }
    if key.is_quarantined() {
        let message = "is in quarantine; delete it once nothing has broken";
        return Some(Problem::key(key, message).info());
    }
    if key.rules.is_none() && key.last_used_at.is_none() {
        return Some(Problem::key(key, "its last use could not be read").unknown());
    }
    let idle_since = key.last_used_at.or(key.created_at)?;
    let days = text::days(idle_since, facts.now);
    if days < facts.policy.thresholds.key_unused_days.into() {
        return None;
    }
    let message = match key.last_used_at {
        Some(_) => format!("not used for {days} days"),
        None => format!("made {days} days ago and never used"),
    };
    Some(Problem::key(key, message))
}

pub fn never_expiring(facts: Facts) -> Vec<Problem> {
    live_keys(facts)
        .filter(|key| key.expires_at.is_none())
        .map(|key| Problem::key(key, "never expires"))
        .collect()
}

pub fn of_administrators(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for user in facts.account.admins() {
        if user.has_api_key != Some(true) || facts.policy.is_service(user) {
            continue;
        }
        let mut message = "an administrator with a personal API key".to_owned();
        if is_caller(facts, user) {
            message += ", which is the one that fivekeep is using";
            problems.push(Problem::user(user, message).info());
        } else {
            problems.push(Problem::user(user, message));
        }
    }
    problems
}

pub fn shared(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for key in live_keys(facts) {
        let systems = systems(facts.policy, key);
        if systems.len() > 1 {
            let message = format!("is shared by {}", text::list(systems));
            problems.push(Problem::key(key, message));
        }
    }
    problems
}

/// A rotation moves `updated_at`, but so may an edit, so a key can be older than it looks and never
/// younger.
pub fn overdue(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for key in live_keys(facts) {
        let Some(last_change) = key.updated_at.or(key.created_at) else {
            continue;
        };
        let days = text::days(last_change, facts.now);
        if days > facts.policy.thresholds.key_rotation_days.into() {
            let message = format!("its secret is at least {days} days old");
            problems.push(Problem::key(key, message));
        }
    }
    problems
}

pub fn expiring(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for key in live_keys(facts) {
        if let Some(expires_at) = key.expires_at
            && text::days(facts.now, expires_at) < facts.policy.thresholds.key_expiry_days.into()
        {
            let last_use = key.last_use(facts.now);
            let message = format!("expires on {}; last used {last_use}", key.expiry());
            problems.push(Problem::key(key, message));
        }
    }
    problems
}

pub fn terraform(facts: Facts) -> Vec<Problem> {
    let policy = facts.policy;
    let mut problems = Vec::new();
    for user in people(facts) {
        if policy.is_terraform(&user.email) || policy.is_terraform(user.id.as_str()) {
            problems.push(Problem::user(user, "Terraform runs as this person"));
        }
    }
    for key in live_keys(facts) {
        let mut other_systems = systems(policy, key);
        other_systems.retain(|system| !system.to_lowercase().contains("terraform"));
        if policy.runs_terraform(key) && !other_systems.is_empty() {
            let others = text::list(other_systems);
            let message = format!("Terraform shares this key with {others}");
            problems.push(Problem::key(key, message));
        }
    }
    problems
}
