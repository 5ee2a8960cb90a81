//! The sandbox's answers to GET.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::auth::Caller;
use super::reply::Reply;
use super::world::text;
use super::{Seen, World};

/// What the list of system keys leaves out.
const UNLISTED_KEY_FIELDS: [&str; 3] = ["secret", "permissions", "last_used_at"];

impl World {
    pub(super) fn get(
        &self,
        caller: &Caller,
        path: &[&str],
        request: &Seen,
    ) -> Result<Reply, Reply> {
        let mut data = match *path {
            ["account", "info"] => self.account_info(caller),
            ["users"] => self.page(request, &self.listed_users(), |user| self.shown_user(user)),
            ["users", "api-keys"] => return Err(Reply::no_such_route()),
            ["users", id] => self.shown_user(self.require("users", id)?),
            ["system-keys"] => {
                let keys = self.list("system-keys");
                self.page(request, keys, |key| without(key, &UNLISTED_KEY_FIELDS))
            }
            ["system-keys", id] => without(self.require("system-keys", id)?, &["secret"]),
            [
                kind @ ("teams"
                | "groups"
                | "destinations"
                | "connections"
                | "roles"
                | "webhooks"
                | "external-logging"
                | "proxy"
                | "hybrid-deployment-agents"
                | "private-links"
                | "transformation-projects"),
            ] => self.page(request, self.list(kind), |item| without(item, &["config"])),
            ["external-logging", "account"] => self.account_log_service()?,
            [
                kind @ ("teams" | "groups" | "destinations" | "connections"),
                id,
            ] => self.require(kind, id)?.clone(),
            ["groups", id, "users"] => {
                self.require("groups", id)?;
                self.page(request, &self.group_users(id), Value::clone)
            }
            ["connections", id, "schemas"] => self.schema_config(id)?,
            [kind @ ("users" | "teams"), id, "groups" | "connections"]
            | [kind @ "teams", id, "users"] => {
                self.require(kind, id)?;
                self.page(request, self.list(&path.join("/")), Value::clone)
            }
            _ => return Err(Reply::no_such_route()),
        };
        if let (Caller::Key(_), Some(Value::Array(items))) = (caller, data.get_mut("items")) {
            let is_hidden = |id: &Value| {
                self.habits
                    .hidden_from_keys
                    .iter()
                    .any(|hidden| id == hidden)
            };
            items.retain(|item| !is_hidden(&item["id"]) && !is_hidden(&item["group_id"]));
        }
        Ok(Reply::success(200, data))
    }

    /// The page of a list that a request asks for, with each item as `show` gives it.
    fn page(&self, request: &Seen, items: &[Value], show: impl Fn(&Value) -> Value) -> Value {
        let number = |name: &str| -> Option<usize> {
            let text = request.query.get(name)?;
            text.trim_start_matches("skip_").parse().ok()
        };
        let start = number("cursor").unwrap_or(0);
        let size = number("limit").unwrap_or(100).min(self.habits.page_size);
        let end = start + size;
        let shown: Vec<_> = items.iter().skip(start).take(size).map(show).collect();
        let next_cursor = (end < items.len()).then(|| format!("skip_{end}"));
        json!({"items": shown, "next_cursor": next_cursor})
    }

    fn account_info(&self, caller: &Caller) -> Value {
        let mut info = json!({"account_id": self.id, "account_name": self.name});
        match caller {
            Caller::User(id) => info["user_id"] = json!(id),
            Caller::Key(key) => info["system_key_id"] = key["id"].clone(),
        }
        info
    }

    fn account_log_service(&self) -> Result<Value, Reply> {
        let service = self.list("account-logging").first().cloned();
        service.ok_or_else(|| Reply::refusal(404, "NotFound", "No log service"))
    }

    fn schema_config(&self, connection: &str) -> Result<Value, Reply> {
        self.require("connections", connection)?;
        let missing =
            || Reply::refusal(404, "NotFound_SchemaConfig", "No schema has been captured");
        self.schemas.get(connection).cloned().ok_or_else(missing)
    }

    fn listed_users(&self) -> Vec<Value> {
        let is_listed = |user: &&Value| {
            !self
                .habits
                .unlisted_users
                .iter()
                .any(|id| user["id"] == **id)
        };
        self.list("users")
            .iter()
            .filter(is_listed)
            .cloned()
            .collect()
    }

    fn shown_user(&self, user: &Value) -> Value {
        if !self.habits.tells_key_holders {
            return without(user, &["user_type"]);
        }
        let has_api_key = self.logins.values().any(|id| user["id"] == **id);
        let mut shown = user.clone();
        shown["has_api_key"] = has_api_key.into();
        shown
    }

    /// For each user id, the grant on a group that one of their teams has.
    fn roles_through_teams(&self, group: &str) -> HashMap<&str, &Value> {
        let mut roles = HashMap::new();
        if !self.habits.lists_team_members {
            return roles;
        }
        for team in self.list("teams").iter().map(|team| text(team, "id")) {
            if let Some(grant) = self.find(&format!("teams/{team}/groups"), group) {
                let members = self.list(&format!("teams/{team}/users"));
                roles.extend(
                    members
                        .iter()
                        .map(|member| (text(member, "user_id"), grant)),
                );
            }
        }
        roles
    }

    /// Direct members with their role, and account-level users with an empty one.
    fn group_users(&self, group: &str) -> Vec<Value> {
        let through_teams = self.roles_through_teams(group);
        let mut listed = Vec::new();
        for user in self.list("users") {
            let grants = format!("users/{}/groups", text(user, "id"));
            let role = match self
                .find(&grants, group)
                .or(through_teams.get(text(user, "id")).copied())
            {
                Some(grant) => grant["role"].clone(),
                None if text(user, "role").is_empty() => continue,
                None => json!(""),
            };
            let mut shown = self.shown_user(user);
            shown["role"] = role;
            listed.push(shown);
        }
        listed
    }
}

fn without(item: &Value, hidden: &[&str]) -> Value {
    let mut fields = item.as_object().cloned().unwrap_or_default();
    fields.retain(|name, _| !hidden.contains(&name.as_str()));
    Value::Object(fields)
}
