//! One write to Fivetran as a value: what it rests on, what it does to an account, and how it is taken back.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Expiry, Sink};
use crate::{
    account::{
        Account, Connection, ConnectionId, DestinationId, Health, Holder, Key, KeyId, Object,
        PLATFORM_SERVICE, Role, Rule, Scope, Source, Team, TeamId, User, UserId,
    },
    text,
};

/// A change that creates something carries a stand-in id, by which later changes refer to it. See [`Ids`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Change {
    /// Grants, changes or revokes a role. At a team's scope, that is joining or leaving it.
    Role {
        holder: Holder,
        scope: Scope,
        from: Option<Role>,
        to: Option<Role>,
    },
    CreateTeam {
        team: TeamId,
        name: String,
        description: String,
    },
    /// Only an empty team: what it held is taken away by changes of their own, each with its inverse.
    DeleteTeam {
        team: TeamId,
        name: String,
        description: String,
    },
    InviteUser {
        user: UserId,
        email: String,
        given_name: String,
        family_name: String,
    },
    DeleteUser {
        user: UserId,
        email: String,
    },
    CreateKey {
        key: KeyId,
        name: String,
        rules: Vec<Rule>,
        expiry: Expiry,
        sink: Sink,
    },
    SetKeyRules {
        key: KeyId,
        from: Vec<Rule>,
        to: Vec<Rule>,
    },
    RotateKey {
        key: KeyId,
        expiry: Expiry,
        sink: Sink,
    },
    DeleteKey {
        key: KeyId,
        name: String,
    },
    SetPaused {
        connection: ConnectionId,
        paused: bool,
    },
    SetTable {
        connection: ConnectionId,
        schema: String,
        table: String,
        enabled: bool,
    },
    CreatePlatformConnector {
        connection: ConnectionId,
        destination: DestinationId,
        schema: String,
    },
    DeletePlatformConnector {
        connection: ConnectionId,
        destination: DestinationId,
        schema: String,
    },
}

/// How a change stands against an account.
#[derive(Clone, Debug, PartialEq)]
pub enum ChangeStatus {
    /// The account is as the change expects to find it.
    Pending,
    /// The account is as the change would leave it.
    Done,
    /// Neither, for this reason.
    Stale(String),
}

impl Change {
    /// Sets a role to `to`, from whatever it is in `account`.
    pub fn role(account: &Account, holder: Holder, scope: Scope, to: Option<Role>) -> Self {
        Self::Role {
            from: account.role_of(&holder, &scope).cloned(),
            holder,
            scope,
            to,
        }
    }

    /// The stand-in for what this creates.
    pub fn creates(&self) -> Option<Object> {
        match self {
            Self::CreateTeam { .. }
            | Self::InviteUser { .. }
            | Self::CreateKey { .. }
            | Self::CreatePlatformConnector { .. } => Some(self.subject()),
            _ => None,
        }
    }

    /// The thing that is changed.
    pub fn subject(&self) -> Object {
        match self {
            Self::Role { holder, .. } => holder.into(),
            Self::CreateTeam { team, .. } | Self::DeleteTeam { team, .. } => {
                Object::Team(team.clone())
            }
            Self::InviteUser { user, .. } | Self::DeleteUser { user, .. } => {
                Object::User(user.clone())
            }
            Self::CreateKey { key, .. }
            | Self::SetKeyRules { key, .. }
            | Self::RotateKey { key, .. }
            | Self::DeleteKey { key, .. } => Object::Key(key.clone()),
            Self::SetPaused { connection, .. }
            | Self::SetTable { connection, .. }
            | Self::CreatePlatformConnector { connection, .. }
            | Self::DeletePlatformConnector { connection, .. } => {
                Object::Connection(connection.clone())
            }
        }
    }

    /// Every object that the change names.
    pub fn mentions(&self) -> Vec<Object> {
        match self {
            Self::Role { holder, scope, .. } => vec![holder.into(), scope.into()],
            _ => vec![self.subject()],
        }
    }

    /// The id of the thing that this would create, if the account has it already.
    pub fn existing(&self, account: &Account) -> Option<String> {
        match self {
            Self::CreateTeam { name, .. } => {
                account.team_named(name).map(|team| team.id.to_string())
            }
            Self::InviteUser { email, .. } => {
                account.user_by_email(email).map(|user| user.id.to_string())
            }
            Self::CreateKey { name, .. } => account
                .keys
                .values()
                .find(|key| key.name == *name)
                .map(|key| key.id.to_string()),
            Self::CreatePlatformConnector {
                destination,
                schema,
                ..
            } => account
                .connections_in(destination)
                .find(|found| found.name == *schema)
                .map(|found| found.id.to_string()),
            _ => None,
        }
    }

