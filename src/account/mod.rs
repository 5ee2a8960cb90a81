//! A Fivetran account as one value: what is in it, what could not be read, and who can reach what.

mod access;
mod by_id;
mod clock;
mod diff;
mod differences;
mod find;
mod gaps;
mod ids;
mod keys;
mod lakes;
mod model;
mod needs;
mod roles;
#[cfg(test)]
pub mod sample;
#[cfg(test)]
mod tests;
mod unread;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use access::{AccessCounts, Path, Principal, Reach};
pub use by_id::ById;
pub use clock::ClockLead;
use compact_str::CompactString;
pub use diff::{Direction, Holding, Power, Shift, condense, diff, key_diff, user_diff};
pub use differences::{Difference, differences};
pub use find::Typed;
use foldhash::HashMap;
pub use gaps::{Gap, Source};
pub use ids::{
    AccountId, ConnectionId, DestinationId, Holder, KeyId, Object, Role, Scope, TeamId, UserId,
    WebhookId, stand_in,
};
use jiff::Timestamp;
pub use keys::{Key, Permit, Rule};
pub use lakes::{Lake, LakeKind, WritePower};
pub use model::*;
pub use needs::Need;
pub use roles::*;
use serde::{Deserialize, Serialize};
pub use unread::{Candidate, List, Unread};

/// Whose key fivekeep is using.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caller {
    User(UserId),
    Key(KeyId),
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// Empty when the key may not ask who it is.
    pub id: AccountId,
    pub name: String,
    pub caller: Caller,
    /// By this machine's clock.
    pub read_at: Timestamp,
    #[serde(default, skip_serializing_if = "ClockLead::is_none")]
    pub clock_lead: ClockLead,
    pub users: ById<User>,
    pub teams: ById<Team>,
    pub destinations: BTreeMap<DestinationId, Destination>,
    pub connections: ById<Connection>,
    pub keys: BTreeMap<KeyId, Key>,
    pub roles: Roles,
    /// When Fivetran says that each destination role and membership began, by its holder's id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub granted_at: Arc<BTreeMap<CompactString, Vec<Granted>>>,
    pub webhooks: Vec<Webhook>,
    pub log_services: Vec<LogService>,
    pub gaps: BTreeMap<Source, Gap>,
    /// Fivetran refused the team list in the way that a plan without teams may.
    pub teams_refused: bool,
    /// People whom no destination lists as a member, and whose own destination grants were
    /// therefore not read.
    pub presumed_grantless: BTreeSet<UserId>,
    #[serde(default, skip_serializing_if = "Unread::is_empty")]
    pub unread: Unread,
    /// It went on from a reading that the quota had cut short, so `read_at` may be hours ago.
    #[serde(skip)]
    pub is_continued: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Granted {
    scope: Scope,
    role: Role,
    at: Timestamp,
}

impl Account {
    pub fn grants(&self, holder: &Holder) -> Option<&Grants> {
        match holder {
            Holder::User(id) => self.users.get(id).map(|user| &user.grants),
            Holder::Team(id) => self.teams.get_often(id).map(|team| &team.grants),
        }
    }

    pub fn grants_mut(&mut self, holder: &Holder) -> Option<&mut Grants> {
        match holder {
            Holder::User(id) => self.users.get_mut(id).map(|user| &mut user.grants),
            Holder::Team(id) => self.teams.get_mut(id).map(|team| &mut team.grants),
        }
    }

    pub fn role_of(&self, holder: &Holder, scope: &Scope) -> Option<&Role> {
        self.grants(holder)?.get(scope)
    }

    /// Gives the role that was there.
    pub fn set_role(&mut self, holder: &Holder, scope: &Scope, role: Option<Role>) -> Option<Role> {
        let grants = self.grants_mut(holder)?;
        match role {
            Some(role) => grants.insert(scope.clone(), role),
            None => grants.remove(scope),
        }
    }

    /// `None` if the role that is held now is not the one that Fivetran dated.
    pub fn granted_at(&self, holder: &Holder, scope: &Scope) -> Option<Timestamp> {
        let mut theirs = self.granted_at.get(holder.id())?.iter();
        let granted = theirs.find(|granted| granted.scope == *scope)?;
        let is_still_held = self.role_of(holder, scope) == Some(&granted.role);
        is_still_held.then_some(granted.at)
    }

