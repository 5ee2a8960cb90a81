//! A roster from an HR sheet or an identity provider's export.

use std::path::Path;

use itertools::Itertools;

use super::{DayOrder, table::Table, values::excerpt};
use crate::{
    error::{Error, Result},
    roster::{Columns, Entry, Layout, Presence, Roster, address},
    text,
};

const MOST_PEOPLE: usize = 1_000_000;

/// `None` for a row that is not a person's.
fn entry(
    table: &mut Table,
    columns: &Columns,
    layout: &Layout,
    dates: Option<DayOrder>,
) -> Result<Option<Entry>> {
    if !matches!(
        text::squash(table.text(columns.kind)?).as_str(),
        "" | "user" | "member" | "guest"
    ) {
        return Ok(None);
    }
    let addresses: Vec<_> = columns
        .addresses
        .iter()
        .map(|at| table.text(*at))
        .filter_map_ok(address)
        .try_collect()?;
    if addresses.is_empty() {
        table.warn("the row has no e-mail address, and was passed over");
        return Ok(None);
    }
    let status = table.text(columns.status.map(|(at, _)| at))?.to_owned();
    let gone = match columns
        .status
        .map(|(at, truth)| (at, layout.presence(&status, truth)))
    {
        Some((at, Some(Presence::Gone))) => Some(format!("{}: {status}", table.headers[at])),
        Some((_, None)) => {
            table.warn(format!(
                "the status \"{}\" is taken as still here; if it means gone, give it with --left",
                excerpt(&status)
            ));
            None
        }
        _ => None,
    };
    let is_open_ended = |at: &usize| {
        table.text(*at).is_ok_and(|cell| {
            matches!(
                text::squash(cell).as_str(),
                "" | "na" | "none" | "never" | "ongoing"
            )
        })
    };
    let end_date = columns
        .end_date
        .filter(|at| !is_open_ended(at))
        .map(|at| table.day(at, dates))
        .transpose()?;
    let is_active = gone.is_none() && !status.is_empty();
    // A group's address stands for its name.
    let groups = table
        .text(columns.group)?
        .split([';', '|', ',', '\n'])
        .filter_map(|group| group.split('@').next())
        .map(str::trim);
    let groups = groups
        .filter(|group| !group.is_empty())
        .map(String::from)
        .chain(layout.only_group.clone())
        .collect();
    let job = Some(String::from_utf8_lossy(table.bytes(columns.job)).into_owned())
        .filter(|job| !job.is_empty());
    Ok(Some(Entry {
        addresses,
        is_active,
        gone,
        end_date,
        job,
        groups,
    }))
}

pub fn read_roster(path: &Path, layout: &Layout, dates: Option<DayOrder>) -> Result<Roster> {
    // A title of one cell, such as "E-mail list", is the header only if no wider row is.
    let is_wide = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count() > 1;
    let wide = Table::open(path, &|row| is_wide(row) && layout.is_header(row))?;
    let Some(mut table) = wide.map_or_else(
        || Table::open(path, &|row| layout.is_header(row)),
        |table| Ok(Some(table)),
    )?
    else {
        let first = Table::open(path, &is_wide)?.map(|table| {
            format!(
                " The first row has: {}.",
                excerpt(&table.headers.join(", "))
            )
        });
        let wanted = layout
            .email
            .as_ref()
            .map_or("column of e-mail addresses".into(), |name| {
                format!("column \"{name}\"")
            });
        return Err(
            Error::input(format!("{}: found no {wanted}", path.display())).hint(format!(
                "Name its header with --email-column.{}",
                first.unwrap_or_default()
            )),
        );
    };
    let columns = layout
        .columns(&table.headers)
        .map_err(|error| error.about(format!("{}, line {}", path.display(), table.line())))?;
    let (mut entries, mut others) = (Vec::new(), 0);
    while table.next_row()? {
        match entry(&mut table, &columns, layout, dates)? {
            _ if entries.len() >= MOST_PEOPLE => {
                return Err(table.error("a roster has at most a million rows"));
            }
            Some(entry) => entries.push(entry),
            None => others += 1,
        }
    }
    if entries.is_empty() {
        return Err(Error::input(format!(
            "{}: no row has an e-mail address",
            path.display()
        )));
    }
    let others = (others > 0).then(|| {
        format!(
            "{} of {} did not describe a person with an address",
            text::count(others, "row"),
            path.display()
        )
    });
    let blind = (columns.status.is_none() && columns.end_date.is_none() && layout.only_group.is_none()).then(|| {
    format!("{} has no known column for status or last day, so everyone in it counts as still here; --status-column or --end-date-column names one", path.display())
});
    let origin = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    Ok(Roster {
        origin,
        entries,
        only_group: layout.only_group.clone(),
        warnings: table
            .finish()
            .into_iter()
            .chain(others)
            .chain(blind)
            .collect(),
    })
}
