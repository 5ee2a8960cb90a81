//! Fivetran's events inside a log service's export. Envelopes differ and change, so an event is
//! known by its own fields wherever in a record it lies.

use std::path::Path;

use serde_json::{Map, Value};

use crate::activity::event::{Event, Origin};
use crate::activity::filter::Filter;
use crate::activity::timeline::Timeline;
use crate::error::{Error, Result};
use crate::files::cannot_read;
use crate::table::json::{Record, Records};
use crate::table::{Table, WrittenTime, is_workbook, json};
use crate::text;

/// A log service may begin with lines of its own.
const FIRST_EVENT_WITHIN: usize = 200;

/// A field's name as Fivetran sent it. Azure Monitor adds its type, and a flattened export the
/// envelope's path.
pub fn own_name(name: &str) -> &str {
    let name = name.trim_end_matches(" [UTC]").trim_start_matches('@');
    let inner = ["jsonPayload.", "attributes."]
        .iter()
        .find_map(|path| name.strip_prefix(path))
        .unwrap_or(name);
    ["_s", "_t", "_g", "_d", "_b"]
        .iter()
        .find_map(|kind| inner.strip_suffix(kind))
        .unwrap_or(inner)
}

struct Fields<'a>(&'a Map<String, Value>);

impl Fields<'_> {
    /// The first of these that has any text.
    fn text(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|wanted| {
            let mut named = self.0.iter().filter(|(name, _)| own_name(name) == *wanted);
            named
                .find_map(|(_, value)| value.as_str().filter(|text| !text.is_empty()))
                .map(String::from)
        })
    }

    /// `data`, or the fields into which it was flattened.
    fn payload(&self) -> String {
        let mut flattened = Map::new();
        for (name, value) in self
            .0
            .iter()
            .filter(|(_, value)| !value.is_null() && *value != "")
        {
            match own_name(name).strip_prefix("data") {
                Some("") => {
                    return value
                        .as_str()
                        .map_or_else(|| value.to_string(), String::from);
                }
                Some(rest) => flattened.extend(
                    rest.strip_prefix(['.', '_'])
                        .map(|field| (field.to_owned(), value.clone())),
                ),
                None => {}
            }
        }
        Value::Object(flattened).to_string()
    }
}

/// An event as Fivetran sent it.
struct Sent {
    name: String,
    created: String,
    connection_id: Option<String>,
    connection_name: Option<String>,
    payload: String,
}

/// An envelope may repeat the event's fields beside the original, which then counts alone.
fn find_events(value: &Value, found: &mut Vec<Sent>) {
    match value {
        Value::Array(items) => {
            for item in items {
                find_events(item, found);
            }
        }
        Value::String(line) if line.contains("\"event\"") => {
            if let Some(inner) =
                json::object_on(line).and_then(|json| serde_json::from_str(json).ok())
            {
                find_events(&inner, found);
            }
        }
        Value::Object(object) => {
            let before = found.len();
            for (_, inner) in object
                .iter()
                .filter(|(name, _)| own_name(name) != "data" || !object.contains_key("event"))
            {
                find_events(inner, found);
            }
            let fields = Fields(object);
            if found.len() == before
                && let Some(name) = fields.text(&["event"])
                && let Some(created) = fields.text(&["created"])
            {
                found.push(Sent {
                    name,
                    created,
                    connection_id: fields.text(&["connection_id", "connector_id"]),
                    connection_name: fields.text(&["connection_name", "connector_name"]),
                    payload: fields.payload(),
                });
            }
        }
        _ => {}
    }
}

fn events_in(record: Record) -> Result<Vec<Sent>, String> {
    let mut found = Vec::new();
    find_events(&record.value?, &mut found);
    if found.is_empty() {
        return Err("it holds no object with Fivetran's `event` and `created`".into());
    }
    Ok(found)
}

/// Whether a header could be that of a log service's CSV.
fn may_head_events(headers: &[String]) -> bool {
    let has = |wanted: &str| {
        headers
            .iter()
            .any(|header| own_name(header).eq_ignore_ascii_case(wanted))
    };
    (has("event") && has("created"))
        || ["_raw", "message", "content", "jsonPayload"]
            .into_iter()
            .any(has)
}

/// JSON as it is, and each row of a table as an object.
fn records(path: &Path) -> Result<Option<Records>> {
    if !is_workbook(path)
        && let Some(records) = json::records(path)?
    {
        return Ok(Some(records));
    }
    let Some(mut table) = Table::open(path, &may_head_events)? else {
        return Ok(None);
    };
    let mut next = move || {
        if !table.next_row()? {
            return Ok(None);
        }
        let cells = table.headers.iter().enumerate().map(|(column, header)| {
            (
                header.clone(),
                String::from_utf8_lossy(table.bytes(column)).into(),
            )
        });
        Ok(Some(Record {
            number: table.line(),
            value: Ok(Value::Object(cells.collect())),
        }))
    };
    Ok(Some(Box::new(std::iter::from_fn(move || {
        next().transpose()
    }))))
}

/// A file in which no record is whole JSON gets an error that says so.
pub fn has_events(path: &Path) -> Result<bool> {
    let mut first_broken = None;
    let mut has_whole_record = false;
    for record in records(path)?
        .into_iter()
        .flatten()
        .take(FIRST_EVENT_WITHIN)
    {
        let record = record?;
        if let Err(why) = &record.value {
            first_broken.get_or_insert(format!("line {}: {why}", record.number));
            continue;
        }
        has_whole_record = true;
        if events_in(record).is_ok() {
            return Ok(true);
        }
    }
    match first_broken {
        Some(problem) if !has_whole_record => Err(cannot_read(path, problem)),
        _ => Ok(false),
    }
}

fn add(sent: Sent, timeline: &mut Timeline, filter: &Filter) -> Result<(), String> {
    let time = WrittenTime::parse(&sent.created, || None)
        .map_err(|why| format!("`created` {why}"))?
        .instant();
    timeline.saw(Origin::LogService, time);
    let bare = Event {
        connection: sent.connection_id,
        connection_name: sent.connection_name,
        ..Event::new(time, &sent.name, Origin::LogService)
    };
    if Event::may_matter(&sent.name, &sent.payload)
        && let Some(event) = bare.with_payload(&sent.payload)
    {
        timeline.add(event, filter);
    }
    Ok(())
}

/// One broken line must not hide a million good ones, so it is named in a warning.
pub fn read_service_log(path: &Path, timeline: &mut Timeline, filter: &Filter) -> Result<()> {
    let mut has_good_event = false;
    let mut broken = 0;
    let mut first_problem = None;
    for record in records(path)?.into_iter().flatten() {
        let record = record?;
        let number = record.number;
        let outcomes = match events_in(record) {
            Ok(events) => events
                .into_iter()
                .map(|sent| add(sent, timeline, filter))
                .collect(),
            Err(why) => vec![Err(why)],
        };
        has_good_event |= outcomes.iter().any(Result::is_ok);
        for why in outcomes.into_iter().filter_map(Result::err) {
            broken += 1;
            first_problem
                .get_or_insert_with(|| format!("{}, line {number}: {why}", path.display()));
        }
    }
    match first_problem {
        Some(problem) if !has_good_event => return Err(Error::input(problem)),
        Some(problem) => timeline.warnings.push(format!(
            "{problem}; {} could not be read",
            text::count(broken, "line")
        )),
        None => {}
    }
    Ok(())
}
