//! Connections that sync what another one syncs already.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::account::Connection;
use crate::cost::{Ledger, Meter, Stream};
use crate::facts::Facts;
use crate::policy::Environment;
use crate::text;

/// A connection is a duplicate if another one syncs this share of its paid tables.
const DUPLICATE_PERCENT: usize = 80;

pub struct Duplicate<'a> {
    pub connection: &'a Connection,
    /// Its paid rows in the reference month.
    pub rows: u64,
    /// Which tables it has in common with which other.
    pub description: String,
}

/// The paid part of one connection's month.
struct PaidSync<'a> {
    connection: &'a Connection,
    rows: u64,
    /// The tables with any paid rows, in lower case.
    tables: BTreeSet<String>,
}

impl<'a> PaidSync<'a> {
    fn new(connection: &'a Connection, meter: &Meter) -> Self {
        let tables = meter
            .tables
            .iter()
            .filter(|(_, rows)| rows.total().paid > 0)
            .map(|(table, _)| table.name.as_str().to_lowercase())
            .collect();
        Self {
            connection,
            rows: meter.total().paid,
            tables,
        }
    }

    fn duplicates(&self, other: &Self) -> bool {
        let shared = self.tables.intersection(&other.tables).count();
        self.connection.destination != other.connection.destination
            && shared * 100 >= self.tables.len() * DUPLICATE_PERCENT
    }
}

pub fn duplicates<'a>(facts: Facts<'a>, ledger: &Ledger) -> Vec<Duplicate<'a>> {
    let mut copies = Vec::new();
    for (service, mut syncs) in paid_syncs_by_service(facts, ledger) {
        // The larger of two is taken for the original.
        syncs.sort_by_key(|sync| (Reverse(sync.rows), &sync.connection.id));
        for (index, copy) in syncs.iter().enumerate() {
            let Some(original) = syncs[..index].iter().find(|larger| copy.duplicates(larger))
            else {
                continue;
            };
            let description = format!(
                "syncs {} from {service}, as {} does",
                text::list(copy.tables.intersection(&original.tables)),
                Stream::of(original.connection).name(facts.account)
            );
            copies.push(Duplicate {
                connection: copy.connection,
                rows: copy.rows,
                description,
            });
        }
    }
    copies
}

/// What the running connections synced in the reference month.
fn paid_syncs_by_service<'a>(
    facts: Facts<'a>,
    ledger: &Ledger,
) -> BTreeMap<&'a str, Vec<PaidSync<'a>>> {
    let mut by_service: BTreeMap<&str, Vec<PaidSync>> = BTreeMap::new();
    let Some(month) = ledger.usage.reference_month() else {
        return by_service;
    };
    for connection in facts.account.connections.values() {
        if connection.paused || connection.is_platform() || is_sandbox(facts, connection) {
            continue;
        }
        let Some(meter) = ledger.meter(month, &Stream::of(connection)) else {
            continue;
        };
        let sync = PaidSync::new(connection, meter);
        if !sync.tables.is_empty() {
            by_service
                .entry(&connection.service)
                .or_default()
                .push(sync);
        }
    }
    by_service
}

/// Whether its name puts it outside prod, and no nearer to prod than its destination is. A sandbox
/// has its source's tables and none of its data.
fn is_sandbox(facts: Facts, connection: &Connection) -> bool {
    let Some(guess) = Environment::guess(&connection.name) else {
        return false;
    };
    let label = facts.policy.label(facts.account, &connection.destination);
    guess != Environment::Prod && Some(guess) >= label.environment()
}
