//! The Destinations tab.

use itertools::Itertools;

use super::{common, lakes};
use crate::{
    account::{Account, Connection, Destination, DestinationId, Object, Source},
    text,
    tui::{
        content::{Line, Listing, Piece, Row, Sheet, Target, dim, link, number, plain},
        state::State,
    },
};

const COLUMNS: [&str; 7] = [
    "name",
    "!",
    "people",
    "env",
    "can change",
    "connections",
    "type",
];

pub fn listing(state: &State) -> Listing {
    let destinations = state.account().destinations.values();
    let rows = destinations.map(|destination| row(state, destination));
    let none = "This account has no destination yet. Create one in Fivetran, then press r.";
    Listing::new(&COLUMNS, rows)
        .by_name()
        .when_empty(common::why_empty(state, Source::Destinations, none))
}

fn row(state: &State, destination: &Destination) -> Row {
    let account = state.account();
    let id = &destination.id;
    let object = Object::Destination(id.clone());
    let counts = state.access_counts().get(id).copied().unwrap_or_default();
    let cells = [
        plain(&destination.name),
        common::flags(state, &object),
        head_count(account, counts.people),
        dim(state.loaded.policy.label(account, id).to_string()),
        head_count(account, counts.changers),
        number(counts.connections),
        dim(destination.service_name()),
    ];
    Row::new(object, cells)
}

/// A count from half an account must not pass for the whole, so that one gets a `+`.
fn head_count(account: &Account, people: usize) -> Piece {
    if account.is_complete() {
        number(people)
    } else {
        plain(format!("{people}+")).ranked(people as i64)
    }
}

pub fn fill(sheet: &mut Sheet, state: &State, id: &DestinationId) {
    let account = state.account();
    let Some(destination) = account.destinations.get(id) else {
        return;
    };
    let connections = account
        .connections_in(id)
        .sorted_by_key(|connection| &connection.name);
    sheet.titled(common::title(&[
        &destination.name,
        destination.service_name(),
        &state.loaded.policy.label(account, id).to_string(),
        &text::count(connections.len(), "connection"),
    ]));

    common::who_reaches(sheet, state, id, None);
    if destination.lake_kind().is_some() {
        lakes::fill(sheet, state, destination);
    }
    let lines = connections.map(|connection| connection_line(state, connection));
    sheet.section("Connections, and who created them", lines);
    common::findings(sheet, state, &Object::Destination(id.clone()));
    about(sheet, state, destination);
}

fn connection_line(state: &State, connection: &Connection) -> Line {
    let name = link(&connection.name, Object::Connection(connection.id.clone()));
    let mut text = vec![dim("by "), common::creator(state.account(), connection)];
    if let Some(approval) = common::approval(state, connection) {
        text.push(dim(format!(" · {approval}")));
    }
    Line::row([name, common::health(state, connection)], text)
}

fn about(sheet: &mut Sheet, state: &State, destination: &Destination) {
    let policy = &state.loaded.policy;
    let id = &destination.id;
    sheet.heading("About");

    let mut lines = Vec::new();
    if let Some(counts) = state.access_counts().get(id) {
        let radius = plain(counts.blast_radius());
        lines.push(Line::new([dim("blast radius")], [radius]));
    }
    if let Some(cost) = common::cost_line(state, Target::Spend(id.clone())) {
        lines.push(cost);
    }
    let layout = plain(policy.layout(state.account()).to_string());
    lines.push(Line::new([dim("layout")], [layout]));
    sheet.table(lines);

    let note = policy.destination(destination).cloned().unwrap_or_default();
    sheet.fields([
        ("id", Some(id.to_string())),
        ("database", destination.database()),
        ("approval", note.approval()),
        ("domain", note.domain),
        ("cost centre", note.cost_centre),
    ]);
}
