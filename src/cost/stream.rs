//! How usage rows name a connection, and the way from that name to the account.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::account::{Account, Connection, DestinationId};

/// A connection as usage rows name it. They have no connection id, and names repeat across
/// destinations.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Stream {
    pub destination: DestinationId,
    /// The connection's name.
    pub connection: String,
}

impl Stream {
    pub fn of(connection: &Connection) -> Self {
        Self {
            destination: connection.destination.clone(),
            connection: connection.name.clone(),
        }
    }

    /// The account's connections, under the names that usage gives them.
    pub fn index(account: &Account) -> HashMap<Self, &Connection> {
        account
            .connections
            .values()
            .map(|connection| (Self::of(connection), connection))
            .collect()
    }

    /// `destination/connection`.
    pub fn name(&self, account: &Account) -> String {
        let destination = account.destination_name(&self.destination);
        format!("{destination}/{}", self.connection)
    }
}