    pub fn status(&self, account: &Account, now: Timestamp) -> ChangeStatus {
        use ChangeStatus::{Done, Pending, Stale};
        let gone = |object: &Object| {
            Stale(format!(
                "{} is no longer in the account",
                account.name_of(object)
            ))
        };
        let done_if = |done| if done { Done } else { Pending };
        if let (Object::Key(_), Some(why)) = (self.subject(), account.missing(Source::Keys)) {
            return Stale(why);
        }
        match self {
            Self::Role {
                holder,
                scope,
                from,
                to,
            } => {
                let held = account.role_of(holder, scope);
                if account.roles.same(held, to.as_ref()) {
                    Done
                } else if let Some(object) = self
                    .mentions()
                    .iter()
                    .find(|object| !account.contains(object))
                {
                    gone(object)
                } else if account.roles.same(held, from.as_ref()) {
                    Pending
                } else {
                    let name = |role: Option<&Role>| {
                        role.map_or("no role", |role| account.roles.name(role))
                            .to_owned()
                    };
                    let (who, place) = (account.holder_name(holder), account.scope_name(scope));
                    Stale(format!(
                        "{who} now has {} on {place}, where the plan saw {}",
                        name(held),
                        name(from.as_ref())
                    ))
                }
            }
            Self::CreateTeam { .. } | Self::InviteUser { .. } | Self::CreateKey { .. } => {
                done_if(self.existing(account).is_some())
            }
            Self::DeleteTeam { team, name, .. } => match account.teams.get(team) {
                None => Done,
                Some(found) if !found.grants.is_empty() => Stale(format!(
                    "team {name} still holds {}",
                    text::count(found.grants.len(), "role")
                )),
                Some(_) => match account
                    .members(team)
                    .map(|(user, _)| &user.email)
                    .collect::<Vec<_>>()
                {
                    members if members.is_empty() => Pending,
                    members => Stale(format!(
                        "team {name} still has members: {}",
                        text::list(members)
                    )),
                },
            },
            // The name is what a person confirms, so it must be the name of what would be deleted.
            Self::DeleteUser { email: name, .. } | Self::DeleteKey { name, .. } => {
                match account.name_of(&self.subject()) {
                    _ if !account.contains(&self.subject()) => Done,
                    actual if actual.eq_ignore_ascii_case(name) => Pending,
                    actual => Stale(format!("that id now belongs to {actual}, not {name}")),
                }
            }
            Self::SetKeyRules { key, from, to } => {
                match account.keys.get(key).map(|key| (&key.name, &key.rules)) {
                    None => gone(&self.subject()),
                    Some((_, Some(rules))) if Rule::same(rules, to) => Done,
                    Some((_, Some(rules))) if Rule::same(rules, from) => Pending,
                    Some((name, _)) => Stale(format!(
                        "the permissions of key {name} are not those that the plan saw"
                    )),
                }
            }
            Self::RotateKey { key, .. } if account.keys.contains_key(key) => Pending,
            Self::RotateKey { .. } => gone(&self.subject()),
            Self::SetPaused { connection, paused } => match account.connections.get(connection) {
                Some(found) => done_if(found.paused == *paused),
                None => gone(&self.subject()),
            },
            Self::SetTable {
                connection,
                schema,
                table,
                enabled,
            } => {
                match account
                    .connections
                    .get(connection)
                    .map(|found| &found.schema)
                {
                    None => gone(&self.subject()),
                    // Schemas are read only just before the write.
                    Some(None) => Pending,
                    Some(Some(read)) => {
                        match read
                            .tables
                            .iter()
                            .find(|found| found.schema == *schema && found.name == *table)
                        {
                            Some(found) if found.enabled == *enabled => Done,
                            Some(found) if !found.fixed => Pending,
                            Some(_) => Stale(format!(
                                "Fivetran does not let {schema}.{table} be switched"
                            )),
                            None => Stale(format!(
                                "the connection no longer has the table {schema}.{table}"
                            )),
                        }
                    }
                }
            }
            Self::CreatePlatformConnector {
                destination,
                schema,
                ..
            } => {
                let namesake = self
                    .existing(account)
                    .and_then(|id| account.connections.get(&id.into()));
                let working = account
                    .platform_connectors()
                    .find(|found| matches!(found.health(now), Health::Syncing | Health::Pending));
                match (namesake, working, account.missing(Source::Platform)) {
                    (Some(found), ..)
                        if found.is_platform() && found.account_level != Some(false) =>
                    {
                        Done
                    }
                    (Some(_), ..) => {
                        Stale(format!("another connection has taken the name {schema}"))
                    }
                    (_, Some(found), _) => Stale(format!(
                        "{} now covers the account",
                        account.name_of(&Object::Connection(found.id.clone()))
                    )),
                    (.., Some(why)) => Stale(why),
                    _ if account.destinations.contains_key(destination) => Pending,
                    _ => gone(&Object::Destination(destination.clone())),
                }
            }
            Self::DeletePlatformConnector {
                connection,
                destination,
                schema,
            } => match account.connections.get(connection) {
                None => Done,
                Some(found)
                    if found.is_platform()
                        && found.name == *schema
                        && found.destination == *destination =>
                {
                    Pending
                }
                Some(found) => Stale(format!(
                    "{} is not the Platform Connector that the plan saw",
                    found.name
                )),
            },
        }
    }

