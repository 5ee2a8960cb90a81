//! The Destinations tab.

use itertools::Itertools;

use super::lake_view;
use crate::account::{Account, Connection, Destination, DestinationId, Object, Source};
use crate::text;
use crate::tui::connection_rows;
use crate::tui::content::{
    Line, Listing, Piece, Row, Sheet, Target, Tone, dim, link, number, plain, toned,
};
use crate::tui::scene::Scene;
use crate::tui::views::common;

const COLUMNS: [&str; 9] = [
    "name",
    "env",
    "people",
    "can change",
    "unknown",
    "risky",
    "findings",
    "connections",
    "type",
];

pub fn listing(scene: Scene) -> Listing {
    let destinations = scene.account().destinations.values();
    let rows = destinations.map(|destination| row(scene, destination));
    let none = "This account has no destination yet. Create one in Fivetran, then press r.";
    Listing::new(&COLUMNS, rows)
        .by_name()
        .without_empty_columns()
        .when_empty(common::why_empty(scene, Source::Destinations, none))
}

fn row(scene: Scene, destination: &Destination) -> Row {
    let account = scene.account();
    let id = &destination.id;
    let object = Object::Destination(id.clone());
    let counts = scene.analysis().access_counts(id);
    let cells = [
        plain(&destination.name),
        dim(scene.policy().label(account, id).to_string()),
        head_count(account, counts.map(|counts| counts.people)),
        head_count(account, counts.map(|counts| counts.known_changers)),
        warning_count(counts.map_or(0, |counts| counts.changers - counts.known_changers)),
        warning_count(scene.analysis().risky(id)),
        common::findings_cell(scene, &object),
        counts.map_or_else(|| dim("…"), |counts| number(counts.connections)),
        dim(destination.service_name()),
    ];
    Row::new(object, cells)
}

/// Nothing for none.
fn warning_count(count: usize) -> Piece {
    let text = if count == 0 {
        String::new()
    } else {
        count.to_string()
    };
    toned(text, Tone::Warn).ranked(count as i64)
}

/// A count from half an account must not pass for the whole, so that one gets a `+`.
fn head_count(account: &Account, people: Option<usize>) -> Piece {
    let Some(people) = people else {
        return dim("…");
    };
    if account.is_complete() {
        number(people)
    } else {
        plain(format!("{people}+")).ranked(people as i64)
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, id: &DestinationId) {
    let account = scene.account();
    let Some(destination) = account.destinations.get(id) else {
        return;
    };
    let connections = account
        .connections_in(id)
        .sorted_by_key(|connection| &connection.name);
    sheet.titled(common::title(&[
        &destination.name,
        destination.service_name(),
        &scene.policy().label(account, id).to_string(),
        &text::count(connections.len(), "connection"),
    ]));

    common::who_reaches(sheet, scene, id, None);
    if destination.lake_kind().is_some() {
        lake_view::fill(sheet, scene, destination);
    }
    let lines = connections.map(|connection| connection_line(scene, connection));
    sheet.section("Connections", lines);
    common::findings(sheet, scene, &Object::Destination(id.clone()));
    about(sheet, scene, destination);
}

fn connection_line(scene: Scene, connection: &Connection) -> Line {
    let name = link(&connection.name, Object::Connection(connection.id.clone()));
    let mut text = vec![
        dim("created by "),
        connection_rows::creator(scene.account(), connection),
    ];
    if let Some(approval) = common::approval(scene, connection) {
        text.push(dim(format!(" · {approval}")));
    }
    Line::row(
        [name, connection_rows::health(connection, scene.facts().now)],
        text,
    )
}

fn about(sheet: &mut Sheet, scene: Scene, destination: &Destination) {
    let policy = scene.policy();
    let id = &destination.id;
    sheet.heading("About");

    let mut lines = Vec::new();
    if let Some(counts) = scene.analysis().access_counts(id) {
        let radius = plain(counts.blast_radius());
        lines.push(Line::new([dim("blast radius")], [radius]));
    }
    if let Some(cost) = common::cost_line(scene, Target::Spend(id.clone())) {
        lines.push(cost);
    }
    let layout = plain(policy.layout(scene.account()).to_string());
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
