//! How a change stands against an account: still to be made, made, or overtaken.

use jiff::Timestamp;

use super::Change;
use crate::account::{
    Account, Connection, ConnectionId, DestinationId, Health, Holder, KeyId, Object, Role, Rule,
    Scope, Source, TeamDetails, TeamId,
};
use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub enum ChangeStatus {
    /// The account is as the change expects to find it.
    Pending,
    /// The account is as the change would leave it.
    Done,
    /// Neither, for this reason.
    Stale(String),
}

use ChangeStatus::{Done, Pending, Stale};

fn gone(account: &Account, object: &Object) -> ChangeStatus {
    Stale(format!(
        "{} is no longer in the account",
        account.name_of(object)
    ))
}

impl Change {
    pub fn status(&self, account: &Account, now: Timestamp) -> ChangeStatus {
        let subject = self.subject();
        if let Object::Key(_) = subject
            && let Some(why) = account.missing(Source::Keys)
        {
            return Stale(why);
        }
        match self {
            Self::Role {
                holder,
                scope,
                from,
                to,
            } => role(account, holder, scope, from.as_ref(), to.as_ref()),
            Self::CreateTeam { .. } | Self::InviteUser { .. } | Self::CreateKey { .. } => {
                self.existing(account).map_or(Pending, |_| Done)
            }
            Self::EditTeam { team, from, to } => team_details(account, team, from, to),
            Self::DeleteTeam { team, name, .. } => team_deletion(account, team, name),
            Self::DeleteUser { email: name, .. } | Self::DeleteKey { name, .. } => {
                deletion(account, &subject, name)
            }
            Self::DeleteWebhook { .. } => match account.missing(Source::Webhooks) {
                Some(why) => Stale(why),
                None if account.contains(&subject) => Pending,
                None => Done,
            },
            Self::SetKeyRules { key, from, to } => key_rules(account, key, from, to),
            Self::RotateKey { .. } if account.contains(&subject) => Pending,
            Self::RotateKey { .. } => gone(account, &subject),
            Self::SetPaused { paused, .. } => match self.connection(account) {
                Some(connection) if connection.paused == *paused => Done,
                Some(_) => Pending,
                None => gone(account, &subject),
            },
            Self::SetTable {
                schema,
                table,
                enabled,
                ..
            } => {
                let Some(connection) = self.connection(account) else {
                    return gone(account, &subject);
                };
                // Schemas are read only just before the write.
                let Some(read) = &connection.schema else {
                    return Pending;
                };
                let mut tables = read.tables.iter();
                match tables.find(|listed| listed.schema == *schema && listed.name == *table) {
                    Some(listed) if listed.enabled == *enabled => Done,
                    Some(listed) if !listed.fixed => Pending,
                    Some(_) => Stale(format!(
                        "Fivetran does not let {schema}.{table} be switched"
                    )),
                    None => Stale(format!(
                        "the connection no longer has the table {schema}.{table}"
                    )),
                }
            }
            Self::CreatePlatformConnector {
                destination,
                schema,
                ..
            } => connector_creation(account, destination, schema, now),
            Self::DeletePlatformConnector {
                connection,
                destination,
                schema,
            } => connector_deletion(account, connection, destination, schema),
        }
    }

    /// The connection that is its subject, if one is and the account has it.
    pub(super) fn connection<'a>(&self, account: &'a Account) -> Option<&'a Connection> {
        let Object::Connection(id) = self.subject() else {
            return None;
        };
        account.connections.get(&id)
    }
}

fn role(
    account: &Account,
    holder: &Holder,
    scope: &Scope,
    from: Option<&Role>,
    to: Option<&Role>,
) -> ChangeStatus {
    let held = account.role_of(holder, scope);
    if account.roles.same(held, to) {
        return Done;
    }
    for object in [Object::from(holder), Object::from(scope)] {
        if !account.contains(&object) {
            return gone(account, &object);
        }
    }
    if account.roles.same(held, from) {
        return Pending;
    }
    let who = account.holder_name(holder);
    let place = account.scope_name(scope);
    let has = held.map_or("no role", |role| account.roles.name(role));
    let had = from.map_or("no role", |role| account.roles.name(role));
    Stale(format!(
        "{who} now has {has} on {place}, where the plan saw {had}"
    ))
}

