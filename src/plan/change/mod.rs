//! One write to Fivetran as a value: what it rests on, what it does to an account, and how it is
//! taken back.

// A new kind of change must answer every question here, so no match may fall to a default.
#![deny(clippy::wildcard_enum_match_arm)]

mod ids;
mod issue;
mod project;
mod stakes;
mod status;
mod words;

pub use ids::Ids;
pub use issue::{Expiry, Sink};
use serde::{Deserialize, Serialize};
pub use status::ChangeStatus;

use crate::account::{
    Account, ConnectionId, DestinationId, Holder, KeyId, Object, Role, Rule, Scope, TeamDetails,
    TeamId, UserId, WebhookId,
};

/// A change that creates something carries a stand-in id, by which later changes refer to it. See
/// [`Ids`].
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::EnumDiscriminants,
)]
#[strum_discriminants(name(ChangeKind), derive(strum::EnumIter, strum::Display))]
#[strum_discriminants(strum(serialize_all = "kebab-case"))]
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
    /// Its name or its description.
    EditTeam {
        team: TeamId,
        from: TeamDetails,
        to: TeamDetails,
    },
    /// Only an empty team: what it held is taken away by changes of their own, each with its
    /// inverse.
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
    DeleteWebhook {
        webhook: WebhookId,
        host: String,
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

impl Change {
    /// Sets a role to `to`, from whatever it is in `account`.
    pub fn role(account: &Account, holder: Holder, scope: Scope, to: Option<Role>) -> Self {
        let from = account.role_of(&holder, &scope).cloned();
        Self::Role {
            holder,
            scope,
            from,
            to,
        }
    }

    /// Gives a role where none is held.
    pub fn grant(holder: Holder, scope: Scope, role: Role) -> Self {
        Self::Role {
            holder,
            scope,
            from: None,
            to: Some(role),
        }
    }

    /// The thing that is changed.
    pub fn subject(&self) -> Object {
        match self {
            Self::Role { holder, .. } => holder.into(),
            Self::CreateTeam { team, .. }
            | Self::EditTeam { team, .. }
            | Self::DeleteTeam { team, .. } => Object::Team(team.clone()),
            Self::InviteUser { user, .. } | Self::DeleteUser { user, .. } => {
                Object::User(user.clone())
            }
            Self::CreateKey { key, .. }
            | Self::SetKeyRules { key, .. }
            | Self::RotateKey { key, .. }
            | Self::DeleteKey { key, .. } => Object::Key(key.clone()),
            Self::DeleteWebhook { webhook, .. } => Object::Webhook(webhook.clone()),
            Self::SetPaused { connection, .. }
            | Self::SetTable { connection, .. }
            | Self::CreatePlatformConnector { connection, .. }
            | Self::DeletePlatformConnector { connection, .. } => {
                Object::Connection(connection.clone())
            }
        }
    }

    /// The subject and, for a role, where it applies.
    pub fn mentions(&self) -> Vec<Object> {
        let mut objects = vec![self.subject()];
        if let Self::Role { scope, .. } = self {
            objects.push(scope.into());
        }
        objects
    }

    /// The id of the thing that this would create, if the account has it already.
    pub fn existing(&self, account: &Account) -> Option<String> {
        match self {
            Self::CreateTeam { name, .. } => Some(account.team_named(name)?.id.to_string()),
            Self::InviteUser { email, .. } => {
                // Exactly: the roles that follow an invitation must not go to a namesake.
                let user = account.users.values().find(|user| user.email == *email)?;
                Some(user.id.to_string())
            }
            Self::CreateKey { name, .. } => {
                let key = account.keys.values().find(|key| key.name == *name)?;
                Some(key.id.to_string())
            }
            Self::CreatePlatformConnector {
                destination,
                schema,
                ..
            } => {
                let mut connections = account.connections_in(destination);
                let connection = connections.find(|connection| connection.name == *schema)?;
                Some(connection.id.to_string())
            }
            Self::Role { .. }
            | Self::EditTeam { .. }
            | Self::DeleteTeam { .. }
            | Self::DeleteUser { .. }
            | Self::SetKeyRules { .. }
            | Self::RotateKey { .. }
            | Self::DeleteKey { .. }
            | Self::DeleteWebhook { .. }
            | Self::SetPaused { .. }
            | Self::SetTable { .. }
            | Self::DeletePlatformConnector { .. } => None,
        }
    }

    /// The change that takes this one back, if there is one.
    #[expect(clippy::too_many_lines, reason = "one arm for each kind of change")]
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
            Self::EditTeam { team, from, to } => Self::EditTeam {
                team,
                from: to,
                to: from,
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
            Self::DeleteUser { .. }
            | Self::RotateKey { .. }
            | Self::DeleteKey { .. }
            | Self::DeleteWebhook { .. } => {
                return None;
            }
        })
    }
}
