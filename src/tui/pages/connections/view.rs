//! Every connection, on a page that links lead to.

use crate::account::{Connection, ConnectionId, Object, Source};
use crate::cost::Stream;
use crate::text;
use crate::tui::connection_rows;
use crate::tui::connection_rows::ConnectionRow;
use crate::tui::content::{Line, Listing, Row, Sheet, Target, dim, plain};
use crate::tui::scene::Scene;
use crate::tui::views::common;

pub fn listing(scene: Scene) -> Listing {
    let connections = scene.analysis().connections(scene.facts());
    let rows = connections
        .rows
        .iter()
        .map(|prepared| row(scene, prepared.clone()));
    let none = "This account has no connection yet.";
    Listing::new(&["name", "findings", "state", "creator", "service"], rows)
        .when_empty(common::why_empty(scene, Source::Connections, none))
}

fn row(scene: Scene, prepared: ConnectionRow) -> Row {
    let object = Object::Connection(prepared.id);
    let cells = [
        plain(prepared.name),
        common::findings_cell(scene, &object),
        prepared.health,
        prepared.creator,
        prepared.service,
    ];
    Row::new(object, cells)
}

pub fn fill(sheet: &mut Sheet, scene: Scene, id: &ConnectionId) {
    let Some(connection) = scene.account().connections.get(id) else {
        return;
    };
    sheet.titled(format!(
        "{} · {} · {}",
        connection.name,
        connection.service,
        connection.health(scene.facts().now)
    ));
    sheet.table(about(scene, connection));
    common::findings(sheet, scene, &Object::Connection(id.clone()));
    common::who_reaches(sheet, scene, &connection.destination, Some(connection));
}

fn about(scene: Scene, connection: &Connection) -> Vec<Line> {
    let account = scene.account();
    let destination = Object::Destination(connection.destination.clone());
    let mut created = vec![connection_rows::creator(account, connection)];
    if let Some(then) = connection.created_at {
        created.push(dim(format!(" on {}", text::day(then))));
    }
    let last_sync = match connection.succeeded_at {
        Some(then) => format!("{} ago", text::age(then, scene.facts().now)),
        None => "never".into(),
    };
    let approval = match common::approval(scene, connection) {
        Some(approval) => plain(approval),
        None => dim("none recorded; e records one"),
    };
    let mut lines = vec![
        Line::new([dim("destination")], [common::named(account, destination)]),
        Line::new([dim("created by")], created),
        Line::new([dim("last sync")], [plain(last_sync)]),
        Line::new([dim("approval")], [approval]),
    ];
    if let Some(cost) = common::cost_line(scene, Target::Stream(Stream::of(connection))) {
        lines.push(cost);
    }
    lines
}
