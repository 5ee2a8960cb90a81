//! A change in plain words, and how carefully it has to be confirmed.

use super::Change;
use crate::{
    account::{Account, Object, Permit, Rule, Scope, TEAM_MEMBER},
    policy::{Environment, Policy},
    text,
};

fn permissions(account: &Account, rules: &[Rule]) -> String {
    rules
        .iter()
        .map(|rule| rule.describe(account))
        .collect::<Vec<_>>()
        .join(", ")
}

impl Change {
    /// One sentence. `account` must hold everything that the change names.
    pub fn describe(&self, account: &Account) -> String {
        let subject = account.name_of(&self.subject());
        match self {
            Self::Role {
                holder,
                scope,
                from,
                to,
            } => {
                let (who, place) = (account.holder_name(holder), account.scope_name(scope));
                let (from, to) = (
                    from.as_ref().map(|role| account.roles.name(role)),
                    to.as_ref().map(|role| account.roles.name(role)),
                );
                let on = if *scope == Scope::Account {
                    String::new()
                } else {
                    format!(" on {place}")
                };
                match (scope, from, to) {
                    (Scope::Team(_), None, Some(TEAM_MEMBER)) => format!("Add {who} to {place}"),
                    (Scope::Team(_), None, Some(role)) => format!("Add {who} to {place} as {role}"),
                    (Scope::Team(_), _, None) => format!("Remove {who} from {place}"),
                    (_, None, Some(role)) => format!("Give {who} {role}{on}"),
                    (_, Some(old), Some(new)) => format!("Change {who} from {old} to {new}{on}"),
                    (_, old, None) => {
                        format!("Revoke {}{on} from {who}", old.unwrap_or("any role"))
                    }
                }
            }
            Self::CreateTeam { name, .. } => format!("Create team {name}"),
            Self::DeleteTeam { .. } => format!("Delete team {subject}"),
            Self::InviteUser { email, .. } => format!("Invite {email}"),
            Self::DeleteUser { email, .. } => format!("Delete user {email}"),
            Self::CreateKey {
                name,
                rules,
                expiry,
                sink,
                ..
            } => {
                format!(
                    "Create key {name} with {}; it {expiry}; {sink}",
                    permissions(account, rules)
                )
            }
            Self::SetKeyRules { to, .. } if to.iter().all(|rule| rule.permit == Permit::None) => {
                format!("Quarantine key {subject}: set every permission to NONE")
            }
            Self::SetKeyRules { to, .. } => {
                format!("Set key {subject} to {}", permissions(account, to))
            }
            Self::RotateKey { expiry, sink, .. } => {
                format!("Rotate key {subject}; it {expiry}; {sink}")
            }
            Self::DeleteKey { name, .. } => format!("Delete key {name}"),
            Self::SetPaused { paused, .. } => {
                format!(
                    "{} connection {subject}",
                    if *paused { "Pause" } else { "Resume" }
                )
            }
            Self::SetTable {
                schema,
                table,
                enabled: true,
                ..
            } => {
                format!("Include table {schema}.{table} in {subject}")
            }
            Self::SetTable { schema, table, .. } => {
                format!("Exclude table {schema}.{table} from {subject}")
            }
            Self::CreatePlatformConnector {
                destination,
                schema,
                ..
            } => {
                format!(
                    "Create an account-level Platform Connector in {}, schema {schema}",
                    account.destination_name(destination)
                )
            }
            Self::DeletePlatformConnector { .. } => {
                format!("Delete the Platform Connector {subject}")
            }
        }
    }

    /// What can never be brought back, for the changes that are irreversible.
    pub fn loss(&self) -> Option<&'static str> {
        match self {
            Self::DeleteUser { .. } => {
                Some("a deleted user's login, id and personal API key do not come back")
            }
            Self::DeleteKey { .. } => Some("a deleted key and its secret do not come back"),
            Self::RotateKey { .. } => {
                Some("the old secret stops working at once and does not come back")
            }
            Self::InviteUser { .. } => Some("the invitation e-mail cannot be called back"),
            _ => None,
        }
    }

    /// What goes stale, for the changes that stop data.
    pub fn stops(&self, account: &Account) -> Option<String> {
        let Object::Connection(id) = self.subject() else {
            return None;
        };
        let connection = account.connections.get(&id)?;
        let place = account.destination_name(&connection.destination);
        match self {
            Self::SetPaused { paused: true, .. } | Self::DeletePlatformConnector { .. } => {
                let synced: Vec<_> = connection
                    .schema
                    .iter()
                    .flat_map(|read| &read.tables)
                    .filter(|table| table.enabled)
                    .map(|table| &table.lands_in.1)
                    .collect();
                let tables = if synced.is_empty() {
                    String::new()
                } else {
                    format!(" ({})", text::list(synced))
                };
                Some(format!(
                    "every table of {} in {place} goes stale{tables}",
                    connection.name
                ))
            }
            Self::SetTable {
                schema,
                table,
                enabled: false,
                ..
            } => Some(format!(
                "{schema}.{table} in {place} goes stale; including it again may re-sync it"
            )),
            _ => None,
        }
    }

    /// The name to type, if the change is irreversible or may stop prod data. Unlabelled counts as prod.
    pub fn name_to_type(&self, account: &Account, policy: &Policy) -> Option<String> {
        match (self, self.subject()) {
            (
                Self::InviteUser { email: name, .. }
                | Self::DeleteUser { email: name, .. }
                | Self::DeleteKey { name, .. },
                _,
            ) => Some(name.clone()),
            (Self::RotateKey { .. }, key) => Some(account.name_of(&key)),
            (_, Object::Connection(id)) if self.stops(account).is_some() => {
                let connection = account.connections.get(&id)?;
                let prod = policy
                    .label(account, &connection.destination)
                    .environment()
                    .is_none_or(|found| found == Environment::Prod);
                prod.then(|| connection.name.clone())
            }
            _ => None,
        }
    }
}
