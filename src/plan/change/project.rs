//! What a change does to an account, worked out without writing.

use jiff::Timestamp;

use super::Change;
use crate::account::{Account, Connection, Key, PLATFORM_SERVICE, Team, User};

impl Change {
    /// Makes `account` what it will be after this change.
    #[expect(clippy::too_many_lines, reason = "one arm for each kind")]
    pub fn project(&self, account: &mut Account, now: Timestamp) {
        match self.clone() {
            Self::Role {
                holder, scope, to, ..
            } => {
                account.set_role(&holder, &scope, to);
            }
            Self::CreateTeam {
                team: id,
                name,
                description,
            } => {
                let team = Team {
                    id: id.clone(),
                    name,
                    description,
                    ..Team::default()
                };
                account.teams.insert(id, team);
            }
            Self::EditTeam { team, to, .. } => {
                if let Some(team) = account.teams.get_mut(&team) {
                    team.name = to.name;
                    team.description = to.description;
                }
            }
            Self::DeleteTeam { team, .. } => {
                account.teams.remove(&team);
            }
            Self::InviteUser {
                user: id,
                email,
                given_name,
                family_name,
            } => {
                let user = User {
                    id: id.clone(),
                    email,
                    given_name,
                    family_name,
                    invited: true,
                    has_api_key: Some(false),
                    created_at: Some(now),
                    ..User::default()
                };
                account.users.insert(id, user);
            }
            Self::DeleteUser { user, .. } => {
                account.users.remove(&user);
            }
            Self::CreateKey {
                key: id,
                name,
                rules,
                expiry,
                ..
            } => {
                let key = Key {
                    id: id.clone(),
                    name,
                    rules: Some(rules),
                    created_at: Some(now),
                    updated_at: Some(now),
                    expires_at: expiry.deadline(now),
                    last_used_at: None,
                };
                account.keys.insert(id, key);
            }
            Self::SetKeyRules { key, to, .. } => {
                if let Some(key) = account.keys.get_mut(&key) {
                    key.rules = Some(to);
                }
            }
            Self::RotateKey { key, expiry, .. } => {
                if let Some(key) = account.keys.get_mut(&key) {
                    key.expires_at = expiry.deadline(now);
                    key.updated_at = Some(now);
                }
            }
            Self::DeleteKey { key, .. } => {
                account.keys.remove(&key);
            }
            Self::DeleteWebhook { webhook, .. } => {
                account.webhooks.retain(|hook| hook.id != webhook);
            }
            Self::SetPaused { connection, paused } => {
                if let Some(connection) = account.connections.get_mut(&connection) {
                    connection.paused = paused;
                    connection.just_resumed = !paused;
                }
            }
            Self::SetTable {
                connection,
                schema,
                table,
                enabled,
            } => {
                let connection = account.connections.get_mut(&connection);
                let Some(read) = connection.and_then(|connection| connection.schema.as_mut())
                else {
                    return;
                };
                for listed in &mut read.tables {
                    if listed.schema == schema && listed.name == table {
                        listed.enabled = enabled;
                    }
                }
            }
            Self::CreatePlatformConnector {
                connection: id,
                destination,
                schema,
            } => {
                let connection = Connection {
                    id: id.clone(),
                    destination,
                    name: schema,
                    service: PLATFORM_SERVICE.into(),
                    created_at: Some(now),
                    account_level: Some(true),
                    ..Connection::default()
                };
                account.connections.insert(id, connection);
            }
            Self::DeletePlatformConnector { connection, .. } => {
                account.connections.remove(&connection);
            }
        }
    }
}