fn team_deletion(account: &Account, id: &TeamId, name: &str) -> ChangeStatus {
    let Some(team) = account.teams.get(id) else {
        return Done;
    };
    if !team.grants.is_empty() {
        let roles = text::count(team.grants.len(), "role");
        return Stale(format!("team {name} still holds {roles}"));
    }
    let members: Vec<_> = account.members(id).map(|(user, _)| &user.email).collect();
    if !members.is_empty() {
        return Stale(format!(
            "team {name} still has members: {}",
            text::list(members)
        ));
    }
    Pending
}

fn team_details(
    account: &Account,
    id: &TeamId,
    from: &TeamDetails,
    to: &TeamDetails,
) -> ChangeStatus {
    let Some(team) = account.teams.get(id) else {
        return gone(account, &Object::Team(id.clone()));
    };
    if team.details() == *to {
        return Done;
    }
    if team.details() != *from {
        return Stale(format!(
            "team {} has been renamed or described anew since",
            from.name
        ));
    }
    if from.name != to.name
        && account
            .team_named(&to.name)
            .is_some_and(|other| other.id != *id)
    {
        return Stale(format!("another team has taken the name {}", to.name));
    }
    Pending
}

/// The name is what a person confirms, so it must be the name of what would be deleted.
fn deletion(account: &Account, subject: &Object, name: &str) -> ChangeStatus {
    if !account.contains(subject) {
        return Done;
    }
    let actual = account.name_of(subject);
    if !actual.eq_ignore_ascii_case(name) {
        return Stale(format!("that id now belongs to {actual}, not {name}"));
    }
    Pending
}

fn key_rules(account: &Account, id: &KeyId, from: &[Rule], to: &[Rule]) -> ChangeStatus {
    let Some(key) = account.keys.get(id) else {
        return gone(account, &Object::Key(id.clone()));
    };
    match &key.rules {
        Some(rules) if Rule::same(rules, to) => Done,
        Some(rules) if Rule::same(rules, from) => Pending,
        Some(_) | None => {
            let name = &key.name;
            Stale(format!(
                "the permissions of key {name} are not those that the plan saw"
            ))
        }
    }
}

fn connector_creation(
    account: &Account,
    destination: &DestinationId,
    schema: &str,
    now: Timestamp,
) -> ChangeStatus {
    let mut neighbours = account.connections_in(destination);
    if let Some(namesake) = neighbours.find(|connection| connection.name == schema) {
        if namesake.is_platform() && namesake.account_level != Some(false) {
            return Done;
        }
        return Stale(format!("another connection has taken the name {schema}"));
    }
    for connector in account.platform_connectors() {
        if matches!(connector.health(now), Health::Syncing | Health::Pending) {
            let name = account.name_of(&Object::Connection(connector.id.clone()));
            return Stale(format!("{name} now covers the account"));
        }
    }
    if let Some(why) = account.missing(Source::Platform) {
        return Stale(why);
    }
    if !account.destinations.contains_key(destination) {
        return gone(account, &Object::Destination(destination.clone()));
    }
    Pending
}

fn connector_deletion(
    account: &Account,
    id: &ConnectionId,
    destination: &DestinationId,
    schema: &str,
) -> ChangeStatus {
    let Some(connection) = account.connections.get(id) else {
        return Done;
    };
    let name = &connection.name;
    if connection.is_platform() && name == schema && connection.destination == *destination {
        return Pending;
    }
    Stale(format!(
        "{name} is not the Platform Connector that the plan saw"
    ))
}
