//! A roster from an HR sheet or an identity provider's export.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use jiff::Timestamp;

use super::several_rows::{doubt_where_tabs_differ, keep_latest};
use super::unplaced::Signs;
use crate::error::{Error, Result};
use crate::roster::address::address;
use crate::roster::columns::{Columns, Layout};
use crate::roster::status::{Presence, is_placeholder, stands_for_no_date};
use crate::roster::{FileReading, KnownLayout, NOT_UNDERSTOOD, Roster, RosterRow, Status};
use crate::table::values::{DayOrder, excerpt};
use crate::table::{Rereadable, Table, non_empty};
use crate::text;

const MOST_PEOPLE: usize = 1_000_000;

/// Directories list groups and service principals beside people.
fn is_person(kind: &str) -> bool {
    matches!(
        text::squash(kind).as_str(),
        "" | "user" | "member" | "guest"
    )
}

/// "Leavers", or "Former staff".
fn is_of_leavers(tab: &str) -> bool {
    Presence::of_phrase(tab.trim_end_matches('s')) == Some(Presence::Gone)
}

/// A cell may list several groups. A group's address stands for its name.
fn group_names(cell: &str) -> Vec<String> {
    cell.split([';', '|', ',', '\n'])
        .filter_map(|group| group.split('@').next())
        .map(str::trim)
        .filter_map(non_empty)
        .collect()
}

/// One file, with how to read its rows.
struct Reader<'a> {
    table: Table,
    columns: Columns,
    layout: &'a Layout,
    dates: Option<DayOrder>,
    /// See [`FileReading::statuses`].
    statuses: BTreeMap<(String, &'static str), usize>,
}

impl Reader<'_> {
    /// One column that says gone is enough. Short of that, so is one that is not understood.
    fn status(&mut self) -> Result<Status> {
        let mut gone = None;
        let mut unclear = None;
        let mut is_here = false;
        for column in &self.columns.statuses {
            let header = &self.table.headers[column.position];
            let cell = self.table.text(column.position)?;
            if cell.is_empty() {
                continue;
            }
            let words = format!("{header}: {}", excerpt(cell));
            let meaning = match column.presence(cell, self.layout) {
                Some(Presence::Gone) => {
                    gone.get_or_insert(Status::Gone(words.clone()));
                    "gone"
                }
                Some(Presence::Here) => {
                    is_here = true;
                    "still here"
                }
                None => {
                    unclear
                        .get_or_insert(Status::Unclear(format!("\"{words}\" is not understood")));
                    NOT_UNDERSTOOD
                }
            };
            *self.statuses.entry((words, meaning)).or_default() += 1;
        }
        Ok(gone
            .or(unclear)
            .or(is_here.then_some(Status::Here))
            .unwrap_or_else(|| self.status_of_silence()))
    }

    fn status_of_silence(&self) -> Status {
        let has_no_last_days = self.columns.end_dates.is_empty();
        if let Some(tab) = self
            .table
            .sheet_name()
            .filter(|tab| has_no_last_days && is_of_leavers(tab))
        {
            return Status::Gone(format!("on the tab {tab}"));
        }
        let Columns {
            statuses,
            end_dates,
            has_unknown,
            ..
        } = &self.columns;
        if let Some(column) = statuses.iter().find(|column| !column.marks_leavers()) {
            return Status::Unclear(format!("{} is empty", self.table.headers[column.position]));
        }
        let is_plain_list =
            !has_unknown || self.layout.all_here || self.layout.only_group.is_some();
        if statuses.is_empty() && end_dates.is_empty() && !is_plain_list {
            return Status::Unclear("there is no known column for status or last day".into());
        }
        Status::Unstated
    }

    fn add_end_date(&self, entry: &mut RosterRow, column: usize) -> Result<()> {
        let cell = self.table.text(column)?;
        if stands_for_no_date(cell) {
            return Ok(());
        }
        if !cell.contains(|c: char| c.is_ascii_digit()) {
            if !matches!(entry.status, Status::Gone(_)) {
                entry.status = Status::Unclear(format!(
                    "\"{}: {}\" is not a date",
                    self.table.headers[column],
                    excerpt(cell)
                ));
            }
            return Ok(());
        }
        let day = self.table.day(column, self.dates)?;
        if !is_placeholder(day) {
            entry.end_date = Some(entry.end_date.map_or(day, |other| other.min(day)));
        }
        Ok(())
    }

    /// `None` for a row that is not a person's.
    fn entry(&mut self) -> Result<Option<RosterRow>> {
        if !is_person(self.table.text(self.columns.kind)?) {
            return Ok(None);
        }
        let mut entry = RosterRow::default();
        for column in &self.columns.addresses {
            entry.addresses.extend(address(self.table.text(*column)?));
        }
        if entry.addresses.is_empty() {
            self.table
                .warn("the row has no e-mail address, and was passed over");
            return Ok(None);
        }
        entry.status = self.status()?;
        for column in &self.columns.end_dates {
            self.add_end_date(&mut entry, *column)?;
        }
        if let Some(column) = self
            .columns
            .status_date
            .filter(|column| !self.table.bytes(*column).is_empty())
        {
            entry.status_since = Some(self.table.day(column, self.dates)?);
        }
        entry.groups = group_names(self.table.text(self.columns.group)?);
        entry.groups.extend(self.layout.only_group.clone());
        entry.job = non_empty(&String::from_utf8_lossy(self.table.bytes(self.columns.job)));
        Ok(Some(entry))
    }

    /// Gives the people, and how many rows were not a person's.
    fn read_all(&mut self) -> Result<(Vec<RosterRow>, usize)> {
        let mut entries = Vec::new();
        let mut other_rows = 0;
        let mut signs = Signs::default();
        while self.table.next_row()? {
            if entries.len() >= MOST_PEOPLE {
                return Err(self.table.error("a roster has at most a million rows"));
            }
            let Some(entry) = self.entry()? else {
                other_rows += 1;
                continue;
            };
            for column in &self.columns.unplaced {
                signs.look(&self.table, *column, entries.len());
            }
            entries.push(entry);
        }
        signs.mark(&self.table.headers, &mut entries);
        Ok((entries, other_rows))
    }

    fn reading_of(&self, path: &Path) -> FileReading {
        FileReading {
            path: path.into(),
            headers: self.table.headers.clone(),
            layout: self.layout.clone(),
            columns: self.columns_in_words(),
            statuses: BTreeMap::new(),
        }
    }

    fn is_plain_list(&self) -> bool {
        let Columns {
            statuses,
            end_dates,
            has_unknown,
            ..
        } = &self.columns;
        statuses.is_empty()
            && end_dates.is_empty()
            && !has_unknown
            && self.layout.only_group.is_none()
    }

    fn columns_in_words(&self) -> Vec<String> {
        let Columns {
            addresses,
            statuses,
            end_dates,
            ..
        } = &self.columns;
        let statuses = statuses.iter().map(|column| column.position).collect();
        let kinds = [
            ("address", addresses),
            ("status", &statuses),
            ("last day", end_dates),
        ];
        let lines = kinds.map(|(kind, columns)| {
            if columns.is_empty() {
                return format!("{kind}: none found");
            }
            format!(
                "{kind}: {}",
                text::list(columns.iter().map(|column| &self.table.headers[*column]))
            )
        });
        lines.into()
    }
}

