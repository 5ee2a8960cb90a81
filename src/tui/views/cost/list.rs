//! The Cost tab's rows, and the chart above them.

use super::cells::{dollars, row_count, share, trend};
use crate::{
    account::{Connection, Object},
    cost::{Cents, Figures, Month, Stream},
    tui::{
        content::{Listing, Piece, Row, Target, Tone, plain, toned},
        scene::Scene,
        view_states::CostView,
        views::common,
        work::FetchKind,
    },
};

const COLUMNS: [&str; 6] = ["name", "cost", "share", "trend", "paid MAR", "free MAR"];

const HOW_TO_GET_USAGE: &str = "Fivetran's API has no usage figures. Its Platform Connector writes \
    them to your warehouse, and step 6 of the Harden tab switches it on.\n\n\
    Then either run `fivekeep warehouse` in a shell to connect, or export the tables \
    (`fivekeep cost --sql` prints the queries) and press i to read the files.";

/// The selected row, month by month.
pub fn bars(scene: Scene, selected: Option<&Target>) -> Vec<(Month, Cents)> {
    let selected = selected.unwrap_or(&Target::Overview);
    let mut bars = Vec::new();
    for statement in scene.analysis().statements() {
        let amount = common::figures_of(statement, selected).map(|figures| figures.usd);
        bars.push((statement.month, amount.unwrap_or_default()));
    }
    bars
}

pub fn listing(scene: Scene, view: &CostView) -> Listing {
    let Some(statement) = scene.statement(view.month) else {
        return Listing::new(&COLUMNS, []).when_empty(why_empty(scene));
    };
    let account = scene.account();
    let connections = Stream::index(account);
    let total = &statement.figures;

    let month = toned(statement.month.name(), Tone::Heading);
    let mut rows = vec![row(Target::Overview, month, total, total)];
    for destination in &statement.destinations {
        let name = toned(account.destination_name(&destination.id), Tone::Strong);
        let target = Target::Spend(destination.id.clone());
        rows.push(row(target, name, &destination.figures, total));
        for line in &destination.connections {
            let connection = connections.get(&line.stream).copied();
            let name = connection_name(scene, &line.stream, connection);
            let target = Target::Stream(line.stream.clone());
            rows.push(row(target, name, &line.figures, total));
        }
    }
    Listing::new(&COLUMNS, rows)
}

fn row(target: Target, name: Piece, figures: &Figures, total: &Figures) -> Row {
    let cells = [
        name,
        dollars(figures.usd),
        share(figures, total),
        trend(figures),
        row_count(figures.mar.paid),
        row_count(figures.mar.free),
    ];
    Row::new(target, cells)
}

/// Indented under its destination.
fn connection_name(scene: Scene, stream: &Stream, connection: Option<&Connection>) -> Piece {
    if let Some(connection) = connection
        && scene.is_touched(&Object::Connection(connection.id.clone()))
    {
        return toned(format!("  {} (staged)", stream.connection), Tone::Staged);
    }
    plain(format!("  {}", stream.connection))
}

fn why_empty(scene: Scene) -> String {
    if !scene.workspace.has_data_source {
        return HOW_TO_GET_USAGE.into();
    }
    if scene.work.is_fetching(FetchKind::Usage) || !scene.workspace.is_analysed() {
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