    /// Makes `account` what it will be after this change.
    pub fn project(&self, account: &mut Account, now: Timestamp) {
        match self.clone() {
            Self::Role {
                holder, scope, to, ..
            } => match (account.grants_mut(&holder), to) {
                (Some(grants), Some(role)) => drop(grants.insert(scope, role)),
                (Some(grants), None) => drop(grants.remove(&scope)),
                (None, _) => {}
            },
            Self::CreateTeam {
                team,
                name,
                description,
            } => {
                account.teams.insert(
                    team.clone(),
                    Team {
                        id: team,
                        name,
                        description,
                        ..Team::default()
                    },
                );
            }
            Self::DeleteTeam { team, .. } => drop(account.teams.remove(&team)),
            Self::InviteUser {
                user: id,
                email,
                given_name,
                family_name,
            } => {
                let (invited, has_api_key, created_at) = (true, Some(false), Some(now));
                account.users.insert(
                    id.clone(),
                    User {
                        id,
                        email,
                        given_name,
                        family_name,
                        invited,
                        has_api_key,
                        created_at,
                        ..User::default()
                    },
                );
            }
            Self::DeleteUser { user, .. } => drop(account.users.remove(&user)),
            Self::CreateKey {
                key: id,
                name,
                rules,
                expiry,
                ..
            } => {
                let (created_at, expires_at) = (Some(now), expiry.from(now));
                account.keys.insert(
                    id.clone(),
                    Key {
                        id,
                        name,
                        rules: Some(rules),
                        created_at,
                        updated_at: created_at,
                        expires_at,
                        last_used_at: None,
                    },
                );
            }
            Self::SetKeyRules { key, to, .. } => drop(
                account
                    .keys
                    .entry(key)
                    .and_modify(|key| key.rules = Some(to)),
            ),
            Self::RotateKey { key, expiry, .. } => {
                account.keys.entry(key).and_modify(|key| {
                    (key.expires_at, key.updated_at) = (expiry.from(now), Some(now))
                });
            }
            Self::DeleteKey { key, .. } => drop(account.keys.remove(&key)),
            Self::SetPaused { connection, paused } => drop(
                account
                    .connections
                    .entry(connection)
                    .and_modify(|found| found.paused = paused),
            ),
            Self::SetTable {
                connection,
                schema,
                table,
                enabled,
            } => {
                let tables = account
                    .connections
                    .get_mut(&connection)
                    .and_then(|found| found.schema.as_mut())
                    .into_iter()
                    .flat_map(|read| &mut read.tables);
                tables
                    .filter(|found| found.schema == schema && found.name == table)
                    .for_each(|found| found.enabled = enabled);
            }
            Self::CreatePlatformConnector {
                connection: id,
                destination,
                schema: name,
            } => {
                let (service, created_at, account_level) =
                    (PLATFORM_SERVICE.into(), Some(now), Some(true));
                account.connections.insert(
                    id.clone(),
                    Connection {
                        id,
                        destination,
                        name,
                        service,
                        created_at,
                        account_level,
                        ..Connection::default()
                    },
                );
            }
            Self::DeletePlatformConnector { connection, .. } => {
                drop(account.connections.remove(&connection))
            }
        }
    }

