//! Builds a world from a story. Ids are the story's short names behind `u_`, `t_`, `g_`, `c_` and
//! `k_`.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

use super::World;
use super::story::{Connection, Destination, Holder, KEY, Key, Mark, SECRET, Story};
use crate::asset;

/// Name, scope and, for a deprecated name, its replacement.
const STANDARD_ROLES: &str = include_str!("../../assets/demo/roles.toml");

/// Fivetran writes times with 0, 3 or 6 fractional digits.
#[derive(Clone, Copy)]
enum Precision {
    Seconds = 0,
    Millis = 3,
    Micros = 6,
}

impl World {
    pub fn from_story(text: &str, now: Timestamp) -> Result<Self, String> {
        let story = Story::parse(text)?;
        let mut world = Self {
            id: story.id.clone(),
            name: story.name.clone(),
            told_at: now,
            habits: story.habits.clone(),
            lake_pairs: story.lake_pairs.clone(),
            ..Self::default()
        };
        let caller = format!("u_{}", story.caller);
        world.logins.insert(format!("{KEY}:{SECRET}"), caller);

        world.add_roles(&story);
        for (name, user) in &story.users {
            world.add_user(name, &story.email(name), user);
        }
        for (name, team) in &story.teams {
            world.add_team(name, team);
        }
        for (name, destination) in &story.destinations {
            world.add_destination(name, destination);
        }
        for (name, key) in &story.keys {
            world.add_key(name, key);
        }
        for (url, creator) in &story.webhooks {
            world.add_webhook(url, creator);
        }
        for (name, creator) in &story.proxy_agents {
            let agent = json!({
                "id": format!("proxy_{name}"),
                "display_name": name,
                "created_by": format!("u_{creator}"),
            });
            world.push("proxy", agent);
        }
        Ok(world)
    }

    fn days_ago(&self, days: i64, precision: Precision) -> String {
        let age = SignedDuration::from_hours(24 * days) + SignedDuration::from_mins(20);
        let digits = precision as usize;
        format!("{:.digits$}", self.told_at - age)
    }

    fn add_roles(&mut self, story: &Story) {
        let standard: Vec<Vec<String>> = asset::table(STANDARD_ROLES, "roles");
        for row in standard {
            let replacement = row.get(2);
            let record = json!({
                "name": row.first(),
                "scope": [row.get(1)],
                "is_custom": false,
                "is_deprecated": replacement.is_some(),
                "replacement_role_name": replacement,
            });
            self.push("roles", record);
        }
        for (name, scope) in &story.custom_roles {
            let record = json!({
                "name": name,
                "scope": [scope],
                "is_custom": true,
                "is_deprecated": false,
                "replacement_role_name": null,
            });
            self.push("roles", record);
        }
    }

    fn add_user(&mut self, name: &str, email: &str, user: &Holder) {
        let id = format!("u_{name}");
        let is = |mark| user.is.contains(&mark);
        let (given_name, family_name) = user.name.split_once(' ').unwrap_or((&user.name, ""));
        let record = json!({
            "id": id,
            "email": email,
            "given_name": given_name,
            "family_name": family_name,
            "picture": null,
            "role": user.role,
            "verified": !is(Mark::Invited),
            "invited": is(Mark::Invited),
            "active": !is(Mark::Suspended),
            "user_type": if is(Mark::Service) { "SERVICE_ACCOUNT" } else { "REGULAR_USER" },
            "logged_in_at": user.login.map(|days| self.days_ago(days, Precision::Millis)),
            "created_at": self.days_ago(user.added.unwrap_or(500), Precision::Micros),
        });
        self.push("users", record);
        self.add_grants(&format!("users/{id}"), user);
        if is(Mark::Key) {
            let login = format!("key_{name}:secret_of_{name}");
            self.logins.insert(login, id);
        }
    }

    fn add_team(&mut self, name: &str, team: &Holder) {
        let id = format!("t_{name}");
        let record = json!({
            "id": id,
            "name": name,
            "description": team.name,
            "role": team.role.as_deref().unwrap_or_default(),
        });
        self.push("teams", record);
        self.add_grants(&format!("teams/{id}"), team);
        for manager in &team.managers {
            self.add_member(&id, manager, "Team Manager");
        }
        for member in &team.members {
            self.add_member(&id, member, "Team Member");
        }
    }

    fn add_member(&mut self, team_id: &str, user: &str, role: &str) {
        let record = json!({
            "user_id": format!("u_{user}"),
            "role": role,
            "created_at": self.days_ago(300, Precision::Seconds),
        });
        self.push(&format!("teams/{team_id}/users"), record);
    }

