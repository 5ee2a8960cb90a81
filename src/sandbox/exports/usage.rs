//! A story's year of monthly active rows, and the bills for them.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::{LAST_SYNC, Rows, header};
use crate::sandbox::story::{Connection, Story};
use crate::text;

/// A new connection's rows are free for this long.
const FREE_DAYS: i64 = 14;

const MILLION: u64 = 1_000_000;
/// From how many million rows a price applies, and that price in cents a million. The last entry
/// only closes the band before it. Any figures would do: these stay a little under the list price.
const PRICE_BANDS: [(u64, u64); 6] = [
    (0, 47_000),
    (1, 16_000),
    (4, 5_500),
    (16, 1_870),
    (64, 640),
    (u64::MAX >> 20, 0),
];
/// What a connection costs in a month before any row.
const BASE_CENTS: u64 = 475;

/// What one table synced on one day.
pub struct TableDay<'a> {
    day: Date,
    destination: &'a str,
    connection: &'a str,
    table: &'a str,
    rows: u64,
    is_free: bool,
}

/// Twelve whole months and the one that is still open, newest first.
pub fn daily(story: &Story, now: Timestamp) -> Vec<TableDay<'_>> {
    let first_day = open_month(now).saturating_sub(12.months());
    let connections = story.connections();
    let mut usage = Vec::new();
    for days_ago in LAST_SYNC.. {
        let day = day_before(now, days_ago);
        if day < first_day {
            break;
        }
        for &(destination, name, connection) in &connections {
            let age = connection.age() - days_ago;
            let stopped = connection.paused.max(connection.deleted);
            if age < 0 || stopped.is_some_and(|since| days_ago < since) {
                continue;
            }
            let mut rows = rows_synced(name, connection, day, days_ago);
            if let Some((table, since)) = &connection.surge
                && days_ago <= *since
            {
                usage.push(TableDay {
                    day,
                    destination,
                    connection: name,
                    table,
                    rows: 3 * rows,
                    is_free: false,
                });
            }
            for table in &connection.tables {
                if connection
                    .surge
                    .as_ref()
                    .is_some_and(|(later, _)| later == table)
                {
                    continue;
                }
                // Each table has half the rows of the one before.
                rows /= 2;
                usage.push(TableDay {
                    day,
                    destination,
                    connection: name,
                    table,
                    rows,
                    is_free: age < FREE_DAYS,
                });
            }
        }
    }
    usage
}

pub fn incremental_mar(usage: &[TableDay]) -> Rows {
    let mut rows = vec![header(&[
        "measured_date",
        "destination_id",
        "connection_name",
        "schema_name",
        "table_name",
        "free_type",
        "incremental_rows",
    ])];
    for synced in usage {
        let free_type = if synced.is_free { "SYSTEM" } else { "PAID" };
        rows.push(vec![
            synced.day.to_string(),
            format!("g_{}", synced.destination),
            synced.connection.into(),
            synced.connection.into(),
            synced.table.into(),
            free_type.into(),
            synced.rows.to_string(),
        ]);
    }
    rows
}

/// Each destination's bill for each month that has closed.
pub fn cost(usage: &[TableDay], now: Timestamp) -> Rows {
    let open_month = open_month(now);
    // Paid rows by month and destination, then by connection.
    let mut bills: BTreeMap<(Date, &str), BTreeMap<&str, u64>> = BTreeMap::new();
    for synced in usage.iter().filter(|synced| synced.day < open_month) {
        let month = synced.day.first_of_month();
        let bill = bills.entry((month, synced.destination)).or_default();
        let paid_rows = bill.entry(synced.connection).or_default();
        if !synced.is_free {
            *paid_rows += synced.rows;
        }
    }

    let mut rows = vec![header(&["measured_month", "destination_id", "amount"])];
    for ((month, destination), bill) in bills {
        let cents: u64 = bill.into_values().map(monthly_cents).sum();
        rows.push(vec![
            month.strftime("%Y-%m").to_string(),
            format!("g_{destination}"),
            format!("{}.{:02}", cents / 100, cents % 100),
        ]);
    }
    rows
}

fn day_before(now: Timestamp, days: i64) -> Date {
    text::day(now).saturating_sub(days.days())
}

/// The first day of the month in which the data stops.
fn open_month(now: Timestamp) -> Date {
    day_before(now, LAST_SYNC).first_of_month()
}

fn rows_synced(name: &str, connection: &Connection, day: Date, days_ago: i64) -> u64 {
    let month = u64::from(day.month().unsigned_abs());
    let day_of_month = u64::from(day.day().unsigned_abs());
    let wobble = (month * 31 + name.len() as u64 * 17) % 90;
    let growth_per_mille = 1_000 - days_ago.unsigned_abs() + wobble;
    let monthly_rows = connection.mar * growth_per_mille / 1_000;
    // A row counts once a month, so a month's first days have most of them.
    monthly_rows * 380 / (day_of_month + 2) / 1_000
}

fn monthly_cents(paid_rows: u64) -> u64 {
    let mut cents = BASE_CENTS;
    for ((from, price), (to, _)) in PRICE_BANDS.into_iter().tuple_windows() {
        let rows_in_band = paid_rows.min(to * MILLION).saturating_sub(from * MILLION);
        cents += rows_in_band * price / MILLION;
    }
    cents
}
