//! The one request that makes each change, and what matters of its reply.

use std::fmt;

use reqwest::Method;
use serde_json::{Value, json};

use super::wire;
use crate::account::{DestinationId, Holder, PLATFORM_SERVICE, Role, Roles, Rule, Scope};
use crate::plan::{Change, Expiry};
use crate::secret::Credentials;

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub(super) method: Method,
    /// The segments after `/v1`, not yet escaped.
    pub(super) path: Vec<String>,
    pub(super) body: Option<Value>,
}

/// What matters of a write's reply. It may have no body at all.
#[derive(Debug, Default)]
pub struct Receipt {
    /// A new or rotated key's credentials.
    pub secret: Option<Credentials>,
}

impl Receipt {
    pub(super) fn read(reply: &Value) -> Self {
        let field = |name| reply["data"][name].as_str().filter(|text| !text.is_empty());
        let key = field("key").unwrap_or_default();
        Self {
            secret: field("secret").map(|secret| Credentials::new(key, secret)),
        }
    }
}

impl Request {
    pub fn of(change: &Change, roles: &Roles) -> Self {
        match change {
            Change::Role {
                holder,
                scope,
                from,
                to,
            } => {
                let to = to.as_ref().map(|role| roles.writable(role));
                set_role(holder, scope, from.as_ref(), to.as_ref())
            }
            Change::CreateTeam {
                name, description, ..
            } => post(
                &["teams"],
                json!({"name": name, "description": description}),
            ),
            Change::EditTeam { team, to, .. } => patch(
                &["teams", team.as_str()],
                json!({"name": to.name, "description": to.description}),
            ),
            Change::DeleteTeam { team, .. } => delete(&["teams", team.as_str()]),
            Change::InviteUser {
                email,
                given_name,
                family_name,
                ..
            } => invite_user(email, given_name, family_name),
            Change::DeleteUser { user, .. } => delete(&["users", user.as_str()]),
            Change::CreateKey {
                name,
                rules,
                expiry,
                ..
            } => create_key(name, rules, *expiry),
            Change::SetKeyRules { key, to, .. } => {
                let body = json!({"permissions": wire::permissions(to)});
                patch(&["system-keys", key.as_str()], body)
            }
            Change::RotateKey { key, expiry, .. } => {
                let body = json!({"expiration_period": expiration_period(*expiry)});
                post(&["system-keys", key.as_str(), "rotate"], body)
            }
            Change::DeleteKey { key, .. } => delete(&["system-keys", key.as_str()]),
            Change::DeleteWebhook { webhook, .. } => delete(&["webhooks", webhook.as_str()]),
            Change::SetPaused { connection, paused } => {
                // Setup tests run by default, have a small quota of their own, and reach into the
                // source.
                let body = json!({"paused": paused, "run_setup_tests": false});
                patch(&["connections", connection.as_str()], body)
            }
            Change::SetTable {
                connection,
                schema,
                table,
                enabled,
            } => {
                let id = connection.as_str();
                let path = ["connections", id, "schemas", schema, "tables", table];
                patch(&path, json!({"enabled": enabled}))
            }
            Change::CreatePlatformConnector {
                destination,
                schema,
                ..
            } => create_platform_connector(destination, schema),
            Change::DeletePlatformConnector { connection, .. } => {
                delete(&["connections", connection.as_str()])
            }
        }
    }

    /// The same creation of a team, with an account role.
    pub fn with_role(mut self, role: &Role) -> Self {
        if let Some(body) = &mut self.body {
            body["role"] = json!(role);
        }
        self
    }

    fn new(method: Method, path: &[&str], body: Option<Value>) -> Self {
        Self {
            method,
            path: path.iter().map(ToString::to_string).collect(),
            body,
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} /v1/{}", self.method, self.path.join("/"))?;
        if let Some(body) = &self.body {
            write!(f, " {body}")?;
        }
        Ok(())
    }
}

fn post(path: &[&str], body: Value) -> Request {
    Request::new(Method::POST, path, Some(body))
}

fn patch(path: &[&str], body: Value) -> Request {
    Request::new(Method::PATCH, path, Some(body))
}

fn delete(path: &[&str]) -> Request {
    Request::new(Method::DELETE, path, None)
}

fn set_role(holder: &Holder, scope: &Scope, from: Option<&Role>, to: Option<&Role>) -> Request {
    let [kind, id] = wire::holder_path(holder);
    // A membership is an item of a list, which belongs to the team when the scope is a team.
    let (list_path, item_id, id_field) = match scope {
        Scope::Account => return set_account_role(holder, to),
        Scope::Team(team) => (["teams", team.as_str(), kind], id, "user_id"),
        Scope::Destination(destination) => ([kind, id, "groups"], destination.as_str(), "id"),
        Scope::Connection(connection) => ([kind, id, "connections"], connection.as_str(), "id"),
    };
    let item_path = [list_path.as_slice(), &[item_id]].concat();
    match to {
        None => delete(&item_path),
        Some(role) if from.is_some() => patch(&item_path, json!({"role": role})),
        Some(role) => post(&list_path, json!({id_field: item_id, "role": role})),
    }
}

fn set_account_role(holder: &Holder, role: Option<&Role>) -> Request {
    let [kind, id] = wire::holder_path(holder);
    match role {
        Some(role) => patch(&[kind, id], json!({"role": role})),
        None => delete(&[kind, id, "role"]),
    }
}

fn invite_user(email: &str, given_name: &str, family_name: &str) -> Request {
    let body = json!({
        "email": email,
        "given_name": given_name,
        "family_name": family_name,
    });
    post(&["users"], body)
}

fn create_key(name: &str, rules: &[Rule], expiry: Expiry) -> Request {
    let body = json!({
        "name": name,
        "expiration_period": expiration_period(expiry),
        "permissions": wire::permissions(rules),
    });
    post(&["system-keys"], body)
}

fn create_platform_connector(destination: &DestinationId, schema: &str) -> Request {
    let body = json!({
        "group_id": destination,
        "service": PLATFORM_SERVICE,
        "paused": false,
        "destination_schema_names": "FIVETRAN_NAMING",
        "config": {"schema": schema, "is_account_level_connector": true},
    });
    post(&["connections"], body)
}

fn expiration_period(expiry: Expiry) -> &'static str {
    match expiry {
        Expiry::OneWeek => "ONE_WEEK",
        Expiry::OneMonth => "ONE_MONTH",
        Expiry::ThreeMonths => "THREE_MONTHS",
        Expiry::SixMonths => "SIX_MONTHS",
        Expiry::Never => "INFINITE",
    }
}
