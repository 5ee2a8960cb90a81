//! Events, and names for their ids, from exported files.

use std::array;

use itertools::Itertools;
use jiff::Timestamp;

use super::{
    exports::{Content, Export, Exports, unknown_file_warning},
    log_lines::read_log_lines,
    platform::{AUDIT_COLUMNS, CONNECTION_ID_COLUMNS, DESTINATION_COLUMNS, audit_row},
    table::Table,
    values::{DayOrder, non_empty},
};
use crate::{
    account::Account,
    activity::{Event, Filter, Names, Origin, Timeline},
    error::Result,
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

fn read_log(
    table: &mut Table,
    dates: Option<DayOrder>,
    timeline: &mut Timeline,
    filter: &Filter,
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
        let name = table.text(name_column)?;
        timeline.saw(Origin::Log, time);
        // A payload that was cut off may end inside a character.
        let payload = String::from_utf8_lossy(table.bytes(payload_column));
        if !filter.covers(time) || !Event::may_matter(name, &payload) {
            continue;
        }
        let id = non_empty(table.text(id_column)?);
        let old_id = non_empty(table.text(old_id_column)?);
        let bare = Event {
            connection: id.or(old_id),
            ..Event::new(time, name, Origin::Log)
        };
        if let Some(event) = bare.with_payload(&payload) {
            timeline.add(event, filter);
        }
    }
    Ok(())
}

fn read_audit(
    table: &mut Table,
    dates: Option<DayOrder>,
    timeline: &mut Timeline,
    filter: &Filter,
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
        let row = audit_row(time, array::from_fn(|index| cells[index].as_ref()));
        timeline.add(row.to_event(), filter);
    }
    Ok(())
}

impl Exports {
    fn names(&self) -> Result<Names> {
        let mut names = Names::default();
        // A single file may be a pipe, so it is read only once, for its events.
        if !self.path.is_dir() {
            return Ok(names);
        }
        for file in self.files()? {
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
        for file in self.files()? {
            match file? {
                Export::Table(Content::Log, mut table) => {
                    read_log(&mut table, self.dates, &mut timeline, filter)?;
                    timeline.warnings.extend(table.finish());
                    has_log = true;
                }
                Export::Table(Content::Audit, mut table) => {
                    read_audit(&mut table, self.dates, &mut timeline, filter)?;
                    timeline.warnings.extend(table.finish());
                    has_log = true;
                }
                Export::Lines(path) => {
                    read_log_lines(&path, &mut timeline, filter)?;
                    has_log = true;
                }
                Export::Unknown(path) => timeline.warnings.push(unknown_file_warning(&path)),
                Export::Table(..) => {}
            }
        }
        if !has_log {
            return Err(self.lacks("header of the log or audit_trail table, and no JSON lines"));
        }
        Ok(timeline)
    }
}