    fn add_grants(&mut self, route: &str, holder: &Holder) {
        for (place, role) in &holder.on {
            let (list, id) = if place.contains('/') {
                ("connections", format!("c_{}", place.replace('/', "_")))
            } else {
                ("groups", format!("g_{place}"))
            };
            let record = json!({
                "id": id,
                "role": role,
                "created_at": self.days_ago(200, Precision::Micros),
            });
            self.push(&format!("{route}/{list}"), record);
        }
    }

    fn add_destination(&mut self, name: &str, destination: &Destination) {
        let id = format!("g_{name}");
        let group = json!({
            "id": id,
            "name": name,
            "created_at": self.days_ago(600, Precision::Micros),
        });
        self.push("groups", group);
        if let Some(service) = &destination.service {
            let mut config = destination.config.clone();
            config.insert("password".into(), "******".into());
            let record = json!({
                "id": id,
                "group_id": id,
                "service": service,
                "setup_status": "connected",
                "config": config,
            });
            self.push("destinations", record);
        }
        for (schema, connection) in &destination.connections {
            if connection.deleted.is_none() {
                self.add_connection(name, schema, connection);
            }
        }
    }

    fn add_connection(&mut self, destination: &str, schema: &str, connection: &Connection) {
        let id = format!("c_{destination}_{schema}");
        let service = connection.service.as_deref().unwrap_or(schema);
        let config = if service == "fivetran_log" {
            json!({"is_account_level_connector": connection.account_level})
        } else {
            json!({})
        };
        let setup_state = connection.broken.map_or("connected", |_| "broken");
        let last_sync = connection.paused.or(connection.broken).unwrap_or(0);
        let record = json!({
            "id": id,
            "group_id": format!("g_{destination}"),
            "service": service,
            "schema": schema,
            "connected_by": connection.by.as_deref().map(creator_id),
            "config": config,
            "paused": connection.paused.is_some(),
            "status": {"setup_state": setup_state, "sync_state": "scheduled"},
            "created_at": self.days_ago(connection.age(), Precision::Micros),
            "succeeded_at": self.days_ago(last_sync, Precision::Millis),
            "failed_at": null,
        });
        self.push("connections", record);
        if !connection.tables.is_empty() {
            let config = schema_config(schema, &connection.tables);
            self.schemas.insert(id, config);
        }
    }

    fn add_key(&mut self, name: &str, key: &Key) {
        let days_ago = |days| self.days_ago(days, Precision::Seconds);
        let permissions: Vec<_> = key.rules.iter().map(|rule| permission(rule)).collect();
        let record = json!({
            "id": format!("k_{name}"),
            "name": name,
            "key": format!("key_{name}"),
            "secret": format!("secret_of_{name}"),
            "permissions": permissions,
            "created_at": days_ago(key.added),
            "updated_at": days_ago(key.added),
            "last_used_at": key.used.map(days_ago),
            "expired_at": key.expires_in.map(|days| days_ago(-days)),
        });
        self.push("system-keys", record);
    }

    fn add_webhook(&mut self, url: &str, creator: &str) {
        let record = json!({
            "id": self.new_id("hook"),
            "type": "account",
            "url": url,
            "events": ["sync_end"],
            "active": true,
            "secret": "******",
            "created_by": format!("u_{creator}"),
        });
        self.push("webhooks", record);
    }
}

fn creator_id(name: &str) -> String {
    if name.starts_with('_') {
        name.to_owned()
    } else {
        format!("u_{name}")
    }
}

fn schema_config(schema: &str, table_names: &[String]) -> Value {
    let mut tables = Map::new();
    for name in table_names {
        let table = json!({
            "name_in_destination": name,
            "enabled": true,
            "enabled_patch_settings": {"allowed": true},
        });
        tables.insert(name.clone(), table);
    }
    json!({
        "schema_change_handling": "BLOCK_ALL",
        "schemas": {
            schema: {"name_in_destination": schema, "enabled": true, "tables": tables},
        },
    })
}

/// One of a story's rules for a key, as Fivetran lists it.
fn permission(rule: &str) -> Value {
    let mut words = rule.split(' ');
    let resource = words.next();
    let level = words.next();
    let destination = words.next();
    let field = match resource {
        Some("DESTINATION") => "ids",
        _ => "group_ids",
    };
    json!({
        "resource_type": resource,
        "access_level": level,
        "resource_filter": destination.map(|name| json!({field: [format!("g_{name}")]})),
    })
}
