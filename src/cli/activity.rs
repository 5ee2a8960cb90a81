//! `activity`.

use std::path::PathBuf;

use jiff::civil::Date;
use serde_json::json;

use super::{args::Dates, connect::Context, output::Answer};
use crate::{
    activity::Filter,
    app::{Freshness, NO_SOURCE},
    error::{Error, Exit, Result},
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// An export of log or audit_trail, a log service's JSON lines, or a folder [default: the profile's source]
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
    let Args {
        from,
        since,
        until,
        actor,
        connection,
        destination,
        event,
        dates,
    } = args;
    if since.zip(until).is_some_and(|(since, until)| until < since) {
        return Err(Error::input("--until is before --since"));
    }
    let filter = Filter {
        since,
        until,
        actor,
        connection,
        destination,
        event,
    };
    context.session.use_exports(from.as_deref(), dates.dates);
    let (loaded, unnamed) = context.load_if_possible().await?;
    let sourceless = !context.session.has_data_source();
    if sourceless && unnamed.is_some() {
        return Err(Error::input("there is no source of activity").hint(NO_SOURCE));
    }
    let timeline = context
        .session
        .timeline(loaded.account, filter.clone(), Freshness::Fresh)
        .await?;
    let (events, names) = (timeline.events(&filter), &timeline.names);
    let rows = events.iter().map(|event| {
        json!({
            "time": text::rfc3339(event.time), "event": event.name, "actor": names.actor(event),
            "connection": names.connection(event), "connection_id": event.connection,
            "destination": names.destination(event), "destination_id": names.destination_id(event),
            "details": names.details(event), "changes": event.edits, "source": event.origin,
        })
    });
    Answer::new(
        &[
            "time",
            "event",
            "actor",
            "connection",
            "destination",
            "details",
        ],
        rows,
    )
    .warn(
        timeline
            .caveats(&filter)
            .into_iter()
            .chain(unnamed)
            .chain(sourceless.then(|| NO_SOURCE.into())),
    )
    .with("coverage", timeline.coverage())
    .footer([format!(
        "{}. The data covers:",
        text::count(events.len(), "change")
    )])
    .footer(timeline.coverage().iter().map(|line| format!("  {line}")))
    .print(context.format)
}
