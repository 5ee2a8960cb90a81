//! System keys, and their permissions in both directions.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fields::{non_empty, or_default, time};
use crate::account::{
    DestinationId, KeyId, Permit, Rule, {self as domain},
};
use crate::text;

/// No real expiry is years away.
const FAR_OFF_DAYS: i64 = 5 * 365;

#[derive(Deserialize)]
pub struct Key {
    id: KeyId,
    name: Option<String>,
    permissions: Option<Vec<Permission>>,
    #[serde(default, deserialize_with = "time")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    updated_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    last_used_at: Option<Timestamp>,
    expired_at: Option<String>,
}

#[derive(Deserialize)]
struct Permission {
    resource_type: String,
    access_level: Permit,
    #[serde(default, deserialize_with = "or_default")]
    resource_filter: Filter,
}

#[derive(Default, Deserialize)]
struct Filter {
    #[serde(default, deserialize_with = "or_default")]
    ids: BTreeSet<String>,
    #[serde(default, deserialize_with = "or_default")]
    group_ids: BTreeSet<DestinationId>,
}

impl From<Permission> for Rule {
    fn from(permission: Permission) -> Self {
        Self {
            resource: permission.resource_type,
            permit: permission.access_level,
            ids: permission.resource_filter.ids,
            destinations: permission.resource_filter.group_ids,
        }
    }
}

impl From<Key> for domain::Key {
    fn from(key: Key) -> Self {
        let rules = key
            .permissions
            .map(|permissions| permissions.into_iter().map(Rule::from).collect());
        Self {
            name: non_empty(key.name).unwrap_or_else(|| key.id.to_string()),
            id: key.id,
            rules,
            created_at: key.created_at,
            updated_at: key.updated_at,
            expires_at: key.expired_at.as_deref().and_then(expiry),
            last_used_at: key.last_used_at,
        }
    }
}

/// `None` for "never", which may be spelled as a far-off time, even one beyond the calendar.
fn expiry(stated: &str) -> Option<Timestamp> {
    let deadline = stated.parse().ok()?;
    let days_left = text::days(Timestamp::now(), deadline);
    (days_left < FAR_OFF_DAYS).then_some(deadline)
}

/// Rules as a request carries them.
pub fn permissions(rules: &[Rule]) -> Value {
    rules.iter().map(permission).collect()
}

fn permission(rule: &Rule) -> Value {
    let mut permission = json!({"resource_type": rule.resource, "access_level": rule.permit});
    if !rule.ids.is_empty() {
        permission["resource_filter"]["ids"] = json!(rule.ids);
    }
    if !rule.destinations.is_empty() {
        permission["resource_filter"]["group_ids"] = json!(rule.destinations);
    }
    permission
}
