//! Events, and names for their ids, from exported files.

use std::array;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::de::IgnoredAny;

use super::audit_columns::{AUDIT_COLUMNS, audit_row};
use super::service_log::{has_events, read_service_log};
use crate::account::Account;
use crate::activity::event::{Event, Origin};
use crate::activity::filter::Filter;
use crate::activity::names::Names;
use crate::activity::timeline::Timeline;
use crate::activity::uses::Uses;
use crate::error::Result;
use crate::table::values::DayOrder;
use crate::table::{
    CONNECTION_ID_COLUMNS, Content, DESTINATION_COLUMNS, Export, Exports, Skipped, Table, non_empty,
};

/// Reads the table of users, or that of connections.
fn read_names(table: &mut Table, content: Content, names: &mut Names) -> Result<()> {
    let (id_column, name_column) = match content {
        Content::Users => (table.require(&["id"])?, table.require(&["email"])?),
        _ => (
            table.require(&["connection_id", "connector_id", "id"])?,
            table.require(&["connection_name", "connector_name"])?,
        ),
    };
    let destination_column = table.column(&DESTINATION_COLUMNS)?;
    while table.next_row()? {
        let id = table.text(id_column)?.to_owned();
        let name = table.text(name_column)?.to_owned();
        if id.is_empty() || name.is_empty() {
            continue;
        }
        if content == Content::Users {
            names.others.insert(id, name);
        } else {
            let destination = non_empty(table.text(destination_column)?);
            names.connections.insert(id, (name, destination));
        }
    }
    Ok(())
}

/// Whether some JSON is broken by a backslash before each quote, or by doubled backslashes.
fn is_escaped(json: &str) -> bool {
    let is_whole = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    json.starts_with("{\\")
        || (json.contains(r#"\\""#) && !is_whole(json) && is_whole(&json.replace(r"\\", r"\")))
}

struct LogRow<'a> {
    time: Timestamp,
    name: &'a str,
    connection: &'a str,
    payload: &'a str,
}

impl LogRow<'_> {
    fn bare(&self) -> Event {
        Event {
            connection: non_empty(self.connection),
            ..Event::new(self.time, self.name, Origin::Log)
        }
    }

    /// `None` for sync noise.
    fn change(&self) -> Option<Event> {
        Event::may_matter(self.name, self.payload)
            .then(|| self.bare().with_payload(self.payload))?
    }
}

fn read_log(
    table: &mut Table,
    dates: Option<DayOrder>,
    mut take: impl FnMut(&LogRow),
) -> Result<()> {
    let time_column = table.require(&["time_stamp"])?;
    let name_column = table.require(&["message_event"])?;
    let payload_column = table.column(&["message_data"])?;
    let [id_header, old_id_header] = CONNECTION_ID_COLUMNS;
    let id_column = table.column(&[id_header])?;
    let old_id_column = table.column(&[old_id_header])?;
    while table.next_row()? {
        if table.passes_over_remark() {
            continue;
        }
        let time = table.time(time_column, dates)?;
        // A payload that was cut off may end inside a character.
        let payload = String::from_utf8_lossy(table.bytes(payload_column));
        if is_escaped(&payload) {
            return Err(table.backslash_escapes());
        }
        let connection = match table.text(id_column)? {
            "" => table.text(old_id_column)?,
            id => id,
        };
        take(&LogRow {
            time,
            name: table.text(name_column)?,
            connection,
            payload: &payload,
        });
    }
    Ok(())
}

fn read_audit(
    table: &mut Table,
    dates: Option<DayOrder>,
    mut take: impl FnMut(Event),
) -> Result<()> {
    let time_column = table.require(&["captured_at"])?;
    table.require(&["action"])?;
    let columns: Vec<_> = AUDIT_COLUMNS
        .iter()
        .map(|name| table.column(&[name]))
        .try_collect()?;
    while table.next_row()? {
        if table.passes_over_remark() {
            continue;
        }
        let time = table.time(time_column, dates)?;
        let cells = columns
            .iter()
            .map(|column| String::from_utf8_lossy(table.bytes(*column)))
            .collect_vec();
        if cells.iter().any(|cell| is_escaped(cell)) {
            return Err(table.backslash_escapes());
        }
        let row = audit_row(time, array::from_fn(|index| cells[index].as_ref()));
        take(row.to_event());
    }
    Ok(())
}

fn add_to_timeline(row: &LogRow, timeline: &mut Timeline, filter: &Filter) {
    timeline.saw(Origin::Log, row.time);
    if filter.covers(row.time)
        && let Some(event) = row.change()
    {
        timeline.add(event, filter);
    }
}

fn add_to_uses(row: &LogRow, uses: &mut Uses, names: &Names) {
    let actor = row.change().map(|event| event.actor.unwrap_or_default());
    uses.add_event(&row.bare(), actor.as_deref(), names);
}

impl Exports {
    /// `None` if there is no export of the `log` table.
    pub fn uses(&self, account: &Account, since: Date) -> Result<Option<Uses>> {
        let mut names = self.names()?;
        names.learn(account);
        let mut uses = Uses::since(since);
        let mut has_log = false;
        for file in self.files(has_events)? {
            match file? {
                Export::Table(Content::Log, mut table) => {
                    read_log(&mut table, self.dates, |row| {
                        add_to_uses(row, &mut uses, &names);
                    })?;
                    has_log = true;
                }
                Export::Table(Content::Audit, mut table) => {
                    read_audit(&mut table, self.dates, |event| {
                        uses.add_event(&event, event.actor.as_deref(), &names);
                    })?;
                }
                // It may be the part of the log that shows a use.
                Export::Unreadable(error) => return Err(error),
                _ => {}
            }
        }
        Ok(has_log.then_some(uses))
    }

    fn names(&self) -> Result<Names> {
        let mut names = Names::default();
        // A single file may be a pipe, so it is read only once, for its events.
        if !self.path.is_dir() {
            return Ok(names);
        }
        for file in self.files(has_events)? {
            if let Export::Table(content, mut table) = file?
                && matches!(content, Content::Users | Content::Connections)
            {
                read_names(&mut table, content, &mut names)?;
            }
        }
        Ok(names)
    }

    pub fn activity(&self, account: &Account, filter: &Filter) -> Result<Timeline> {
        let mut timeline = Timeline::new(self.describe(), Timestamp::now());
        // Names come first, because the filter may need them.
        timeline.names = self.names()?;
        timeline.names.learn(account);

        let mut has_log = false;
        let mut skipped = Skipped::default();
        for file in self.files(has_events)? {
            match file? {
                Export::Table(Content::Log, mut table) => {
                    read_log(&mut table, self.dates, |row| {
                        add_to_timeline(row, &mut timeline, filter);
                    })?;
                    timeline.warnings.extend(table.finish());
                    has_log = true;
                }
                Export::Table(Content::Audit, mut table) => {
                    read_audit(&mut table, self.dates, |event| timeline.add(event, filter))?;
                    timeline.warnings.extend(table.finish());
                    has_log = true;
                }
                Export::ServiceLog(path) => {
                    read_service_log(&path, &mut timeline, filter)?;
                    has_log = true;
                }
                other => skipped.note(other),
            }
        }
        if !has_log {
            return Err(self.lacks(
                "header of the log or audit_trail table, and none of Fivetran's events",
                skipped,
            ));
        }
        timeline.warnings.extend(skipped.warnings());
        Ok(timeline)
    }
}
