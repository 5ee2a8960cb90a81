//! Events from the JSON lines of a log service.

use std::{
    io::{BufRead, BufReader, Read},
    path::Path,
};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    table::{LONGEST_ROW, open_text},
    values::WrittenTime,
};
use crate::{
    activity::{Event, Filter, Origin, Timeline},
    error::{Error, Result},
    store::files::cannot_read,
    text,
};

#[derive(Deserialize)]
struct LogLine<'a> {
    /// The event's name, where in the `log` table it is the severity.
    event: Option<String>,
    created: Option<String>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    connection_id: Option<String>,
    connector_id: Option<String>,
    connection_name: Option<String>,
    /// Google Cloud Logging wraps Fivetran's line in one of its own.
    #[serde(borrow, rename = "jsonPayload")]
    wrapped: Option<Box<LogLine<'a>>>,
}

/// The line's time, and its event unless it is noise.
fn parse_line(json: &str) -> Result<(Timestamp, Option<Event>), String> {
    let outer: LogLine = serde_json::from_str(json).map_err(|_| "it is not a whole JSON object")?;
    let line = match outer.wrapped {
        Some(inner) => *inner,
        None => outer,
    };
    let (Some(name), Some(created)) = (line.event, line.created) else {
        return Err("it has no `event` and `created`".into());
    };
    let time = WrittenTime::parse(&created, || None)
        .map_err(|why| format!("`created` {why}"))?
        .instant();
    let payload = line.data.map_or("", RawValue::get);
    if !Event::may_matter(&name, payload) {
        return Ok((time, None));
    }
    let event = Event {
        connection: line.connection_id.or(line.connector_id),
        connection_name: line.connection_name,
        ..Event::new(time, &name, Origin::LogService)
    };
    Ok((time, event.with_payload(payload)))
}

/// One broken line must not hide a million good ones, so it is named in a warning.
pub fn read_log_lines(path: &Path, timeline: &mut Timeline, filter: &Filter) -> Result<()> {
    let about_line = |number: usize, why: &str| format!("{}, line {number}: {why}", path.display());
    let mut reader = BufReader::new(open_text(path)?);
    let mut line = Vec::new();
    let mut has_good_line = false;
    let mut broken_lines = 0;
    let mut first_problem = None;
    for number in 1.. {
        line.clear();
        let length = reader
            .by_ref()
            .take(LONGEST_ROW as u64)
            .read_until(b'\n', &mut line)
            .map_err(|error| cannot_read(path, error))?;
        if length == 0 {
            break;
        }
        if length == LONGEST_ROW {
            return Err(Error::input(about_line(number, "it is longer than 16 MiB")));
        }
        if line.trim_ascii().is_empty() {
            continue;
        }
        match parse_line(&String::from_utf8_lossy(&line)) {
            Ok((time, event)) => {
                has_good_line = true;
                timeline.saw(Origin::LogService, time);
                if let Some(event) = event {
                    timeline.add(event, filter);
                }
            }
            Err(why) => {
                broken_lines += 1;
                first_problem.get_or_insert_with(|| about_line(number, &why));
            }
        }
    }

    let Some(problem) = first_problem else {
        return Ok(());
    };
    if !has_good_line {
        let hint = "A log service's export has one JSON object on each line.";
        return Err(Error::input(problem).hint(hint));
    }
    let lines = text::count(broken_lines, "line");
    timeline
        .warnings
        .push(format!("{problem}; {lines} could not be read"));
    Ok(())
}
