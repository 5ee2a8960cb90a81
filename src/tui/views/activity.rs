//! The Activity tab: who changed what.

use super::common;
use crate::{
    account::Object,
    activity::{Origin, Timeline},
    text,
    tui::{
        content::{Line, Listing, Piece, Row, Sheet, Target, Tone, dim, link, plain, toned},
        fetch::Kind,
        state::State,
    },
};

const NO_SOURCE: &str = "Only fivekeep's own journal is shown. For everyone's changes, run `fivekeep warehouse` in a shell, or press i to read an export of the Platform Connector's log.";

fn timeline(state: &State) -> Option<&Timeline> {
    state.sources.timeline.as_ref()?.as_ref().ok()
}

fn caveats(state: &State) -> Vec<String> {
    let own = timeline(state).map(|timeline| timeline.caveats(&state.sources.filter));
    own.into_iter()
        .flatten()
        .chain((!state.sources.any).then(|| NO_SOURCE.into()))
        .collect()
}

/// What stands above the list: the filter, and the period that the data covers.
pub fn banner(state: &State) -> Vec<Piece> {
    let filter = Some(state.sources.filter.describe())
        .filter(|filter| !filter.is_empty())
        .map(|filter| toned(format!("Only {filter}"), Tone::Strong));
    let covered = timeline(state).into_iter().flat_map(|timeline| {
        let age = format!(" · read {} ago", text::age(timeline.read_at, state.now));
        timeline
            .coverage()
            .into_iter()
            .enumerate()
            .map(move |(at, line)| {
                dim(if at == 0 {
                    format!("{line}{age}")
                } else {
                    line
                })
            })
    });
    filter.into_iter().chain(covered).collect()
}

pub fn listing(state: &State) -> Listing {
    let wide = state.size.width >= 120;
    let rows = timeline(state)
        .into_iter()
        .flat_map(|Timeline { names, .. }| {
            state.sources.events.iter().enumerate().map(|(at, event)| {
                let time = dim(event
                    .time
                    .strftime(if wide { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d" })
                    .to_string())
                .ranked(event.time.as_second());
                let place = names
                    .connection(event)
                    .filter(|_| !wide)
                    .map_or_else(|| names.place(event), String::from);
                let subject = match event
                    .note
                    .as_ref()
                    .filter(|_| event.origin == Origin::Journal && !wide)
                {
                    Some(summary) => summary.clone(),
                    None if place.is_empty() => names.subjects(event),
                    None => place,
                };
                let edits = event
                    .edits
                    .iter()
                    .map(ToString::to_string)
                    .chain(event.note.clone())
                    .filter(|_| wide);
                let edits = itertools::join(edits, "; ");
                let cells = [
                    time,
                    plain(&event.name),
                    plain(names.actor(event).unwrap_or_default()),
                    plain(subject),
                    dim(edits),
                ];
                Row::new(Target::Event(at), cells)
            })
        });
    let none = match &state.sources.timeline {
        Some(Err(error)) => format!("Unknown: {}\n\nPress r to try again, or i to read exported files.", error.full()),
        Some(Ok(_)) if !state.is_fetching(Kind::Timeline) => {
            ["No change matches in the period that the data covers. F sets the filter, and x clears it.".into()]
                .into_iter()
                .chain(caveats(state))
                .collect::<Vec<_>>()
                .join("\n\n")
        }
        _ => "Reading the logs…".into(),
    };
    let columns = &["UTC", "event", "actor", "about", "changes"][..if wide { 5 } else { 4 }];
    Listing {
        flexible: columns.len() - 1,
        ..Listing::new(columns, rows)
    }
    .when_empty(none)
}

pub fn fill(sheet: &mut Sheet, state: &State, row: &Target) {
    let Target::Event(at) = row else { return };
    let (Some(event), Some(Timeline { names, .. })) =
        (state.sources.events.get(*at), timeline(state))
    else {
        return;
    };
    let account = state.account();
    sheet.titled(format!("{} · {}", event.name, text::moment(event.time)));
    let actor = event.actor.as_deref().into_iter().flat_map(|id| {
        [Object::User(id.into()), Object::Key(id.into())]
            .into_iter()
            .chain(
                account
                    .user_by_email(id)
                    .map(|user| Object::User(user.id.clone())),
            )
    });
    let named = |label: &str, name: Option<&str>, mut objects: Vec<Object>| {
        objects.retain(|object| account.contains(object));
        name.map(|name| {
            Line::new(
                [dim(label)],
                [objects
                    .pop()
                    .map_or(plain(name), |object| link(name, object))],
            )
        })
    };
    let lines = [
        named(
            "by",
            names.actor(event).or(Some("not recorded")),
            actor.collect(),
        ),
        named(
            "connection",
            names.connection(event),
            event
                .connection
                .iter()
                .map(|id| Object::Connection(id.as_str().into()))
                .collect(),
        ),
        named(
            "destination",
            names.destination(event),
            names
                .destination_id(event)
                .map(|id| Object::Destination(id.into()))
                .into_iter()
                .collect(),
        ),
        named(
            "about",
            Some(names.subjects(event).as_str()).filter(|about| !about.is_empty()),
            Vec::new(),
        ),
        named("note", event.note.as_deref(), Vec::new()),
    ];
    let edits = event.edits.iter().map(|edit| {
        let old = edit
            .old
            .iter()
            .flat_map(|old| [toned(old, Tone::Bad), dim(" → ")]);
        Line::new(
            [dim(&edit.field)],
            old.chain([edit
                .new
                .as_ref()
                .map_or(dim("nothing"), |new| toned(new, Tone::Good))]),
        )
    });
    sheet.table(lines.into_iter().flatten().chain(edits).chain(named(
        "source",
        Some(&event.origin.to_string()),
        Vec::new(),
    )));
    common::warnings(sheet, caveats(state));
}