    /// Dates the role that is held there.
    pub fn set_granted_at(&mut self, holder: &Holder, scope: &Scope, time: Option<Timestamp>) {
        let role = self.role_of(holder, scope).cloned();
        let Some((role, at)) = role.zip(time) else {
            return;
        };
        let all = Arc::make_mut(&mut self.granted_at);
        let theirs = all.entry(holder.id().into()).or_default();
        theirs.retain(|granted| granted.scope != *scope);
        let scope = scope.clone();
        theirs.push(Granted { scope, role, at });
    }

    /// Every user and team with what it holds in its own name.
    pub fn holders(&self) -> impl Iterator<Item = (Holder, &Grants)> {
        let users = self
            .users
            .values()
            .map(|user| (Holder::User(user.id.clone()), &user.grants));
        users.chain(
            self.teams
                .values()
                .map(|team| (Holder::Team(team.id.clone()), &team.grants)),
        )
    }

    pub fn teams_of<'a>(&'a self, user: &User) -> impl Iterator<Item = &'a Team> {
        user.teams().filter_map(|(id, _)| self.teams.get(id))
    }

    pub fn members(&self, team: &TeamId) -> impl Iterator<Item = (&User, &Role)> + use<'_> {
        let scope = Scope::Team(team.clone());
        self.users
            .values()
            .filter_map(move |user| Some((user, user.grants.get(&scope)?)))
    }

    /// The members of every team, in one pass.
    pub fn members_by_team(&self) -> HashMap<&TeamId, Vec<&User>> {
        let mut members: HashMap<_, Vec<_>> = HashMap::default();
        for user in self.users.values() {
            for (team, _) in user.teams() {
                members.entry(team).or_default().push(user);
            }
        }
        members
    }

    /// Who holds each role and where, under the role's current name.
    pub fn role_holders(&self) -> HashMap<&str, Vec<(Holder, &Scope)>> {
        let mut holders: HashMap<_, Vec<_>> = HashMap::default();
        for (holder, grants) in self.holders() {
            for (scope, role) in grants {
                holders
                    .entry(self.roles.name(role))
                    .or_default()
                    .push((holder.clone(), scope));
            }
        }
        holders
    }

    pub fn connections_in(
        &self,
        destination: &DestinationId,
    ) -> impl Iterator<Item = &Connection> + use<'_> {
        let destination = destination.clone();
        self.connections
            .values()
            .filter(move |connection| connection.destination == destination)
    }

    /// The Platform Connectors that cover the whole account.
    pub fn platform_connectors(&self) -> impl Iterator<Item = &Connection> {
        self.connections
            .values()
            .filter(|connection| connection.is_platform() && connection.account_level == Some(true))
    }

    pub fn webhooks_of<'a>(&'a self, user: &'a UserId) -> impl Iterator<Item = &'a Webhook> {
        self.webhooks
            .iter()
            .filter(move |hook| hook.created_by.as_ref() == Some(user))
    }

    /// In any letter case, unless several users have the address and none has it exactly so.
    pub fn user_by_email(&self, email: &str) -> Option<&User> {
        let alike: Vec<_> = self.users_with_address(email).collect();
        if let [only] = alike[..] {
            return Some(only);
        }
        alike.into_iter().find(|user| user.email == email)
    }

    /// In any letter case.
    pub fn users_with_address<'a>(
        &'a self,
        email: &str,
    ) -> impl Iterator<Item = &'a User> + use<'a> {
        self.users.in_group(&email.to_ascii_lowercase())
    }

    pub fn team_named(&self, name: &str) -> Option<&Team> {
        self.teams
            .values()
            .find(|team| team.name.eq_ignore_ascii_case(name))
    }

    pub fn contains(&self, object: &Object) -> bool {
        match object {
            Object::Account | Object::Role(_) => true,
            Object::User(id) => self.users.contains_key(id),
            Object::Team(id) => self.teams.contains_key(id),
            Object::Destination(id) => self.destinations.contains_key(id),
            Object::Connection(id) => self.connections.contains_key(id),
            Object::Key(id) => self.keys.contains_key(id),
            Object::Webhook(id) => self.webhooks.iter().any(|hook| hook.id == *id),
        }
    }

    /// An address or a name, or the id of something that is gone. A connection is
    /// `destination/connection`.
    pub fn name_of(&self, object: &Object) -> String {
        match object {
            Object::Account => if self.name.is_empty() {
                "the account"
            } else {
                &self.name
            }
            .to_owned(),
            Object::User(id) => self
                .users
                .get_often(id)
                .map_or(id.as_str(), |user| &user.email)
                .to_owned(),
            Object::Team(id) => self
                .teams
                .get(id)
                .map_or(id.as_str(), |team| &team.name)
                .to_owned(),
            Object::Destination(id) => self.destination_name(id).to_owned(),
            Object::Connection(id) => match self.connections.get(id) {
                Some(connection) => self.connection_name(connection),
                None => id.to_string(),
            },
            Object::Key(id) => self
                .keys
                .get(id)
                .map_or(id.as_str(), |key| &key.name)
                .to_owned(),
            Object::Role(role) => self.roles.name(role).to_owned(),
            Object::Webhook(id) => id.to_string(),
        }
    }

    /// As `name_of`, without the account's own mail domain, so that outsiders stand out.
    pub fn short_name(&self, object: &Object) -> String {
        let name = self.name_of(object);
        match object {
            Object::User(_) => self.short_address(&name).to_owned(),
            _ => name,
        }
    }

    pub fn short_address<'a>(&self, address: &'a str) -> &'a str {
        match address.rsplit_once('@') {
            Some((mailbox, domain)) if Some(domain) == self.mail_domain() => mailbox,
            _ => address,
        }
    }

    /// The caller's or, for a system key, that of the first user.
    fn mail_domain(&self) -> Option<&str> {
        let user = match &self.caller {
            Caller::User(id) => self.users.get(id)?,
            Caller::Key(_) | Caller::Unknown => self.users.values().next()?,
        };
        Some(user.email.rsplit_once('@')?.1)
    }

    /// "finance_prod/stripe".
    pub fn connection_name(&self, connection: &Connection) -> String {
        let destination = self.destination_name(&connection.destination);
        [destination, &connection.name].join("/")
    }

    pub fn destination_name<'a>(&'a self, id: &'a DestinationId) -> &'a str {
        self.destinations
            .get(id)
            .map_or(id.as_str(), |destination| &destination.name)
    }

    /// "dana@acme.example" or "team growth".
    pub fn holder_name(&self, holder: &Holder) -> String {
        let name = self.name_of(&holder.into());
        if matches!(holder, Holder::Team(_)) {
            format!("team {name}")
        } else {
            name
        }
    }

    /// "the account", "finance_prod", "team growth".
    pub fn scope_name(&self, scope: &Scope) -> String {
        match scope {
            Scope::Account => "the account".into(),
            Scope::Team(id) => self.holder_name(&Holder::Team(id.clone())),
            _ => self.name_of(&scope.into()),
        }
    }

    pub fn caller_name(&self) -> String {
        match &self.caller {
            Caller::User(id) => self.name_of(&Object::User(id.clone())),
            Caller::Key(id) => format!("key {}", self.name_of(&Object::Key(id.clone()))),
            Caller::Unknown => "an unidentified key".into(),
        }
    }

    /// Who created a connection, as far as can be told.
    pub fn creator(&self, connection: &Connection) -> Creator<'_> {
        let Some(id) = &connection.created_by else {
            return Creator::Unrecorded;
        };
        if id.as_str() == "_fivetran_system" {
            return Creator::Fivetran;
        }
        if let Some(user) = self.users.get_often(id) {
            return Creator::User(user);
        }
        if let Some(key) = self.keys.get(&id.as_str().into()) {
            return Creator::Key(key);
        }
        if !self.has(Source::Users) {
            Creator::Unrecorded
        } else if self.has(Source::Keys) {
            Creator::Gone(id.clone())
        } else {
            Creator::GoneOrKey(id.clone())
        }
    }

    /// One destination and under ten connections: too small for teams and environments to be worth
    /// the ceremony.
    pub fn is_small(&self) -> bool {
        self.destinations.len() <= 1 && self.connections.len() < 10
    }
}

pub enum Creator<'a> {
    User(&'a User),
    Key(&'a Key),
    Gone(UserId),
    /// No user, and the keys could not be read.
    GoneOrKey(UserId),
    Fivetran,
    Unrecorded,
}

impl std::fmt::Display for Creator<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::User(user) => f.write_str(&user.email),
            Self::Key(key) => write!(f, "key {}", key.name),
            Self::Gone(id) => write!(f, "deleted user {id}"),
            Self::GoneOrKey(id) => write!(f, "{id} (a deleted user, or a key)"),
            Self::Fivetran => f.write_str("Fivetran"),
            Self::Unrecorded => f.write_str("unknown"),
        }
    }
}
