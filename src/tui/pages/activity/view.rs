//! The Activity tab: who changed what.

use jiff::Timestamp;

use crate::account::{Account, Object};
use crate::activity::{Event, Filter, Names, Origin, Timeline};
use crate::error::Error;
use crate::text;
use crate::tui::content::{
    Line, Listing, Piece, Row, Sheet, Target, Tone, dim, link, plain, toned,
};
use crate::tui::jobs::JobKind;
use crate::tui::scene::Scene;
use crate::tui::views::common;

const NO_SOURCE: &str = "Only fivekeep's own journal is shown. For everyone's changes, \
 press I to connect to the warehouse, or i to read an export of the Platform Connector's log.";

const NO_CHANGE: &str = "There is no change to show.";

const NO_MATCH: &str =
    "No change matches in the period that the data covers. F sets the filter, and x clears it.";

/// From this width on, the list has room for the time of day and for what changed.
const WIDE: u16 = 120;

fn timeline(view: &ActivityView) -> Option<&Timeline> {
    view.timeline.as_ref()?.as_ref().ok()
}

fn caveats(scene: Scene, view: &ActivityView) -> Vec<String> {
    if !scene.workspace.has_data_source {
        return vec![NO_SOURCE.into()];
    }
    let caveats = timeline(view).map(|timeline| timeline.caveats(&view.filter));
    caveats.unwrap_or_default()
}

/// What stands above the list: the filter, and the period that the data covers.
pub fn banner(scene: Scene, view: &ActivityView) -> Vec<Piece> {
    let mut lines = Vec::new();
    let filter = view.filter.describe();
    if !filter.is_empty() {
        lines.push(toned(format!("Only {filter}"), Tone::Strong));
    }
    if let Some(timeline) = timeline(view) {
        let mut coverage = timeline.coverage().into_iter();
        if let Some(first) = coverage.next() {
            let age = text::age(timeline.read_at, scene.now);
            lines.push(dim(format!("{first} · read {age} ago")));
        }
        lines.extend(coverage.map(dim));
    }
    lines
}

pub fn listing(scene: Scene, view: &ActivityView) -> Listing {
    let is_wide = scene.size.width >= WIDE;
    let mut columns = vec!["UTC", "event", "actor", "about"];
    if is_wide {
        columns.push("changes");
    }
    let cells = if is_wide { wide_cells } else { narrow_cells };
    let mut rows = Vec::new();
    if let Some(timeline) = timeline(view) {
        for (position, event) in view.events.iter().enumerate() {
            let target = Target::Event(position);
            rows.push(Row::new(target, cells(&timeline.names, event)));
        }
    }
    let mut listing = Listing::new(&columns, rows).when_empty(why_empty(scene, view));
    listing.flexible = columns.len() - 1;
    listing
}

fn wide_cells(names: &Names, event: &Event) -> [Piece; 5] {
    let mut changes: Vec<_> = event.edits.iter().map(ToString::to_string).collect();
    if let Some(note) = &event.note {
        changes.push(note.clone());
    }
    [
        time(event, "%Y-%m-%d %H:%M"),
        plain(&event.name),
        plain(names.actor(event).unwrap_or_default()),
        plain(place_or_subjects(names.place(event), names, event)),
        dim(changes.join("; ")),
    ]
}

fn narrow_cells(names: &Names, event: &Event) -> [Piece; 5] {
    let place = match names.connection(event) {
        Some(connection) => connection.to_owned(),
        None => names.place(event),
    };
    let about = match &event.note {
        Some(summary) if event.origin == Origin::Journal => summary.clone(),
        _ => place_or_subjects(place, names, event),
    };
    [
        time(event, "%Y-%m-%d"),
        plain(&event.name),
        plain(names.actor(event).unwrap_or_default()),
        plain(about),
        // The changes have no column here, so the filter must not find them either.
        dim(""),
    ]
}

