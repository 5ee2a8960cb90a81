//! The sandbox's state: Fivetran's objects as JSON, by the route that lists them.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reply::Reply;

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
    /// The number in the latest id that was handed out.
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
    /// The code of those refusals, in place of the usual one for their status.
    pub refusal_code: Option<String>,
    /// The ids of users who exist, and whom the list of users leaves out.
    pub unlisted_users: Vec<String>,
    /// The ids of destinations and connections that no list shows to a system key.
    pub hidden_from_keys: Vec<String>,
    /// A destination's user list also has the members of its teams, with the team's role.
    pub lists_team_members: bool,
    /// Users carry `has_api_key` and `user_type`.
    pub tells_key_holders: bool,
    /// A team cannot be created without an account role.
    pub teams_need_a_role: bool,
    /// The most items on a page, whatever limit is asked for.
    pub page_size: usize,
    /// How many requests are answered before each gets a 429.
    pub quota: u64,
    pub quota_used: u64,
    pub latency_ms: u64,
    /// How far the `Date` of replies is behind this machine's clock.
    pub days_behind: i64,
}

impl Default for Habits {
    fn default() -> Self {
        Self {
            scim: false,
            refuse: BTreeMap::new(),
            refusal_code: None,
            unlisted_users: Vec::new(),
            hidden_from_keys: Vec::new(),
            lists_team_members: false,
            tells_key_holders: true,
            teams_need_a_role: false,
            page_size: 1000,
            quota: 20_000,
            quota_used: 0,
            latency_ms: 0,
            days_behind: 0,
        }
    }
}

/// A field of an object, or nothing if it holds no text.
pub fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_default()
}

/// Whether a list item is the one with this id. Team members call theirs `user_id`.
fn has_id(item: &Value, id: &str) -> bool {
    let mut fields = item.as_object().into_iter().flatten();
    let own = fields.find(|(name, _)| matches!(name.as_str(), "id" | "user_id"));
    own.is_some_and(|(_, own)| own == id)
}

fn has_admin_role(holder: &Value) -> bool {
    matches!(text(holder, "role"), "Account Administrator" | "Owner")
}

impl World {
    pub fn list(&self, route: &str) -> &[Value] {
        self.lists.get(route).map(Vec::as_slice).unwrap_or_default()
    }

    pub fn push(&mut self, route: &str, item: Value) {
        self.lists.entry(route.to_owned()).or_default().push(item);
    }

    pub fn find(&self, route: &str, id: &str) -> Option<&Value> {
        self.list(route).iter().find(|item| has_id(item, id))
    }

    pub fn find_mut(&mut self, route: &str, id: &str) -> Option<&mut Value> {
        self.lists
            .get_mut(route)?
            .iter_mut()
            .find(|item| has_id(item, id))
    }

    /// The item, or the 404 that Fivetran gives for a missing one of its kind.
    pub(super) fn require(&self, route: &str, id: &str) -> Result<&Value, Reply> {
        let code = match route {
            "users" => "NotFound_User",
            "teams" => "NotFound_Team",
            "groups" => "NotFound_Group",
            "destinations" => "NotFound_Destination",
            "connections" => "NotFound_Connection",
            _ => "NotFound",
        };
        self.find(route, id)
            .ok_or_else(|| Reply::refusal(404, code, &format!("Cannot find entity with id '{id}'")))
    }

    pub fn remove(&mut self, route: &str, id: &str) {
        if let Some(items) = self.lists.get_mut(route) {
            items.retain(|item| !has_id(item, id));
        }
    }

    /// Deletes an object with its own lists and its place in everyone else's.
    pub fn delete(&mut self, kind: &str, id: &str) {
        let own_routes = format!("{kind}/{id}/");
        self.lists
            .retain(|route, _| !route.starts_with(&own_routes));
        for (route, items) in &mut self.lists {
            if route.ends_with(kind) {
                items.retain(|item| !has_id(item, id));
            }
        }
        self.logins.retain(|_, user| user != id);
    }

    pub fn is_admin(&self, user: &str) -> bool {
        if self.find("users", user).is_some_and(has_admin_role) {
            return true;
        }
        self.list("teams")
            .iter()
            .any(|team| has_admin_role(team) && self.is_member(user, team))
    }

    fn is_member(&self, user: &str, team: &Value) -> bool {
        let members = format!("teams/{}/users", text(team, "id"));
        self.find(&members, user).is_some()
    }

    pub(super) fn new_id(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("{kind}_{}", self.serial)
    }

    /// Has every working connection sync, as it would have while the demo was closed.
    pub(super) fn sync_connections(&mut self, now: Timestamp) {
        for connection in self.lists.get_mut("connections").into_iter().flatten() {
            if connection["paused"] == false && connection["status"]["setup_state"] == "connected" {
                connection["succeeded_at"] = json!(now);
            }
        }
    }

    /// Moves every date forward once the story is a week old, so that a demo left alone does not go
    /// dormant. Returns whether it did.
    pub(super) fn catch_up(&mut self, now: Timestamp) -> bool {
        let days = now.duration_since(self.told_at).as_hours() / 24;
        if days < 7 {
            return false;
        }
        let gap = SignedDuration::from_hours(24 * days);
        self.told_at += gap;
        let items = self.lists.values_mut().flatten();
        for (name, value) in items.filter_map(Value::as_object_mut).flatten() {
            if !name.ends_with("_at") {
                continue;
            }
            let Some(mut time) = time_after(value, gap) else {
                continue;
            };
            // Only an expiry may lie in the future.
            if name != "expired_at" {
                time = time.min(now);
            }
            *value = json!(time);
        }
        true
    }
}

/// `None` if the value is not a time.
fn time_after(value: &Value, gap: SignedDuration) -> Option<Timestamp> {
    let time: Timestamp = value.as_str()?.parse().ok()?;
    time.checked_add(gap).ok()
}
