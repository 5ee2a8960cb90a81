//! Who may call what, and the sandbox's answers to GET.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    World,
    world::{Reply, refusal, success, text},
};

pub enum Who {
    User(String),
    Key(Value),
}

fn without(item: &Value, fields: &[&str]) -> Value {
    item.as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| !fields.contains(&name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

impl World {
    pub(super) fn admit(&self, login: &str, writing: bool, path: &[&str]) -> Result<Who, Reply> {
        let is_key =
            |key: &&Value| format!("{}:{}", text(key, "key"), text(key, "secret")) == login;
        let who = self.logins.get(login).cloned().map(Who::User).or_else(|| {
            self.list("system-keys")
                .iter()
                .find(is_key)
                .cloned()
                .map(Who::Key)
        });
        let who =
            who.ok_or_else(|| refusal(401, "AuthFailed", "Invalid authorization credentials"))?;

        let covers = |route: &str| {
            route.split('/').enumerate().all(|(at, part)| {
                path.get(at)
                    .is_some_and(|segment| part == "*" || part == *segment)
            })
        };
        if let Some((_, status)) = self.habits.refuse.iter().find(|(route, _)| covers(route)) {
            return Err(refusal(
                *status,
                if *status == 404 {
                    "NotFound"
                } else {
                    "Refused"
                },
                "This is not available",
            ));
        }
        let resource = match path.first().copied().unwrap_or_default() {
            "account" => "ACCOUNT",
            "users" => "USER",
            "teams" => "TEAM",
            "roles" => "ROLES",
            "webhooks" => "WEBHOOK",
            "connections" => "CONNECTOR",
            "system-keys" => "",
            _ => "DESTINATION",
        };
        let permits = |rule: &Value| {
            rule["resource_type"] == resource
                && (rule["access_level"] == "MANAGE"
                    || (rule["access_level"] == "READ" && !writing))
        };
        let allowed = match &who {
            Who::User(id) => self.is_admin(id) || !(writing || resource.is_empty()),
            Who::Key(key) => key["permissions"]
                .as_array()
                .is_some_and(|rules| rules.iter().any(permits)),
        };
        if allowed {
            Ok(who)
        } else {
            Err(refusal(
                403,
                "Forbidden",
                "You do not have permission for this",
            ))
        }
    }

    fn shown_user(&self, user: &Value) -> Value {
        if !self.habits.tells_key_holders {
            return without(user, &["user_type"]);
        }
        let mut user = user.clone();
        user["has_api_key"] = self.logins.values().any(|id| user["id"] == **id).into();
        user
    }

    /// Direct members with their role, and account-level users with an empty one.
    fn group_users(&self, group: &str) -> Vec<Value> {
        let listed = |user: &Value| {
            let direct = self
                .find(&format!("users/{}/groups", text(user, "id")), group)
                .map(|grant| grant["role"].clone());
            let role = direct.or_else(|| (!text(user, "role").is_empty()).then(|| "".into()))?;
            let mut user = self.shown_user(user);
            user["role"] = role;
            Some(user)
        };
        self.list("users").iter().filter_map(listed).collect()
    }

    pub(super) fn get(
        &self,
        who: &Who,
        path: &[&str],
        query: &HashMap<String, String>,
    ) -> Result<Reply, Reply> {
        let page = |items: &[Value], show: &dyn Fn(&Value) -> Value| {
            let number = |name: &str| {
                query
                    .get(name)
                    .and_then(|text| text.trim_start_matches("skip_").parse::<usize>().ok())
            };
            let (start, size) = (
                number("cursor").unwrap_or(0),
                number("limit").unwrap_or(100).min(self.habits.page_size),
            );
            let next = (start + size < items.len()).then(|| format!("skip_{}", start + size));
            json!({"items": items.iter().skip(start).take(size).map(show).collect::<Vec<_>>(), "next_cursor": next})
        };
        let data = match *path {
            ["account", "info"] => match who {
                Who::User(id) => {
                    json!({"account_id": self.id, "account_name": self.name, "user_id": id})
                }
                Who::Key(key) => {
                    json!({"account_id": self.id, "account_name": self.name, "system_key_id": key["id"]})
                }
            },
            ["users"] => page(self.list("users"), &|user| self.shown_user(user)),
            ["users", "api-keys"] => return Err(refusal(404, "NotFound", "Not found")),
            ["users", id] => self.shown_user(self.need("users", id)?),
            ["system-keys"] => page(self.list("system-keys"), &|key| {
                without(key, &["secret", "permissions", "last_used_at"])
            }),
            ["system-keys", id] => without(self.need("system-keys", id)?, &["secret"]),
            [
                kind @ ("teams" | "groups" | "destinations" | "connections" | "roles" | "webhooks"
                | "external-logging"),
            ] => page(self.list(kind), &|item| without(item, &["config"])),
            ["external-logging", "account"] => self
                .list("account-logging")
                .first()
                .cloned()
                .ok_or_else(|| refusal(404, "NotFound", "No log service"))?,
            [
                kind @ ("teams" | "groups" | "destinations" | "connections"),
                id,
            ] => self.need(kind, id)?.clone(),
            ["groups", id, "users"] => self
                .need("groups", id)
                .map(|_| page(&self.group_users(id), &Value::clone))?,
            ["connections", id, "schemas"] => {
                self.need("connections", id)?;
                self.schemas.get(id).cloned().ok_or_else(|| {
                    refusal(404, "NotFound_SchemaConfig", "No schema has been captured")
                })?
            }
            [kind @ ("users" | "teams"), id, "groups" | "connections"]
            | [kind @ "teams", id, "users"] => self
                .need(kind, id)
                .map(|_| page(self.list(&path.join("/")), &Value::clone))?,
            _ => return Err(refusal(404, "NotFound", "Not found")),
        };
        Ok(success(200, data))
    }
}
