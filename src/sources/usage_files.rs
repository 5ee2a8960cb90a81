//! Usage from exported files. Memory grows with the tables and months, never with the rows.

use std::{hash::BuildHasher, path::PathBuf};

use foldhash::{HashMap, quality::FixedState};
use jiff::{Timestamp, civil::Date};

use super::{
    DayOrder, Exports,
    exports::{Content, Export, unread},
    table::Table,
};
use crate::{
    cost::{Kind, Mar, Month, Stream, TableName, Usage},
    error::{Error, Result},
};

/// The name is the first of these that is not empty, row by row. The old `connector_id` held a name.
pub const NAME_COLUMNS: [&str; 3] = ["connection_name", "connector_name", "connector_id"];
pub const DESTINATION_COLUMNS: [&str; 2] = ["destination_id", "group_id"];
pub const NAMELESS: &str = "(no name)";
pub const CREDITS: &str =
    "credits_used holds credits and not dollars, so it is not shown as a bill";

/// One connection's month in one file.
struct Days {
    month: Month,
    stream: Stream,
    paid: [u64; 31],
    /// Digests of each day's rows and of their keys alone, in any order, which show them again in a second file.
    digests: [[u64; 2]; 31],
}

/// One table's month in one file.
struct Tally {
    days: usize,
    table: TableName,
    digest: u64,
    mar: Mar,
}

/// The file in which each digest was first seen.
type Seen = HashMap<u64, PathBuf>;

fn read_mar(
    table: &mut Table,
    dates: Option<DayOrder>,
    usage: &mut Usage,
    mut seen: Option<&mut Seen>,
) -> Result<()> {
    let (destination, day_column) = (
        table.require(&DESTINATION_COLUMNS)?,
        table.require(&["measured_date"])?,
    );
    let (rows, free_type) = (
        table.require(&["incremental_rows"])?,
        table.require(&["free_type"])?,
    );
    table.require(&NAME_COLUMNS)?;
    let names: Vec<usize> = NAME_COLUMNS
        .iter()
        .filter_map(|name| table.column(&[name]).transpose())
        .collect::<Result<_>>()?;
    let (schema, name, sync_type) = (
        table.column(&["schema_name"])?,
        table.column(&["table_name"])?,
        table.column(&["sync_type"])?,
    );

    let (mut days, mut day_of): (Vec<Days>, HashMap<(Month, Stream), usize>) = Default::default();
    let (mut tallies, mut parsed): (HashMap<Vec<u8>, Tally>, HashMap<Vec<u8>, Date>) =
        Default::default();
    let (mut key, digester) = (Vec::new(), FixedState::default());
    while table.next_row()? {
        let day = match parsed.get(table.bytes(day_column)).copied() {
            Some(day) => day,
            None if table.passes_over_remark() => continue,
            None => {
                let day = table.day(day_column, dates)?;
                usage.saw(day);
                parsed.extend(
                    (parsed.len() < 50_000).then(|| (table.bytes(day_column).to_vec(), day)),
                );
                day
            }
        };
        let connection = names
            .iter()
            .copied()
            .find(|at| !table.bytes(*at).is_empty());
        key.clear();
        key.extend([day.year() as u8, (day.year() >> 8) as u8, day.month() as u8]);
        for column in [Some(destination), connection, schema, name] {
            key.extend_from_slice(table.bytes(column));
            key.push(0xff);
        }
        let tally = match tallies.get_mut(key.as_slice()) {
            Some(tally) => tally,
            None => {
                let connection = connection
                    .map_or(Ok(NAMELESS), |at| table.text(at))?
                    .to_owned();
                let (month, stream) = (
                    Month::of(day),
                    Stream {
                        destination: table.value(destination, |id| Ok(id.into()))?,
                        connection,
                    },
                );
                let at = *day_of.entry((month, stream.clone())).or_insert(days.len());
                days.extend((at == days.len()).then_some(Days {
                    month,
                    stream,
                    paid: [0; 31],
                    digests: [[0; 2]; 31],
                }));
                let table = TableName {
                    schema: table.text(schema)?.into(),
                    name: table.text(name)?.into(),
                };
                tallies.entry(key.clone()).or_insert(Tally {
                    days: at,
                    table,
                    digest: digester.hash_one(&key),
                    mar: Mar::default(),
                })
            }
        };
        let (mar, days, at) = (
            Mar::new(Kind::of(table.bytes(free_type)), table.whole_number(rows)?),
            &mut days[tally.days],
            day.day() as usize - 1,
        );
        tally.mar += mar;
        days.paid[at] = days.paid[at].saturating_add(mar.paid);
        if seen.is_some() {
            let key = digester.hash_one((
                tally.digest,
                at,
                table.bytes(free_type),
                table.bytes(sync_type),
            ));
            let [rows, keys] = days.digests[at];
            days.digests[at] = [
                rows.wrapping_add(digester.hash_one((key, mar.paid, mar.free))),
                keys.wrapping_add(key),
            ];
        }
    }

    let mut overlap = None;
    for Days {
        month,
        stream,
        paid,
        digests,
    } in &days
    {
        for (at, [digest, keys]) in digests
            .iter()
            .enumerate()
            .filter(|(_, [digest, _])| *digest != 0)
        {
            if let Some(other) = seen
                .as_mut()
                .and_then(|seen| seen.insert(*keys, table.path().into()))
            {
                overlap.get_or_insert_with(|| format!(
        "{} and {} both have rows for the same tables of {} on {month}-{:02}. They are added up; if one corrects the other, remove the older",
        other.display(), table.path().display(), stream.connection, at + 1));
            }
            if let Some(other) = seen
                .as_mut()
                .and_then(|seen| seen.insert(*digest, table.path().into()))
            {
                let message = format!(
                    "{} and {} hold the same rows for {} on {month}-{:02}",
                    other.display(),
                    table.path().display(),
                    stream.connection,
                    at + 1
                );
                return Err(Error::input(message)
                    .hint("They would be counted twice. Keep one export of each period."));
            }
        }
        let meter = usage.meter(*month, stream.clone());
        meter
            .days
            .iter_mut()
            .zip(paid)
            .for_each(|(sum, rows)| *sum = sum.saturating_add(*rows));
    }
    usage.warnings.extend(overlap);
    for Tally {
        days: at,
        table,
        mar,
        ..
    } in tallies.into_values()
    {
        *usage
            .meter(days[at].month, days[at].stream.clone())
            .tables
            .entry(table)
            .or_default() += mar;
    }
    Ok(())
}