fn time(event: &Event, format: &str) -> Piece {
    dim(event.time.strftime(format).to_string()).ranked(event.time.as_second())
}

fn place_or_subjects(place: String, names: &Names, event: &Event) -> String {
    if place.is_empty() {
        names.subjects(event)
    } else {
        place
    }
}

fn why_empty(scene: Scene, view: &ActivityView) -> String {
    match &view.timeline {
        Some(Err(error)) => format!(
            "Unknown: {}\n\nPress r to try again, or i to read exported files.",
            error.full()
        ),
        Some(Ok(_)) if !scene.work.is_doing(TIMELINE_JOB) => {
            let is_filtered = !view.filter.describe().is_empty();
            let nothing = if is_filtered { NO_MATCH } else { NO_CHANGE };
            let mut paragraphs = vec![nothing.to_owned()];
            paragraphs.extend(caveats(scene, view));
            paragraphs.join("\n\n")
        }
        _ => "Reading the logs…".into(),
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, view: &ActivityView, row: &Target) {
    let Target::Event(position) = row else {
        return;
    };
    let Some(event) = view.events.get(*position) else {
        return;
    };
    let Some(timeline) = timeline(view) else {
        return;
    };
    sheet.titled(format!("{} · {}", event.name, text::moment(event.time)));
    let mut lines = who_and_where(scene.account(), &timeline.names, event);
    if let Some(note) = &event.note {
        lines.push(labelled("note", plain(note)));
    }
    for edit in &event.edits {
        let mut change = Vec::new();
        if let Some(old) = &edit.old {
            change.extend([toned(old, Tone::Bad), dim(" → ")]);
        }
        change.push(match &edit.new {
            Some(new) => toned(new, Tone::Good),
            None => dim("nothing"),
        });
        lines.push(Line::new([dim(&edit.field)], change));
    }
    lines.push(labelled("source", plain(event.origin.to_string())));
    sheet.table(lines);
    common::warnings(sheet, caveats(scene, view));
}

fn who_and_where(account: &Account, names: &Names, event: &Event) -> Vec<Line> {
    // A name is a link only while the account still has what it names.
    let linked = |name: &str, object: Option<Object>| match object {
        Some(object) if account.contains(&object) => link(name, object),
        _ => plain(name),
    };
    let actor = names.actor(event).unwrap_or("not recorded");
    let mut lines = vec![labelled("by", linked(actor, actor_object(account, event)))];
    if let Some(name) = names.connection(event) {
        let id = event.connection.as_deref();
        let object = id.map(|id| Object::Connection(id.into()));
        lines.push(labelled("connection", linked(name, object)));
    }
    if let Some(name) = names.destination(event) {
        let id = names.destination_id(event);
        let object = id.map(|id| Object::Destination(id.into()));
        lines.push(labelled("destination", linked(name, object)));
    }
    let subjects = names.subjects(event);
    if !subjects.is_empty() {
        lines.push(labelled("about", plain(subjects)));
    }
    lines
}

/// An event names its actor by an address, a key's id or a user's id.
fn actor_object(account: &Account, event: &Event) -> Option<Object> {
    let actor = event.actor.as_deref()?;
    if let Some(user) = account.user_by_email(actor) {
        return Some(Object::User(user.id.clone()));
    }
    [Object::Key(actor.into()), Object::User(actor.into())]
        .into_iter()
        .find(|object| account.contains(object))
}

fn labelled(label: &str, value: Piece) -> Line {
    Line::new([dim(label)], [value])
}

#[derive(Debug, Default)]
pub struct ActivityView {
    pub filter: Filter,
    /// The filter, and the time of the account's reading, for which the timeline was last asked.
    pub asked_for: Option<(Filter, Timestamp)>,
    pub timeline: Option<Result<Timeline, Error>>,
    /// Those of the timeline that pass the filter.
    pub events: Vec<Event>,
}

pub const TIMELINE_JOB: JobKind = JobKind::Beside("timeline");
