//! A month by destination and connection.

use super::cells::{change, dollars, row_count, share};
use super::question::USAGE_JOB;
use crate::account::{Connection, Object};
use crate::cost::{Cents, Explanation, Figures, Statement, Stream};
use crate::tui::content::{Listing, Piece, Row, Target, Tone, plain, toned};
use crate::tui::scene::Scene;

const COLUMNS: [&str; 6] = ["name", "cost", "change", "share", "paid MAR", "free MAR"];

const HOW_TO_GET_USAGE: &str = "Fivetran's API has no usage figures. Its Platform Connector writes \
    them to your warehouse, and step 6 of the Harden tab switches it on.\n\n\
        Then press I to connect to the warehouse, or export the tables and press i to read the \
        files.";

pub fn listing(scene: Scene, statement: &Statement) -> Listing {
    let explanation = scene.analysis().costs().explanation(statement.month);
    let changes = explanation.map(Explanation::changes);
    let change_of = |id, connection| {
        Some(
            changes
                .as_ref()?
                .get(&(id, connection))
                .copied()
                .unwrap_or_default(),
        )
    };
    let account = scene.account();
    let connections = Stream::index(account);
    let total = &statement.figures;

    let month = toned(statement.month.name(), Tone::Heading);
    let mut rows = vec![row(
        Target::Overview,
        month,
        total,
        total,
        explanation.map(|explanation| explanation.change),
    )];
    for destination in &statement.destinations {
        let name = toned(account.destination_name(&destination.id), Tone::Strong);
        let target = Target::Spend(destination.id.clone());
        rows.push(row(
            target,
            name,
            &destination.figures,
            total,
            change_of(&destination.id, None),
        ));
        for line in &destination.connections {
            let connection = connections.get(&line.stream).copied();
            let name = staged_or_plain(scene, format!("  {}", line.stream.connection), connection);
            let target = Target::Stream(line.stream.clone());
            rows.push(row(
                target,
                name,
                &line.figures,
                total,
                change_of(&destination.id, Some(&line.stream.connection)),
            ));
        }
    }
    Listing::new(&COLUMNS, rows)
}

fn row(
    target: Target,
    name: Piece,
    figures: &Figures,
    total: &Figures,
    moved: Option<Cents>,
) -> Row {
    let cells = [
        name,
        dollars(figures.usd),
        change(moved),
        share(figures, total),
        row_count(figures.mar.paid),
        row_count(figures.mar.free),
    ];
    Row::new(target, cells)
}

/// A connection's name, with a mark if something is staged for it.
pub fn staged_or_plain(scene: Scene, name: String, connection: Option<&Connection>) -> Piece {
    if let Some(connection) = connection
        && scene.is_touched(&Object::Connection(connection.id.clone()))
    {
        return toned(format!("{name} (staged)"), Tone::Staged);
    }
    plain(name)
}

pub fn why_empty(scene: Scene) -> String {
    if !scene.workspace.has_data_source {
        return HOW_TO_GET_USAGE.into();
    }
    if scene.work.is_doing(USAGE_JOB) || !scene.workspace.is_analysed() {
        return "Reading the usage…".into();
    }
    match &scene.workspace.inputs().usage {
        Some(Err(why)) => {
            format!("Unknown: {why}.\n\nPress r to try again, or i to read exported files.")
        }
        Some(Ok(usage)) => format!(
            "{}.\n\nA new Platform Connector needs a first sync. Press r to look again.",
            usage.coverage()
        ),
        None => "Nothing is cached. Open this tab once without --offline.".into(),
    }
}
