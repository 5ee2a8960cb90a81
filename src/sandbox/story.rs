//! Builds a world from a story: a TOML file such as `assets/demo/account.toml`, with dates in days before now.
//! Ids are the story's short names behind `u_`, `t_`, `g_`, `c_` and `k_`.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Habits, KEY, SECRET, World};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Story {
    id: String,
    name: String,
    pub domain: String,
    pub caller: String,
    habits: Habits,
    /// Name and scope.
    custom_roles: BTreeMap<String, String>,
    pub users: BTreeMap<String, Holder>,
    teams: BTreeMap<String, Holder>,
    pub destinations: BTreeMap<String, Destination>,
    keys: BTreeMap<String, Key>,
    /// Address and creator.
    webhooks: BTreeMap<String, String>,
    /// Client ids and secrets that the lake's catalog accepts.
    lake_pairs: BTreeMap<String, String>,
    pub log: Vec<Deed>,
    pub audit: Vec<Deed>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Deed {
    pub days: i64,
    pub by: String,
    pub event: String,
    pub on: String,
    pub data: Map<String, Value>,
}

/// A user or a team.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Holder {
    name: String,
    pub domain: Option<String>,
    role: Option<String>,
    /// Roles by `destination` or `destination/connection`.
    on: BTreeMap<String, String>,
    members: Vec<String>,
    managers: Vec<String>,
    login: Option<i64>,
    added: Option<i64>,
    is: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Destination {
    service: Option<String>,
    config: Map<String, Value>,
    pub connections: BTreeMap<String, Connection>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Connection {
    service: Option<String>,
    pub by: Option<String>,
    pub added: Option<i64>,
    /// Days since it was paused.
    pub paused: Option<i64>,
    /// It lives on only in the usage and the log.
    pub deleted: Option<i64>,
    /// Paid rows in a usual month.
    pub mar: u64,
    /// Since when it has synced four times as much.
    pub surge: Option<i64>,
    account_level: bool,
    pub tables: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Key {
    /// `RESOURCE LEVEL`, with a destination to limit it to.
    rules: Vec<String>,
    added: i64,
    used: Option<i64>,
    expires_in: Option<i64>,
}

impl World {
    pub fn from_story(story: &str, now: Timestamp) -> Result<Self, String> {
        let story: Story = toml::from_str(story).map_err(|error| error.to_string())?;
        let mut world = Self {
            id: story.id,
            name: story.name,
            told_at: now,
            habits: story.habits,
            lake_pairs: story.lake_pairs,
            ..Self::default()
        };
        world
            .logins
            .insert(format!("{KEY}:{SECRET}"), format!("u_{}", story.caller));

        let standard: Vec<Vec<String>> =
            crate::asset::table(include_str!("../../assets/demo/roles.toml"), "roles");
        let custom = story
            .custom_roles
            .into_iter()
            .map(|(name, scope)| (vec![name, scope], true));
        for (role, is_custom) in standard.into_iter().map(|role| (role, false)).chain(custom) {
            let (name, scope, replacement) = (role.first(), role.get(1), role.get(2));
            world.push("roles", json!({"name": name, "scope": [scope], "is_custom": is_custom, "is_deprecated": replacement.is_some(), "replacement_role_name": replacement}));
        }
        for (short, user) in &story.users {
            world.add_user(short, user, &story.domain);
        }
        for (short, team) in &story.teams {
            let id = format!("t_{short}");
            world.push("teams", json!({"id": id, "name": short, "description": team.name, "role": team.role.as_deref().unwrap_or_default()}));
            world.add_grants(&format!("teams/{id}"), team);
            for (member, role) in team
                .managers
                .iter()
                .map(|user| (user, "Team Manager"))
                .chain(team.members.iter().map(|user| (user, "Team Member")))
            {
                world.push(
                    &format!("teams/{id}/users"),
                    json!({"user_id": format!("u_{member}"), "role": role, "created_at": world.ago(300, 0)}),
                );
            }
        }
        story
            .destinations
            .iter()
            .for_each(|(name, destination)| world.add_destination(name, destination));
        story
            .keys
            .iter()
            .for_each(|(name, key)| world.add_key(name, key));
        for (url, creator) in story.webhooks {
            let id = world.new_id("hook");
            world.push("webhooks", json!({"id": id, "type": "account", "url": url, "events": ["sync_end"], "active": true, "secret": "******", "created_by": format!("u_{creator}")}));
        }
        Ok(world)
    }

    /// Fivetran writes times with 0, 3 or 6 fractional digits.
    fn ago(&self, days: i64, digits: usize) -> String {
        format!(
            "{:.digits$}",
            self.told_at - SignedDuration::from_hours(24 * days) - SignedDuration::from_mins(20)
        )
    }

    fn add_user(&mut self, short: &str, user: &Holder, domain: &str) {
        let is = |mark: &str| user.is.iter().any(|found| found == mark);
        let (given, family) = user.name.split_once(' ').unwrap_or((&user.name, ""));
        let id = format!("u_{short}");
        let record = json!({
            "id": id, "email": format!("{short}@{}", user.domain.as_deref().unwrap_or(domain)),
            "given_name": given, "family_name": family, "picture": null, "role": user.role,
            "verified": !is("invited"), "invited": is("invited"), "active": !is("suspended"),
            "user_type": if is("service") { "SERVICE_ACCOUNT" } else { "REGULAR_USER" },
            "logged_in_at": user.login.map(|days| self.ago(days, 3)), "created_at": self.ago(user.added.unwrap_or(500), 6),
        });
        self.push("users", record);
        self.logins
            .extend(is("key").then(|| (format!("key_{short}:secret_of_{short}"), id.clone())));
        self.add_grants(&format!("users/{id}"), user);
    }

    fn add_grants(&mut self, route: &str, holder: &Holder) {
        for (place, role) in &holder.on {
            let (list, id) = if place.contains('/') {
                ("connections", format!("c_{}", place.replace('/', "_")))
            } else {
                ("groups", format!("g_{place}"))
            };
            self.push(
                &format!("{route}/{list}"),
                json!({"id": id, "role": role, "created_at": self.ago(200, 6)}),
            );
        }
    }

    fn add_destination(&mut self, name: &str, destination: &Destination) {
        let group = format!("g_{name}");
        self.push(
            "groups",
            json!({"id": group, "name": name, "created_at": self.ago(600, 6)}),
        );
        if let Some(service) = &destination.service {
            let mut config = destination.config.clone();
            config.insert("password".into(), "******".into());
            self.push("destinations", json!({"id": group, "group_id": group, "service": service, "setup_status": "connected", "config": config}));
        }
        for (schema, connection) in destination
            .connections
            .iter()
            .filter(|(_, connection)| connection.deleted.is_none())
        {
            let (id, service) = (
                format!("c_{name}_{schema}"),
                connection.service.as_ref().unwrap_or(schema),
            );
            let creator = connection.by.as_ref().map(|user| {
                if user.starts_with('_') {
                    user.clone()
                } else {
                    format!("u_{user}")
                }
            });
            let config = if service == "fivetran_log" {
                json!({"is_account_level_connector": connection.account_level})
            } else {
                json!({})
            };
            let record = json!({
                "id": id, "group_id": group, "service": service, "schema": schema, "connected_by": creator, "config": config,
                "paused": connection.paused.is_some(), "status": {"setup_state": "connected", "sync_state": "scheduled"},
                "created_at": self.ago(connection.added.unwrap_or(450), 6), "succeeded_at": self.ago(connection.paused.unwrap_or(0), 3), "failed_at": null,
            });
            self.push("connections", record);
            let table = |table: &String| {
                (
                    table.clone(),
                    json!({"name_in_destination": table, "enabled": true, "enabled_patch_settings": {"allowed": true}}),
                )
            };
            let tables: Map<_, _> = connection.tables.iter().map(table).collect();
            if !tables.is_empty() {
                self.schemas.insert(id, json!({"schema_change_handling": "BLOCK_ALL", "schemas": {schema: {"name_in_destination": schema, "enabled": true, "tables": tables}}}));
            }
        }
    }

    fn add_key(&mut self, name: &str, key: &Key) {
        let permission = |rule: &String| {
            let words: Vec<_> = rule.split(' ').collect();
            let field = if words.first() == Some(&"DESTINATION") {
                "ids"
            } else {
                "group_ids"
            };
            let filter = words
                .get(2)
                .map(|destination| json!({field: [format!("g_{destination}")]}));
            json!({"resource_type": words.first(), "access_level": words.get(1), "resource_filter": filter})
        };
        let record = json!({
            "id": format!("k_{name}"), "name": name, "key": format!("key_{name}"), "secret": format!("secret_of_{name}"),
            "permissions": key.rules.iter().map(permission).collect::<Vec<_>>(),
            "created_at": self.ago(key.added, 0), "updated_at": self.ago(key.added, 0),
            "last_used_at": key.used.map(|days| self.ago(days, 0)), "expired_at": key.expires_in.map(|days| self.ago(-days, 0)),
        });
        self.push("system-keys", record);
    }
}