fn read_bill(table: &mut Table, dates: Option<DayOrder>, usage: &mut Usage) -> Result<()> {
    let (destination, month_column) = (
        table.require(&DESTINATION_COLUMNS)?,
        table.require(&["measured_month"])?,
    );
    let amount = table.require(&["amount"])?;
    while table.next_row()? {
        if table.passes_over_remark() {
            continue;
        }
        // A spreadsheet turns 2026-02 into its first day, or into Feb-26.
        let cell = table.text(month_column)?;
        let named = || {
            super::values::Written::parse(&format!("1 {cell}"), || Some(DayOrder::DayFirst))
                .ok()
                .map(|day| Month::of(day.day()))
        };
        let month = cell
            .parse()
            .ok()
            .or_else(named)
            .map_or_else(|| table.day(month_column, dates).map(Month::of), Ok)?;
        let id = table.value(destination, |id| Ok(id.into()))?;
        if usage
            .months
            .get(&month)
            .is_some_and(|found| found.billed.contains_key(&id))
        {
            return Err(table
                .error(format!("{id} is billed twice for {month}"))
                .hint("Keep one export of usage_cost."));
        }
        match table.bytes(amount) {
            [] => table.warn("the amount is empty, so that month is estimated"),
            _ => usage.add_billed(month, id, table.money(amount)?),
        }
    }
    Ok(())
}

impl Exports {
    pub fn usage(&self) -> Result<Usage> {
        let mut usage = Usage {
            origin: self.describe(),
            read_at: Timestamp::now(),
            ..Usage::default()
        };
        let (files, mut found) = (self.files()?, false);
        let mut seen = (files.len() > 1).then(Seen::default);
        for file in files {
            match file? {
                Export::Table(content @ (Content::Mar | Content::Bill), mut table) => {
                    match content {
                        Content::Mar => {
                            read_mar(&mut table, self.dates, &mut usage, seen.as_mut())?
                        }
                        _ => read_bill(&mut table, self.dates, &mut usage)?,
                    }
                    usage.warnings.extend(table.finish());
                    found = true;
                }
                Export::Table(Content::Credits, _) => usage.warnings.push(CREDITS.into()),
                Export::Unknown(path) => usage.warnings.push(unread(&path)),
                Export::Table(..) | Export::Lines(_) => {}
            }
        }
        let none = || {
            self.none_has("header with the columns of incremental_mar, such as measured_date and incremental_rows")
        };
        if found {
            Ok(usage)
        } else {
            Err(none().hint("`fivekeep cost --sql` prints the query to export."))
        }
    }
}