    /// The change that takes this one back, if there is one.
    pub fn inverse(&self) -> Option<Self> {
        Some(match self.clone() {
            Self::Role {
                holder,
                scope,
                from,
                to,
            } => Self::Role {
                holder,
                scope,
                from: to,
                to: from,
            },
            Self::CreateTeam {
                team,
                name,
                description,
            } => Self::DeleteTeam {
                team,
                name,
                description,
            },
            Self::DeleteTeam {
                team,
                name,
                description,
            } => Self::CreateTeam {
                team,
                name,
                description,
            },
            Self::InviteUser { user, email, .. } => Self::DeleteUser { user, email },
            Self::CreateKey { key, name, .. } => Self::DeleteKey { key, name },
            Self::SetKeyRules { key, from, to } => Self::SetKeyRules {
                key,
                from: to,
                to: from,
            },
            Self::SetPaused { connection, paused } => Self::SetPaused {
                connection,
                paused: !paused,
            },
            Self::SetTable {
                connection,
                schema,
                table,
                enabled,
            } => Self::SetTable {
                connection,
                schema,
                table,
                enabled: !enabled,
            },
            Self::CreatePlatformConnector {
                connection,
                destination,
                schema,
            } => Self::DeletePlatformConnector {
                connection,
                destination,
                schema,
            },
            Self::DeletePlatformConnector {
                connection,
                destination,
                schema,
            } => Self::CreatePlatformConnector {
                connection,
                destination,
                schema,
            },
            Self::DeleteUser { .. } | Self::RotateKey { .. } | Self::DeleteKey { .. } => {
                return None;
            }
        })
    }

    /// Whether an identity provider owns this once SCIM is on.
    pub fn belongs_to_idp(&self) -> bool {
        match self {
            Self::Role { scope, .. } => matches!(scope, Scope::Account | Scope::Team(_)),
            _ => matches!(self.subject(), Object::User(_) | Object::Team(_)),
        }
    }

    /// Where the secret goes, for the changes that return one.
    pub fn sink(&self) -> Option<&Sink> {
        match self {
            Self::CreateKey { sink, .. } | Self::RotateKey { sink, .. } => Some(sink),
            _ => None,
        }
    }
}

/// The real ids of things that a plan created, by their stand-ins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ids(BTreeMap<Object, String>);

impl Ids {
    pub fn learn(&mut self, creator: &Change, id: Option<String>) {
        self.0.extend(creator.creates().zip(id));
    }

    pub fn team(&self, id: &TeamId) -> TeamId {
        self.0
            .get(&Object::Team(id.clone()))
            .map_or_else(|| id.clone(), Into::into)
    }

    pub fn user(&self, id: &UserId) -> UserId {
        self.0
            .get(&Object::User(id.clone()))
            .map_or_else(|| id.clone(), Into::into)
    }

    pub fn resolve(&self, change: &Change) -> Change {
        let mut change = change.clone();
        let real = self.0.get(&change.subject());
        match (&mut change, real) {
            (Change::Role { holder, scope, .. }, _) => {
                *holder = match &*holder {
                    Holder::User(id) => Holder::User(self.user(id)),
                    Holder::Team(id) => Holder::Team(self.team(id)),
                };
                if let Scope::Team(id) = scope {
                    *id = self.team(id);
                } else if let (Scope::Connection(_), Some(real)) =
                    (&*scope, self.0.get(&(&*scope).into()))
                {
                    *scope = Scope::Connection(real.into());
                }
            }
            (_, None) => {}
            (Change::CreateTeam { team, .. } | Change::DeleteTeam { team, .. }, Some(real)) => {
                *team = real.into()
            }
            (Change::InviteUser { user, .. } | Change::DeleteUser { user, .. }, Some(real)) => {
                *user = real.into()
            }
            (
                Change::CreateKey { key, .. }
                | Change::SetKeyRules { key, .. }
                | Change::RotateKey { key, .. }
                | Change::DeleteKey { key, .. },
                Some(real),
            ) => {
                *key = real.into();
            }
            (
                Change::SetPaused { connection, .. }
                | Change::SetTable { connection, .. }
                | Change::CreatePlatformConnector { connection, .. }
                | Change::DeletePlatformConnector { connection, .. },
                Some(real),
            ) => *connection = real.into(),
        }
        change
    }
}
