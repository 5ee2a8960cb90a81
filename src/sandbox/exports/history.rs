//! A story's log and audit trail.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

use super::{LAST_SYNC, Row, Rows, header};
use crate::sandbox::story::{Event, Story};

/// How far back the log goes.
const LOG_DAYS: i64 = 365;

pub fn log(story: &Story, now: Timestamp) -> Rows {
    let columns = [
        "time_stamp",
        "connection_id",
        "message_event",
        "message_data",
    ];
    let mut rows = vec![header(&columns)];
    for event in story.log.iter().chain(&lifecycle_events(story)) {
        let mut data = Map::new();
        data.insert("actor".into(), story.email(&event.by).into());
        data.extend(event.data.clone());
        let time = time_stamp(now, event.days);
        rows.push(log_row(time, &event.on, &event.event, data.into()));
    }

    // A real log is mostly syncs, which are no one's change.
    let running = story
        .connections()
        .into_iter()
        .filter(|(.., connection)| connection.deleted.is_none());
    for (destination, name, _) in running.unique_by(|(destination, ..)| *destination) {
        let connection = format!("{destination}/{name}");
        for days in LAST_SYNC..LOG_DAYS {
            let time = format!("{:.0}", now - SignedDuration::from_hours(24 * days));
            rows.push(log_row(
                time,
                &connection,
                "sync_end",
                json!({"status": "SUCCESSFUL"}),
            ));
        }
    }
    rows
}

pub fn audit_trail(story: &Story, now: Timestamp) -> Rows {
    let mut rows = vec![header(&[
        "captured_at",
        "user_id",
        "action",
        "interaction_method",
        "primary_resource_type",
        "primary_resource_id",
        "old_values",
        "new_values",
    ])];
    for event in &story.audit {
        let (action, resource_type) = event.event.split_once(' ').unwrap_or_default();
        let values = |side: &str| event.data.get(side).map(Value::to_string);
        rows.push(vec![
            time_stamp(now, event.days),
            format!("u_{}", event.by),
            action.into(),
            "WEB_UI".into(),
            resource_type.into(),
            event.on.clone(),
            values("old").unwrap_or_default(),
            values("new").unwrap_or_default(),
        ]);
    }
    rows
}

/// The creating, pausing and deleting of connections, which a story tells only by its dates.
fn lifecycle_events(story: &Story) -> Vec<Event> {
    let mut events = Vec::new();
    for (destination, name, connection) in story.connections() {
        let Some(creator) = &connection.by else {
            continue;
        };
        let steps = [
            ("create_connector", connection.added, creator),
            ("pause_connector", connection.paused, creator),
            ("delete_connector", connection.deleted, &story.caller),
        ];
        for (event, days_ago, actor) in steps {
            let Some(days) = days_ago.filter(|days| *days < LOG_DAYS) else {
                continue;
            };
            events.push(Event {
                days,
                by: actor.clone(),
                event: event.into(),
                on: format!("{destination}/{name}"),
                data: Map::new(),
            });
        }
    }
    events
}

/// `connection` is a story's `destination/connection`.
fn log_row(time: String, connection: &str, event: &str, data: Value) -> Row {
    let id = format!("c_{}", connection.replace('/', "_"));
    vec![time, id, event.into(), data.to_string()]
}

/// The time of day varies with the day, so that events do not all happen at one hour.
fn time_stamp(now: Timestamp, days_ago: i64) -> String {
    let days = SignedDuration::from_hours(24 * days_ago);
    let minutes = SignedDuration::from_mins(20 + days_ago * 37 % 400);
    format!("{:.0}", now - days - minutes)
}
