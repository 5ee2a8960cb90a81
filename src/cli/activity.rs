//! `activity`: who changed what, and when.

use std::path::PathBuf;

use jiff::civil::Date;
use serde_json::{Value, json};

use super::args::Dates;
use super::connect::Context;
use super::output::Answer;
use crate::activity::{Event, Filter, Names};
use crate::app::{Freshness, NO_SOURCE};
use crate::error::{Error, Exit, Result};
use crate::text;

const COLUMNS: &[&str] = &[
    "time",
    "event",
    "actor",
    "connection",
    "destination",
    "details",
];

#[derive(clap::Args)]
pub struct Args {
    /// An export of log or audit_trail, a log service's export, or a folder [default: the
    /// profile's source]
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
    /// The first day, in UTC
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// The last day, in UTC
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
    /// Who did it: an address, id or key name, or a part of one
    #[arg(long, value_name = "X")]
    actor: Option<String>,
    /// A connection's name or id, or a part of one
    #[arg(long, value_name = "X")]
    connection: Option<String>,
    /// A destination's name or id, or a part of one
    #[arg(long, value_name = "X")]
    destination: Option<String>,
    /// An event's name, or a part of one
    #[arg(long, value_name = "X")]
    event: Option<String>,
    #[command(flatten)]
    dates: Dates,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    if let Some(since) = args.since
        && let Some(until) = args.until
        && until < since
    {
        return Err(Error::input("--until is before --since"));
    }
    let filter = Filter {
        since: args.since,
        until: args.until,
        actor: args.actor,
        connection: args.connection,
        destination: args.destination,
        event: args.event,
    };
    context
        .session
        .use_exports(args.from.as_deref(), args.dates.dates);
    let (loaded, load_warning) = context.load_if_possible().await?;
    let session = &context.session;
    // With no logs there is still the journal, but only the account says which one.
    if !session.has_data_source() && load_warning.is_some() {
        return Err(Error::input("there is no source of activity").hint(NO_SOURCE));
    }
    let timeline = session
        .timeline(loaded.account, filter.clone(), Freshness::Fresh)
        .await?;

    let mut warnings = timeline.caveats(&filter);
    warnings.extend(load_warning);
    if !session.has_data_source() {
        warnings.push(NO_SOURCE.into());
    }
    let events = timeline.events(&filter);
    let rows = events.iter().map(|event| row(event, &timeline.names));
    let total = text::count(events.len(), "change");
    let coverage = timeline.coverage();
    Answer::new(COLUMNS, rows)
        .warn(warnings)
        .with("coverage", &coverage)
        .footer([format!("{total}. The data covers:")])
        .footer(coverage.iter().map(|line| format!("  {line}")))
        .print(context.format)
}

fn row(event: &Event, names: &Names) -> Value {
    json!({
        "time": text::rfc3339(event.time),
        "event": event.name,
        "actor": names.actor(event),
        "connection": names.connection(event),
        "connection_id": event.connection,
        "destination": names.destination(event),
        "destination_id": names.destination_id(event),
        "details": names.details(event),
        "changes": event.edits,
        "source": event.origin,
    })
}