fn has_several_cells(row: &[String]) -> bool {
    row.iter().filter(|cell| !cell.is_empty()).count() > 1
}

/// Never empty.
fn open_roster(path: &Path, layout: &Layout) -> Result<Vec<Table>> {
    // A title of one cell, such as "E-mail list", is the header only if no wider row is.
    let is_wide_header = |row: &[String]| has_several_cells(row) && layout.is_header(row);
    let wide = Table::open_all(path, &is_wide_header)?;
    let any = Table::open_all(path, &|row| layout.is_header(row))?;
    // A tab may be a bare list of addresses.
    let bare = |table: &Table| {
        wide.is_empty()
            || (table.sheet_name().is_some()
                && table.headers.len() == 1
                && !wide
                    .iter()
                    .any(|other| other.sheet_name() == table.sheet_name()))
    };
    let narrow = any.into_iter().filter(bare).collect_vec();
    if !wide.is_empty() || !narrow.is_empty() {
        return Ok(wide.into_iter().chain(narrow).collect());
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

/// What was said of this file's layout before, if nothing is said now.
fn layout_for<'a>(path: &Path, said: &'a Layout, known: &'a [KnownLayout]) -> Result<&'a Layout> {
    if *said != Layout::default() || known.is_empty() {
        return Ok(said);
    }
    let fitting = |row: &[String]| known.iter().find(|known| known.fits(row));
    let table = Table::open(path, &|row| fitting(row).is_some())?;
    Ok(table
        .and_then(|table| fitting(&table.headers))
        .map_or(said, |known| &known.layout))
}

pub fn read_roster(
    given: &Path,
    said: &Layout,
    known: &[KnownLayout],
    dates: Option<DayOrder>,
) -> Result<Roster> {
    let file = Rereadable::of(given)?;
    let layout = layout_for(&file.path, said, known)?;
    let name = given.display();
    let today = text::day(Timestamp::now());
    let mut reading: Option<FileReading> = None;
    let mut tabs = Vec::new();
    let mut warnings = Vec::new();
    for table in open_roster(&file.path, layout)? {
        let columns = layout
            .columns(&table.headers)
            .map_err(|error| error.about(table.place()))?;
        let mut reader = Reader {
            table,
            columns,
            layout,
            dates,
            statuses: BTreeMap::new(),
        };
        let (mut entries, other_rows) = reader.read_all()?;
        keep_latest(&mut entries, today);
        let tab = reader.table.sheet_name().cloned().unwrap_or_default();
        let is_list_of_those_here = reader.is_plain_list() && !is_of_leavers(&tab);
        let reading = reading.get_or_insert_with(|| reader.reading_of(given));
        for (status, count) in reader.statuses {
            *reading.statuses.entry(status).or_default() += count;
        }
        let part = reader
            .table
            .tab_name()
            .map_or(name.to_string(), |tab| format!("the tab {tab}"));
        warnings.extend(reader.table.finish());
        if other_rows > 0 {
            warnings.push(format!(
                "{} of {part} did not describe a person with an address",
                text::count(other_rows, "row")
            ));
        }
        if is_list_of_those_here {
            warnings.push(format!(
                "{part} has no status or last day, so it is taken as a list of who is still here"
            ));
        }
        tabs.push((tab, entries));
    }
    doubt_where_tabs_differ(&mut tabs, today);
    let entries = tabs
        .into_iter()
        .flat_map(|(_, entries)| entries)
        .collect_vec();
    if entries.is_empty() {
        return Err(Error::input(format!(
            "{name}: no row has an e-mail address"
        )));
    }
    Ok(Roster {
        origin: given
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        file: reading,
        entries,
        only_group: layout.only_group.clone(),
        warnings,
        ..Roster::default()
    })
}
