//! The format of a story: a TOML file such as `assets/demo/account.toml`, with dates in days before
//! now.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Habits;

/// The API key of a story's caller.
pub const KEY: &str = "sandbox_key";
pub const SECRET: &str = "sandbox_secret_0123456789";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Story {
    pub id: String,
    pub name: String,
    /// Of the users' email addresses.
    pub domain: String,
    /// The user whose key is `KEY`.
    pub caller: String,
    pub habits: Habits,
    /// Name and scope.
    pub custom_roles: BTreeMap<String, String>,
    pub users: BTreeMap<String, Holder>,
    pub teams: BTreeMap<String, Holder>,
    pub destinations: BTreeMap<String, Destination>,
    pub keys: BTreeMap<String, Key>,
    /// Address and creator.
    pub webhooks: BTreeMap<String, String>,
    /// Name and creator.
    pub proxy_agents: BTreeMap<String, String>,
    /// Client ids and secrets that the lake's catalog accepts.
    pub lake_pairs: BTreeMap<String, String>,
    /// The users whom the identity provider shows gone: their status there, and for how many days.
    pub left: BTreeMap<String, (String, i64)>,
    /// Rows of the `log` table.
    pub log: Vec<Event>,
    /// Rows of the `audit_trail` table.
    pub audit: Vec<Event>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Event {
    pub days: i64,
    /// The user who did it.
    pub by: String,
    /// The log's name for it or, in the audit trail, `ACTION RESOURCE_TYPE`.
    pub event: String,
    /// `destination/connection` or, in the audit trail, the resource's id.
    pub on: String,
    /// In the audit trail, the `old` and `new` values.
    pub data: Map<String, Value>,
}

/// A user or a team.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Holder {
    /// A user's full name, or a team's description.
    pub name: String,
    /// Of a user's address, if it is not the story's.
    pub domain: Option<String>,
    /// The account role.
    pub role: Option<String>,
    /// Roles by `destination` or `destination/connection`.
    pub on: BTreeMap<String, String>,
    pub members: Vec<String>,
    pub managers: Vec<String>,
    /// Days since the last login.
    pub login: Option<i64>,
    pub added: Option<i64>,
    pub is: Vec<Mark>,
}

/// What sets a user apart.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Invited,
    Suspended,
    /// A service account.
    Service,
    /// Has a personal API key.
    Key,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Destination {
    /// `None` for a group that has no destination yet.
    pub service: Option<String>,
    pub config: Map<String, Value>,
    pub connections: BTreeMap<String, Connection>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Connection {
    /// The connection's name, unless given.
    pub service: Option<String>,
    /// Its creator: a user, or a literal id that starts with `_`.
    pub by: Option<String>,
    pub added: Option<i64>,
    /// Days since it was paused.
    pub paused: Option<i64>,
    /// Days since it broke.
    pub broken: Option<i64>,
    /// It lives on only in the usage and the log.
    pub deleted: Option<i64>,
    /// Paid rows in a usual month.
    pub mar: u64,
    /// A table that was switched on later, and how many days ago. It has thrice the others' rows.
    pub surge: Option<(String, i64)>,
    /// For a Platform Connector.
    pub account_level: bool,
    pub tables: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Key {
    /// `RESOURCE LEVEL`, with a destination to limit it to.
    pub rules: Vec<String>,
    pub added: i64,
    /// Days since its last use.
    pub used: Option<i64>,
    pub expires_in: Option<i64>,
}

impl Story {
    pub fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map_err(|error| error.to_string())
    }

    pub fn email(&self, user: &str) -> String {
        let own_domain = self.users.get(user).and_then(|user| user.domain.as_ref());
        format!("{user}@{}", own_domain.unwrap_or(&self.domain))
    }

    /// Every connection, deleted ones too, after its destination's name and its own.
    pub fn connections(&self) -> Vec<(&str, &str, &Connection)> {
        let mut connections = Vec::new();
        for (group, destination) in &self.destinations {
            for (name, connection) in &destination.connections {
                connections.push((group.as_str(), name.as_str(), connection));
            }
        }
        connections
    }
}

impl Connection {
    /// Days since it was added.
    pub fn age(&self) -> i64 {
        self.added.unwrap_or(450)
    }
}
