//! A change in plain words.

use itertools::Itertools;

use super::Change;
use crate::account::{
    Account, Holder, PAUSE_HOLDS_THE_LOG, Permit, Role, Rule, Scope, TEAM_MEMBER,
};
use crate::text;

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
            } => describe_role(account, holder, scope, from.as_ref(), to.as_ref()),
            Self::CreateTeam { name, .. } => format!("Create team {name}"),
            Self::EditTeam { from, to, .. } if from.name != to.name => {
                format!("Rename team {} to {}", from.name, to.name)
            }
            Self::EditTeam { to, .. } => {
                format!("Describe team {subject} as \"{}\"", to.description)
            }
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
                let permissions = permissions(account, rules);
                format!("Create key {name} with {permissions}; it {expiry}; {sink}")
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
            Self::DeleteWebhook { host, .. } => format!("Delete the webhook {subject} to {host}"),
            Self::SetPaused { paused: true, .. } => format!("Pause connection {subject}"),
            Self::SetPaused { paused: false, .. } => format!("Resume connection {subject}"),
            Self::SetTable {
                schema,
                table,
                enabled: true,
                ..
            } => {
                format!("Include table {schema}.{table} in {subject}")
            }
            Self::SetTable {
                schema,
                table,
                enabled: false,
                ..
            } => {
                format!("Exclude table {schema}.{table} from {subject}")
            }
            Self::CreatePlatformConnector {
                destination,
                schema,
                ..
            } => {
                let place = account.destination_name(destination);
                format!("Create an account-level Platform Connector in {place}, schema {schema}")
            }
            Self::DeletePlatformConnector { .. } => {
                format!("Delete the Platform Connector {subject}")
            }
        }
    }

    /// What goes stale, for the changes that stop data.
    pub fn stops(&self, account: &Account) -> Option<String> {
        if !self.stops_data() {
            return None;
        }
        let connection = self.connection(account)?;
        let place = account.destination_name(&connection.destination);
        if let Self::SetTable { schema, table, .. } = self {
            return Some(format!(
                "{schema}.{table} in {place} goes stale; including it again may re-sync it"
            ));
        }
        let mut words = format!("every table of {} in {place} goes stale", connection.name);
        let tables = connection.schema.iter().flat_map(|read| &read.tables);
        let synced = tables
            .filter(|table| table.enabled)
            .map(|table| &table.lands_in.1)
            .collect_vec();
        if !synced.is_empty() {
            words += &format!(" ({})", text::list(synced));
        }
        if self.holds_source_log(account) {
            words += &format!("; {PAUSE_HOLDS_THE_LOG}");
        }
        Some(words)
    }
}

fn permissions(account: &Account, rules: &[Rule]) -> String {
    rules.iter().map(|rule| rule.describe(account)).join(", ")
}

fn describe_role(
    account: &Account,
    holder: &Holder,
    scope: &Scope,
    from: Option<&Role>,
    to: Option<&Role>,
) -> String {
    let who = account.holder_name(holder);
    let place = account.scope_name(scope);
    let from = from.map(|role| account.roles.name(role));
    let to = to.map(|role| account.roles.name(role));
    let is_team = matches!(scope, Scope::Team(_));
    let on = if *scope == Scope::Account {
        String::new()
    } else {
        format!(" on {place}")
    };
    match (from, to) {
        (None, Some(TEAM_MEMBER)) if is_team => format!("Add {who} to {place}"),
        (None, Some(role)) if is_team => format!("Add {who} to {place} as {role}"),
        (_, None) if is_team => format!("Remove {who} from {place}"),
        (None, Some(role)) => format!("Give {who} {role}{on}"),
        (Some(old), Some(new)) => format!("Change {who} from {old} to {new}{on}"),
        (old, None) => format!("Revoke {}{on} from {who}", old.unwrap_or("any role")),
    }
}
