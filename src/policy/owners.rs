//! What the policy says that people own.

use serde::{Deserialize, Serialize};

use super::Policy;
use crate::account::{Account, Object};

/// The tables of the policy that have owners, under their names there.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OwnerTable {
    Keys,
    Lakes,
    Connections,
    Destinations,
}

/// Something in the account that has an owner on record.
#[derive(Clone, Debug)]
pub struct Ownership {
    pub object: Object,
    pub table: OwnerTable,
    /// The name or id that the policy has it under.
    pub entry: String,
    pub owner: String,
}

impl Ownership {
    /// "the key terraform".
    pub fn describe(&self, account: &Account) -> String {
        let noun = match self.table {
            OwnerTable::Keys => "the key",
            OwnerTable::Lakes => "the credentials of the lake",
            OwnerTable::Connections => "the connection",
            OwnerTable::Destinations => "the destination",
        };
        format!("{noun} {}", account.name_of(&self.object))
    }
}

impl Policy {
    pub fn ownerships(&self, account: &Account) -> Vec<Ownership> {
        let mut all = Vec::new();
        let mut add = |table, object: Object, id: &str| {
            let mut entries = [account.name_of(&object), id.to_owned()].into_iter();
            let found = entries.find_map(|entry| {
                Some((self.owner_under(table, &entry)?.trim().to_owned(), entry))
            });
            all.extend(found.map(|(owner, entry)| Ownership {
                object,
                table,
                entry,
                owner,
            }));
        };
        for id in account.keys.keys() {
            add(OwnerTable::Keys, Object::Key(id.clone()), id.as_str());
        }
        for id in account.destinations.keys() {
            add(
                OwnerTable::Destinations,
                Object::Destination(id.clone()),
                id.as_str(),
            );
            add(
                OwnerTable::Lakes,
                Object::Destination(id.clone()),
                id.as_str(),
            );
        }
        // Naming every connection is slow, and most policies have no notes on any.
        for id in account
            .connections
            .keys()
            .filter(|_| !self.connections.is_empty())
        {
            add(
                OwnerTable::Connections,
                Object::Connection(id.clone()),
                id.as_str(),
            );
        }
        all
    }

    /// What one person owns.
    pub fn ownerships_of(&self, account: &Account, address: &str) -> Vec<Ownership> {
        let mut owners = itertools::chain!(
            self.keys.iter().filter_map(|(_, note)| note.owner.as_ref()),
            self.lakes
                .iter()
                .filter_map(|(_, note)| note.owner.as_ref()),
            self.connections
                .iter()
                .filter_map(|(_, note)| note.owner.as_ref()),
            self.destinations
                .iter()
                .filter_map(|(_, note)| note.owner.as_ref()),
        );
        // Most people own nothing, which shows without going through the account.
        if !owners.any(|owner| owner.trim().eq_ignore_ascii_case(address)) {
            return Vec::new();
        }
        let mut owned = self.ownerships(account);
        owned.retain(|owned| owned.owner.eq_ignore_ascii_case(address));
        owned
    }

    pub fn owner_under(&self, table: OwnerTable, entry: &str) -> Option<&String> {
        match table {
            OwnerTable::Keys => self.keys.get(entry)?.owner.as_ref(),
            OwnerTable::Lakes => self.lakes.get(entry)?.owner.as_ref(),
            OwnerTable::Connections => self.connections.get(entry)?.owner.as_ref(),
            OwnerTable::Destinations => self.destinations.get(entry)?.owner.as_ref(),
        }
    }

    pub fn set_owner(&mut self, table: OwnerTable, entry: &str, owner: Option<String>) {
        match table {
            OwnerTable::Keys => self.keys.entry(entry).owner = owner,
            OwnerTable::Lakes => self.lakes.entry(entry).owner = owner,
            OwnerTable::Connections => self.connections.entry(entry).owner = owner,
            OwnerTable::Destinations => self.destinations.entry(entry).owner = owner,
        }
    }
}
