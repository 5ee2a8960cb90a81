//! What is said of a connection in a list. An account can have 20,000, which is too many to name
//! and sort between two frames, so the analysis prepares their rows.

use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;

use super::content::{Piece, Tone, dim, link, toned};
use crate::account::{Account, ById, Connection, ConnectionId, Creator, Health, Object, User};

#[derive(Clone, Debug)]
pub struct ConnectionRow {
    pub id: ConnectionId,
    /// With its destination's.
    pub name: CompactString,
    pub health: Piece,
    pub creator: Piece,
    pub service: Piece,
}

#[derive(Debug, Default)]
pub struct ConnectionRows {
    /// What they were made from.
    connections: ById<Connection>,
    users: ById<User>,
    /// By name.
    pub rows: Vec<ConnectionRow>,
}

impl ConnectionRows {
    pub fn of(account: &Account, now: Timestamp) -> Self {
        let mut creators = HashMap::default();
        let mut rows = Vec::with_capacity(account.connections.len());
        for connection in account.connections.values() {
            // One person creates many, and a cell of a list is no link.
            let unlinked = || Piece {
                link: None,
                ..creator(account, connection)
            };
            let creator = creators
                .entry(&connection.created_by)
                .or_insert_with(unlinked);
            rows.push(ConnectionRow {
                id: connection.id.clone(),
                name: account.connection_name(connection).into(),
                health: health(connection, now),
                creator: creator.clone(),
                service: dim(&connection.service),
            });
        }
        rows.sort_by_cached_key(|row| row.name.as_str().to_lowercase());
        Self {
            connections: account.connections.clone(),
            users: account.users.clone(),
            rows,
        }
    }

    pub fn are_of(&self, account: &Account) -> bool {
        self.connections.is_shared_with(&account.connections)
            && self.users.is_shared_with(&account.users)
    }
}

pub fn health(connection: &Connection, now: Timestamp) -> Piece {
    let health = connection.health(now);
    let tone = match health {
        Health::Syncing | Health::Pending => Tone::Dim,
        _ => Tone::Warn,
    };
    toned(health.to_string(), tone)
}

pub fn creator(account: &Account, connection: &Connection) -> Piece {
    let creator = account.creator(connection);
    match creator {
        Creator::User(user) => {
            let object = Object::User(user.id.clone());
            link(account.short_name(&object), object)
        }
        Creator::Key(key) => link(creator.to_string(), Object::Key(key.id.clone())),
        Creator::Gone(_) => toned(creator.to_string(), Tone::Warn),
        _ => dim(creator.to_string()),
    }
}
