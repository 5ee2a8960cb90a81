//! The one request that makes each change, and the reads that show whether it did.

use std::fmt;

use reqwest::Method;
use serde_json::{Value, json};

use super::{Part, parts::holder_path, wire};
use crate::{
    account::{Holder, PLATFORM_SERVICE, Role, Roles, Scope},
    plan::{Change, Expiry, Ids, Premise},
    store::credentials::Credentials,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub(super) method: Method,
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
    pub(super) fn read(bytes: &[u8]) -> Self {
        let reply: Value = serde_json::from_slice(bytes).unwrap_or_default();
        let field = |name| reply["data"][name].as_str().filter(|text| !text.is_empty());
        Self {
            secret: field("secret")
                .map(|secret| Credentials::new(field("key").unwrap_or_default(), secret)),
        }
    }
}

fn request(method: Method, path: &[&str], body: impl Into<Option<Value>>) -> Request {
    Request {
        method,
        path: path.iter().map(ToString::to_string).collect(),
        body: body.into(),
    }
}

fn period(expiry: Expiry) -> &'static str {
    match expiry {
        Expiry::OneWeek => "ONE_WEEK",
        Expiry::OneMonth => "ONE_MONTH",
        Expiry::ThreeMonths => "THREE_MONTHS",
        Expiry::SixMonths => "SIX_MONTHS",
        Expiry::Never => "INFINITE",
    }
}

fn set_role(holder: &Holder, scope: &Scope, had_one: bool, role: Option<Role>) -> Request {
    let [kind, id] = holder_path(holder);
    // A membership is an item of a list, which belongs to the team when the scope is a team.
    let (list, item, id_field) = match (scope, &role) {
        (Scope::Account, Some(role)) => {
            return request(Method::PATCH, &[kind, id], json!({"role": role}));
        }
        (Scope::Account, None) => return request(Method::DELETE, &[kind, id, "role"], None),
        (Scope::Team(team), _) => (["teams", team.as_str(), kind], id, "user_id"),
        (Scope::Destination(destination), _) => ([kind, id, "groups"], destination.as_str(), "id"),
        (Scope::Connection(connection), _) => {
            ([kind, id, "connections"], connection.as_str(), "id")
        }
    };
    let one = [list.as_slice(), &[item]].concat();
    match role {
        None => request(Method::DELETE, &one, None),
        Some(role) if had_one => request(Method::PATCH, &one, json!({"role": role})),
        Some(role) => request(Method::POST, &list, json!({id_field: item, "role": role})),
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
            } => set_role(
                holder,
                scope,
                from.is_some(),
                to.as_ref().map(|role| roles.writable(role)),
            ),
            Change::CreateTeam {
                name, description, ..
            } => request(
                Method::POST,
                &["teams"],
                json!({"name": name, "description": description}),
            ),
            Change::DeleteTeam { team, .. } => {
                request(Method::DELETE, &["teams", team.as_str()], None)
            }
            Change::InviteUser {
                email,
                given_name,
                family_name,
                ..
            } => request(
                Method::POST,
                &["users"],
                json!({"email": email, "given_name": given_name, "family_name": family_name}),
            ),
            Change::DeleteUser { user, .. } => {
                request(Method::DELETE, &["users", user.as_str()], None)
            }
            Change::CreateKey {
                name,
                rules,
                expiry,
                ..
            } => request(
                Method::POST,
                &["system-keys"],
                json!({"name": name, "expiration_period": period(*expiry), "permissions": wire::permissions(rules)}),
            ),
            Change::SetKeyRules { key, to, .. } => request(
                Method::PATCH,
                &["system-keys", key.as_str()],
                json!({"permissions": wire::permissions(to)}),
            ),
            Change::RotateKey { key, expiry, .. } => request(
                Method::POST,
                &["system-keys", key.as_str(), "rotate"],
                json!({"expiration_period": period(*expiry)}),
            ),
            Change::DeleteKey { key, .. } => {
                request(Method::DELETE, &["system-keys", key.as_str()], None)
            }
            Change::SetPaused { connection, paused } => request(
                Method::PATCH,
                &["connections", connection.as_str()],
                json!({"paused": paused}),
            ),
            Change::SetTable {
                connection,
                schema,
                table,
                enabled,
            } => request(
                Method::PATCH,
                &[
                    "connections",
                    connection.as_str(),
                    "schemas",
                    schema,
                    "tables",
                    table,
                ],
                json!({"enabled": enabled}),
            ),
            Change::CreatePlatformConnector {
                destination,
                schema,
                ..
            } => {
                let config = json!({"schema": schema, "is_account_level_connector": true});
                let body = json!({"group_id": destination, "service": PLATFORM_SERVICE, "paused": false, "destination_schema_names": "FIVETRAN_NAMING", "config": config});
                request(Method::POST, &["connections"], body)
            }
            Change::DeletePlatformConnector { connection, .. } => {
                request(Method::DELETE, &["connections", connection.as_str()], None)
            }
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} /v1/{}", self.method, self.path.join("/"))?;
        self.body.iter().try_for_each(|body| write!(f, " {body}"))
    }
}

