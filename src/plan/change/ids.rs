//! The real ids of things that a plan created, by their stand-ins.

use std::collections::BTreeMap;

use super::Change;
use crate::account::{ConnectionId, Holder, KeyId, Object, Scope, TeamId, UserId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ids(BTreeMap<Object, String>);

impl Ids {
    pub fn learn(&mut self, creator: &Change, id: Option<String>) {
        self.0.extend(creator.creates().zip(id));
    }

    /// The real id behind a stand-in, once it is known.
    pub fn get(&self, stand_in: &Object) -> Option<&str> {
        self.0.get(stand_in).map(String::as_str)
    }

    fn real<Id: Clone + for<'a> From<&'a String>>(&self, id: &Id, kind: fn(Id) -> Object) -> Id {
        self.0
            .get(&kind(id.clone()))
            .map_or_else(|| id.clone(), Into::into)
    }

    pub fn team(&self, id: &TeamId) -> TeamId {
        self.real(id, Object::Team)
    }

    pub fn user(&self, id: &UserId) -> UserId {
        self.real(id, Object::User)
    }

    fn key(&self, id: &KeyId) -> KeyId {
        self.real(id, Object::Key)
    }

    fn connection(&self, id: &ConnectionId) -> ConnectionId {
        self.real(id, Object::Connection)
    }

    pub fn object(&self, object: &Object) -> Object {
        match object {
            Object::User(id) => Object::User(self.user(id)),
            Object::Team(id) => Object::Team(self.team(id)),
            Object::Key(id) => Object::Key(self.key(id)),
            Object::Connection(id) => Object::Connection(self.connection(id)),
            Object::Account | Object::Destination(_) | Object::Role(_) | Object::Webhook(_) => {
                object.clone()
            }
        }
    }

    /// The stand-in by which the plan knows something that it created, or else the object itself.
    pub fn stand_in_of(&self, object: &Object) -> Object {
        let mut stand_ins = self.0.keys();
        stand_ins
            .find(|stand_in| self.object(stand_in) == *object)
            .unwrap_or(object)
            .clone()
    }

    /// The change with a real id for each stand-in that is known.
    pub fn resolve(&self, change: &Change) -> Change {
        let mut change = change.clone();
        match &mut change {
            Change::Role { holder, scope, .. } => {
                match holder {
                    Holder::User(id) => *id = self.user(id),
                    Holder::Team(id) => *id = self.team(id),
                }
                match scope {
                    Scope::Team(id) => *id = self.team(id),
                    Scope::Connection(id) => *id = self.connection(id),
                    Scope::Account | Scope::Destination(_) => {}
                }
            }
            Change::CreateTeam { team, .. }
            | Change::EditTeam { team, .. }
            | Change::DeleteTeam { team, .. } => {
                *team = self.team(team);
            }
            Change::InviteUser { user, .. } | Change::DeleteUser { user, .. } => {
                *user = self.user(user);
            }
            Change::CreateKey { key, .. }
            | Change::SetKeyRules { key, .. }
            | Change::RotateKey { key, .. }
            | Change::DeleteKey { key, .. } => *key = self.key(key),
            Change::DeleteWebhook { .. } => {}
            Change::SetPaused { connection, .. }
            | Change::SetTable { connection, .. }
            | Change::CreatePlatformConnector { connection, .. }
            | Change::DeletePlatformConnector { connection, .. } => {
                *connection = self.connection(connection);
            }
        }
        change
    }
}
