//! The sandbox's state: Fivetran's objects as JSON, by the route that lists them.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct World {
    pub id: String,
    pub name: String,
    /// The "now" that the story's dates are relative to.
    pub told_at: Timestamp,
    /// `users`, `teams/ID/groups` and so on.
    pub lists: BTreeMap<String, Vec<Value>>,
    /// Each connection's schema configuration, by its id.
    pub schemas: BTreeMap<String, Value>,
    /// The user that each personal `key:secret` belongs to.
    pub logins: BTreeMap<String, String>,
    /// Client ids and secrets that the lake's catalog accepts.
    #[serde(default)]
    pub lake_pairs: BTreeMap<String, String>,
    pub habits: Habits,
    pub serial: u64,
}

/// The ways in which accounts differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Habits {
    /// Users, account roles, teams and members cannot be edited.
    pub scim: bool,
    /// Routes, with all below them, that answer with this status. `*` stands for one segment.
    pub refuse: BTreeMap<String, u16>,
    /// Users carry `has_api_key` and `user_type`.
    pub tells_key_holders: bool,
    pub page_size: usize,
    pub quota: u64,
    pub quota_used: u64,
    pub latency_ms: u64,
}

impl Default for Habits {
    fn default() -> Self {
        Self {
            scim: false,
            refuse: BTreeMap::new(),
            tells_key_holders: true,
            page_size: 1000,
            quota: 20_000,
            quota_used: 0,
            latency_ms: 0,
        }
    }
}

/// A status and a body.
pub type Reply = (u16, Value);

pub fn refusal(status: u16, code: &str, message: &str) -> Reply {
    (status, json!({"code": code, "message": message}))
}

pub fn success(status: u16, data: Value) -> Reply {
    (status, json!({"code": "Success", "data": data}))
}

pub fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_default()
}

/// Whether a list item is the one with this id. Team members call theirs `user_id`.
pub fn is(item: &Value, id: &str) -> bool {
    item["id"] == id || item["user_id"] == id
}

impl World {
    pub fn list(&self, route: &str) -> &[Value] {
        self.lists.get(route).map(Vec::as_slice).unwrap_or_default()
    }

    pub fn push(&mut self, route: &str, item: Value) {
        self.lists.entry(route.to_owned()).or_default().push(item);
    }

    pub fn find(&self, route: &str, id: &str) -> Option<&Value> {
        self.list(route).iter().find(|item| is(item, id))
    }

    pub fn find_mut(&mut self, route: &str, id: &str) -> Option<&mut Value> {
        self.lists
            .get_mut(route)?
            .iter_mut()
            .find(|item| is(item, id))
    }

    /// The item, or the 404 that Fivetran gives for a missing one of its kind.
    pub(super) fn need(&self, route: &str, id: &str) -> Result<&Value, Reply> {
        let code = match route {
            "users" => "NotFound_User",
            "teams" => "NotFound_Team",
            "groups" => "NotFound_Group",
            "destinations" => "NotFound_Destination",
            "connections" => "NotFound_Connection",
            _ => "NotFound",
        };
        self.find(route, id)
            .ok_or_else(|| refusal(404, code, &format!("Cannot find entity with id '{id}'")))
    }

    pub fn remove(&mut self, route: &str, id: &str) {
        self.lists
            .iter_mut()
            .filter(|(name, _)| *name == route)
            .for_each(|(_, items)| items.retain(|item| !is(item, id)));
    }

    /// Deletes an object with its own lists and its place in everyone else's.
    pub fn delete(&mut self, kind: &str, id: &str) {
        let own = format!("{kind}/{id}/");
        self.lists.retain(|route, _| !route.starts_with(&own));
        self.lists
            .iter_mut()
            .filter(|(route, _)| route.ends_with(kind))
            .for_each(|(_, items)| items.retain(|item| !is(item, id)));
        self.logins.retain(|_, user| user != id);
    }

    pub fn is_admin(&self, user: &str) -> bool {
        let administers =
            |holder: &Value| matches!(text(holder, "role"), "Account Administrator" | "Owner");
        let through = |team: &Value| {
            administers(team)
                && self
                    .find(&format!("teams/{}/users", text(team, "id")), user)
                    .is_some()
        };
        self.find("users", user).is_some_and(administers) || self.list("teams").iter().any(through)
    }

    pub(super) fn new_id(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("{kind}_{}", self.serial)
    }

    /// Moves every date forward once the story is a week old, so that a demo left alone does not go dormant.
    pub(super) fn catch_up(&mut self, now: Timestamp) -> bool {
        let gap = SignedDuration::from_hours(now.duration_since(self.told_at).as_hours() / 24 * 24);
        if gap < SignedDuration::from_hours(7 * 24) {
            return false;
        }
        self.told_at += gap;
        for (name, value) in self
            .lists
            .values_mut()
            .flatten()
            .filter_map(Value::as_object_mut)
            .flatten()
        {
            let time = value
                .as_str()
                .filter(|_| name.ends_with("_at"))
                .and_then(|time| time.parse::<Timestamp>().ok());
            if let Some(later) = time.and_then(|time| time.checked_add(gap).ok()) {
                *value = json!(if name == "expired_at" {
                    later
                } else {
                    later.min(now)
                });
            }
        }
        true
    }
}