impl Part {
    /// Everything that a user or team holds in its own name, memberships aside.
    pub fn holdings(holder: &Holder) -> Vec<Self> {
        vec![
            Self::account_role(holder),
            Self::DestinationGrants(holder.clone()),
            Self::ConnectionGrants(holder.clone()),
        ]
    }

    fn account_role(holder: &Holder) -> Self {
        match holder {
            Holder::User(id) => Self::User(id.clone()),
            Holder::Team(id) => Self::Team(id.clone()),
        }
    }

    /// The part that shows whether a change has been made. Lists are used where they can be, because a plain
    /// `NotFound` for one membership could as well be a route that is not served.
    pub fn showing(change: &Change) -> Self {
        match change {
            Change::Role { holder, scope, .. } => match scope {
                Scope::Account => Self::account_role(holder),
                Scope::Team(team) => Self::Members(team.clone()),
                Scope::Destination(_) => Self::DestinationGrants(holder.clone()),
                Scope::Connection(_) => Self::ConnectionGrants(holder.clone()),
            },
            Change::CreateTeam { .. } | Change::DeleteTeam { .. } => Self::Teams,
            Change::InviteUser { .. } | Change::DeleteUser { .. } => Self::Users,
            Change::CreateKey { .. } | Change::DeleteKey { .. } => Self::Keys,
            Change::SetKeyRules { key, .. } | Change::RotateKey { key, .. } => {
                Self::Key(key.clone())
            }
            Change::SetPaused { connection, .. } => Self::Connection(connection.clone()),
            Change::SetTable { connection, .. } => Self::Schema(connection.clone()),
            Change::CreatePlatformConnector { .. } | Change::DeletePlatformConnector { .. } => {
                Self::Connections
            }
        }
    }

    /// The parts that a change itself rests on.
    pub fn under(change: &Change) -> Vec<Self> {
        match change {
            // The journal keeps what a deleted user held.
            Change::DeleteUser { user, .. } => Self::holdings(&Holder::User(user.clone())),
            Change::DeleteTeam { team, .. } => [
                Self::holdings(&Holder::Team(team.clone())),
                vec![Self::Members(team.clone())],
            ]
            .concat(),
            _ => vec![Self::showing(change)],
        }
    }

    pub fn behind(premise: &Premise, ids: &Ids) -> Vec<Self> {
        match premise {
            Premise::StillAway { user, .. } => vec![Self::User(user.clone())],
            Premise::TeamHolds { team, .. } => Self::holdings(&Holder::Team(ids.team(team))),
            Premise::TeamMembers { team, .. } => vec![Self::Members(ids.team(team))],
            Premise::StillHolds { holder, scope, .. } => vec![Self::showing(&Change::Role {
                holder: holder.clone(),
                scope: scope.clone(),
                from: None,
                to: None,
            })],
        }
    }
}
