//! A roster from an HR sheet or an identity provider's export.

use std::path::Path;

use jiff::civil::Date;

use super::{
    table::Table,
    values::{DayOrder, excerpt, non_empty},
};
use crate::roster::Status;
use crate::{
    error::{Error, Result},
    roster::{Columns, Entry, Layout, Presence, Roster, StatusColumn, address},
    text,
};

const MOST_PEOPLE: usize = 1_000_000;

/// Directories list groups and service principals beside people.
fn is_person(kind: &str) -> bool {
    matches!(
        text::squash(kind).as_str(),
        "" | "user" | "member" | "guest"
    )
}

fn is_open_ended(end_date: &str) -> bool {
    matches!(
        text::squash(end_date).as_str(),
        "" | "na" | "none" | "never" | "ongoing"
    )
}

/// A cell may list several groups. A group's address stands for its name.
fn group_names(cell: &str) -> Vec<String> {
    cell.split([';', '|', ',', '\n'])
        .filter_map(|group| group.split('@').next())
        .map(str::trim)
        .filter_map(non_empty)
        .collect()
}

fn read_status(table: &Table, column: StatusColumn, layout: &Layout) -> Result<Status> {
    let status = table.text(column.position)?;
    Ok(match column.presence(status, &layout.left) {
        Some(Presence::Gone) => {
            Status::Gone(format!("{}: {status}", table.headers[column.position]))
        }
        Some(Presence::Here) if status.is_empty() => Status::Unstated,
        Some(Presence::Here) => Status::Here,
        None => Status::Unclear(format!("the status \"{}\" is not known", excerpt(status))),
    })
}

fn read_end_date(
    table: &Table,
    columns: &Columns,
    dates: Option<DayOrder>,
) -> Result<Option<Date>> {
    let Some(column) = columns.end_date else {
        return Ok(None);
    };
    if is_open_ended(table.text(column)?) {
        return Ok(None);
    }
    table.day(column, dates).map(Some)
}

/// `None` for a row that is not a person's.
fn read_entry(
    table: &mut Table,
    columns: &Columns,
    layout: &Layout,
    dates: Option<DayOrder>,
) -> Result<Option<Entry>> {
    if !is_person(table.text(columns.kind)?) {
        return Ok(None);
    }
    let mut entry = Entry::default();
    for column in &columns.addresses {
        if let Some(address) = address(table.text(*column)?) {
            entry.addresses.push(address);
        }
    }
    if entry.addresses.is_empty() {
        table.warn("the row has no e-mail address, and was passed over");
        return Ok(None);
    }
    if let Some(column) = columns.status {
        entry.status = read_status(table, column, layout)?;
    }
    entry.end_date = read_end_date(table, columns, dates)?;
    entry.groups = group_names(table.text(columns.group)?);
    if let Some(group) = &layout.only_group {
        entry.groups.push(group.clone());
    }
    entry.job = non_empty(&String::from_utf8_lossy(table.bytes(columns.job)));
    Ok(Some(entry))
}

fn has_several_cells(row: &[String]) -> bool {
    row.iter().filter(|cell| !cell.is_empty()).count() > 1
}

fn open_roster(path: &Path, layout: &Layout) -> Result<Table> {
    // A title of one cell, such as "E-mail list", is the header only if no wider row is.
    let is_wide_header = |row: &[String]| has_several_cells(row) && layout.is_header(row);
    if let Some(table) = Table::open(path, &is_wide_header)? {
        return Ok(table);
    }
    if let Some(table) = Table::open(path, &|row| layout.is_header(row))? {
        return Ok(table);
    }

    let wanted = match &layout.email {
        Some(name) => format!("column \"{name}\""),
        None => "column of e-mail addresses".into(),
    };
    let mut hint = String::from("Name its header with --email-column.");
    if let Some(table) = Table::open(path, &has_several_cells)? {
        let first_row = excerpt(&table.headers.join(", "));
        hint += &format!(" The first row has: {first_row}.");
    }
    Err(Error::input(format!("{}: found no {wanted}", path.display())).hint(hint))
}

pub fn read_roster(path: &Path, layout: &Layout, dates: Option<DayOrder>) -> Result<Roster> {
    let mut table = open_roster(path, layout)?;
    let columns = layout
        .columns(&table.headers)
        .map_err(|error| error.about(table.place()))?;
    let mut entries = Vec::new();
    let mut other_rows = 0;
    while table.next_row()? {
        let entry = read_entry(&mut table, &columns, layout, dates)?;
        if entries.len() >= MOST_PEOPLE {
            return Err(table.error("a roster has at most a million rows"));
        }
        match entry {
            Some(entry) => entries.push(entry),
            None => other_rows += 1,
        }
    }
    let file = path.display();
    if entries.is_empty() {
        return Err(Error::input(format!(
            "{file}: no row has an e-mail address"
        )));
    }

    let mut warnings = table.finish();
    if other_rows > 0 {
        let rows = text::count(other_rows, "row");
        warnings.push(format!(
            "{rows} of {file} did not describe a person with an address"
        ));
    }
    if columns.status.is_none() && columns.end_date.is_none() && layout.only_group.is_none() {
        warnings.push(format!(
            "{file} has no known column for status or last day, so everyone in it counts as still \
             here; --status-column or --end-date-column names one"
        ));
    }
    let file_name = path.file_name().unwrap_or_default();
    Ok(Roster {
        origin: file_name.to_string_lossy().into_owned(),
        entries,
        only_group: layout.only_group.clone(),
        warnings,
        ..Roster::default()
    })
}
