//! Events from exported tables, and from the JSON lines of a log service.

use std::{
    io::{BufRead, BufReader, Read},
    path::Path,
};

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    DayOrder, Exports,
    exports::{Content, Export, unread},
    table::{LONGEST_ROW, Table, open_text},
    values::Written,
};
use crate::{
    account::Account,
    activity::{Event, Filter, Names, Origin, Timeline},
    error::{Error, Result},
    store::files::cannot_read,
    text,
};

pub const CONNECTION_ID_COLUMNS: [&str; 2] = ["connection_id", "connector_id"];
/// In the order in which [`audited`] takes them.
pub const AUDIT_COLUMNS: [&str; 9] = [
    "user_id",
    "action",
    "interaction_method",
    "primary_resource_type",
    "primary_resource_id",
    "secondary_resource_type",
    "secondary_resource_id",
    "old_values",
    "new_values",
];

pub fn present(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

pub fn audited(time: Timestamp, cells: [&str; 9]) -> Event {
    let [
        user,
        action,
        method,
        first_kind,
        first,
        second_kind,
        second,
        old,
        new,
    ] = cells;
    Event::audited(
        time,
        [user, action, method],
        [(first_kind, first), (second_kind, second)],
        old,
        new,
    )
}

fn read_names(table: &mut Table, content: Content, names: &mut Names) -> Result<()> {
    let (id, name) = match content {
        Content::Users => (table.require(&["id"])?, table.require(&["email"])?),
        _ => (
            table.require(&["connection_id", "connector_id", "id"])?,
            table.require(&["connection_name", "connector_name"])?,
        ),
    };
    let destination = table.column(&super::usage_files::DESTINATION_COLUMNS)?;
    while table.next_row()? {
        match (
            content,
            present(table.text(id)?).zip(present(table.text(name)?)),
        ) {
            (Content::Users, found) => names.others.extend(found),
            (_, Some((id, name))) => {
                _ = names
                    .connections
                    .insert(id, (name, present(table.text(destination)?)))
            }
            (_, None) => {}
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
    let (time, name, data) = (
        table.require(&["time_stamp"])?,
        table.require(&["message_event"])?,
        table.column(&["message_data"])?,
    );
    let ids = [
        table.column(&CONNECTION_ID_COLUMNS[..1])?,
        table.column(&CONNECTION_ID_COLUMNS[1..])?,
    ];
    while table.next_row()? {
        if table.passes_over_remark() {
            continue;
        }
        let (time, name) = (table.time(time, dates)?, table.text(name)?);
        timeline.saw(Origin::Log, time);
        // A payload that was cut off may end inside a character.
        let payload = String::from_utf8_lossy(table.bytes(data));
        if filter.covers(time) && Event::may_matter(name, &payload) {
            let connection = present(table.text(ids[0])?).or(present(table.text(ids[1])?));
            let event = Event {
                connection,
                ..Event::new(time, name, Origin::Log)
            }
            .with_payload(&payload);
            event
                .into_iter()
                .for_each(|event| timeline.add(event, filter));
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
    let time = table.require(&["captured_at"])?;
    table.require(&["action"])?;
    let columns: Vec<_> = AUDIT_COLUMNS
        .iter()
        .map(|name| table.column(&[name]))
        .try_collect()?;
    while table.next_row()? {
        if !table.passes_over_remark() {
            let cells = columns
                .iter()
                .map(|at| String::from_utf8_lossy(table.bytes(*at)))
                .collect_vec();
            timeline.add(
                audited(
                    table.time(time, dates)?,
                    std::array::from_fn(|at| &*cells[at]),
                ),
                filter,
            );
        }
    }
    Ok(())
}

/// One streamed event. Here `event` is the name, where in the table it is the severity.
#[derive(Deserialize)]
struct Streamed<'a> {
    event: Option<String>,
    created: Option<String>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    connection_id: Option<String>,
    connector_id: Option<String>,
    connection_name: Option<String>,
    #[serde(borrow, rename = "jsonPayload")]
    nested: Option<Box<Streamed<'a>>>,
}

/// The line's time, and its event unless it is noise.
fn streamed(line: &str) -> Result<(Timestamp, Option<Event>), String> {
    let mut found: Streamed =
        serde_json::from_str(line).map_err(|_| "it is not a whole JSON object")?;
    let Streamed {
        event,
        created,
        data,
        connection_id,
        connector_id,
        connection_name,
        ..
    } = found.nested.take().map_or(found, |inner| *inner);
    let (name, created) = event
        .zip(created)
        .ok_or("it has no `event` and `created`")?;
    let time = Written::parse(&created, || None)
        .map_err(|why| format!("`created` {why}"))?
        .instant();
    let payload = data.map_or("", RawValue::get);
    let event = || Event {
        connection: connection_id.or(connector_id),
        connection_name,
        ..Event::new(time, &name, Origin::LogService)
    };
    Ok((
        time,
        Event::may_matter(&name, payload)
            .then(event)
            .and_then(|event| event.with_payload(payload)),
    ))
}

/// One broken line must not hide a million good ones, so it is named in a warning.
fn read_lines(path: &Path, timeline: &mut Timeline, filter: &Filter) -> Result<()> {
    let (mut reader, mut line) = (BufReader::new(open_text(path)?), Vec::new());
    let (mut good, mut broken, mut first_broken) = (0, 0, None);
    for number in 1.. {
        line.clear();
        match reader
            .by_ref()
            .take(LONGEST_ROW as u64)
            .read_until(b'\n', &mut line)
            .map_err(|error| cannot_read(path, error))?
        {
            0 => break,
            LONGEST_ROW => {
                return Err(Error::input(format!(
                    "{}, line {number}: it is longer than 16 MiB",
                    path.display()
                )));
            }
            _ if line.trim_ascii().is_empty() => continue,
            _ => {}
        }
        match streamed(&String::from_utf8_lossy(&line)) {
            Ok((time, event)) => {
                good += 1;
                timeline.saw(Origin::LogService, time);
                event
                    .into_iter()
                    .for_each(|event| timeline.add(event, filter));
            }
            Err(why) => {
                broken += 1;
                first_broken
                    .get_or_insert_with(|| format!("{}, line {number}: {why}", path.display()));
            }
        }
    }
    match first_broken {
        Some(first) if good == 0 => {
            return Err(Error::input(first)
                .hint("A log service's export has one JSON object on each line."));
        }
        first => timeline
            .warnings
            .extend(first.map(|first| {
                format!("{first}; {} could not be read", text::count(broken, "line"))
            })),
    }
    Ok(())
}

impl Exports {
    pub fn activity(&self, account: &Account, filter: &Filter) -> Result<Timeline> {
        let (mut timeline, mut found) = (Timeline::new(self.describe(), Timestamp::now()), false);
        // Names come first, because the filter may need them. A single file is read once, as it may be a pipe.
        for file in self
            .files()?
            .take(if self.path.is_dir() { usize::MAX } else { 0 })
        {
            if let Export::Table(content @ (Content::Users | Content::Connections), mut table) =
                file?
            {
                read_names(&mut table, content, &mut timeline.names)?;
            }
        }
        timeline.names.learn(account);
        for file in self.files()? {
            match file? {
                Export::Table(content @ (Content::Log | Content::Audit), mut table) => {
                    let read = if content == Content::Log {
                        read_log
                    } else {
                        read_audit
                    };
                    read(&mut table, self.dates, &mut timeline, filter)?;
                    timeline.warnings.extend(table.finish());
                    found = true;
                }
                Export::Lines(path) => {
                    found = read_lines(&path, &mut timeline, filter).map(|()| true)?
                }
                Export::Unknown(path) => timeline.warnings.push(unread(&path)),
                Export::Table(..) => {}
            }
        }
        if found {
            Ok(timeline)
        } else {
            Err(self.none_has("header of the log or audit_trail table, and no JSON lines"))
        }
    }
}
