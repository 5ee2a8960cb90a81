//! The Cost tab's detail: of the whole account, of a destination, or of a connection.

use itertools::Itertools;

use super::cells::{dollars, share};
use super::question::CostView;
use crate::account::{Connection, Object, Source};
use crate::cost::{ConnectionCost, Extent, Figures, Ledger, Month, Statement, Stream};
use crate::tui::connection_rows;
use crate::tui::content::{Line, Piece, Sheet, Target, Tone, dim, link, plain, toned};
use crate::tui::scene::Scene;
use crate::tui::views::common;
use crate::{cost, text};

/// How many connections the overview lists.
const MOST_EXPENSIVE: usize = 8;

pub fn fill(sheet: &mut Sheet, scene: Scene, view: &CostView, row: &Target) {
    let account = scene.account();
    let facts = scene.facts();
    let Some(statement) = scene.statement(view.month) else {
        return;
    };
    let Some(ledger) = facts.ledger() else {
        return;
    };
    let Some(figures) = common::figures_of(statement, row) else {
        return;
    };
    summary(sheet, statement, figures, common::extent(row));
    let name = match row {
        Target::Spend(id) => {
            if let Some(destination) = statement.destination(id) {
                let lines = destination.connections.iter();
                let named = lines.map(|line| (line.stream.connection.clone(), line));
                connections(sheet, scene, "Connections", named);
            }
            account.destination_name(id).to_owned()
        }
        Target::Stream(stream) => {
            if let Some(line) = statement.connection(stream) {
                connection(sheet, scene, line);
                tables(sheet, &ledger, statement.month, line);
            }
            stream.name(account)
        }
        _ => {
            overview(sheet, scene, &ledger, statement);
            "Everything".into()
        }
    };
    sheet.titled(format!("{name} · {}", statement.period()));
}

fn summary(sheet: &mut Sheet, statement: &Statement, figures: &Figures, extent: Extent) {
    let cost = format!("{} ({})", figures.usd, figures.basis(extent));
    let list_price = (figures.list != figures.usd).then(|| figures.list.to_string());
    let month_end = figures
        .month_end
        .map(|end| format!("about {end} (estimate)"));
    let mar = &figures.mar;
    let unclassified = (mar.unclassified > 0).then(|| text::thousands(mar.unclassified));
    sheet.fields([
        ("cost", Some(cost)),
        ("list price", list_price),
        ("month's end", month_end),
        ("paid MAR", Some(text::thousands(mar.paid))),
        ("free MAR", Some(text::thousands(mar.free))),
        ("unclassified", unclassified),
        ("MAR trend", trend_in_words(statement, figures)),
    ]);
}

fn trend_in_words(statement: &Statement, figures: &Figures) -> Option<String> {
    let before = text::thousands(figures.before?);
    let period = if statement.days_so_far.is_some() {
        "the same days of the month before"
    } else {
        "the month before"
    };
    Some(format!("{} on {before} in {period}", figures.trend_text()))
}

fn overview(sheet: &mut Sheet, scene: Scene, ledger: &Ledger, statement: &Statement) {
    common::warnings(sheet, ledger.usage.caveats());
    if let Some(used) = &scene.analysis().costs().commitment {
        sheet.heading("Contract");
        sheet.text(format!("{}.", text::capitalised(&used.sentence())));
    }
    let most_expensive = statement
        .connections()
        .k_largest_by_key(MOST_EXPENSIVE, |line| line.figures.usd)
        .map(|line| (line.stream.name(scene.account()), line));
    connections(
        sheet,
        scene,
        "The most expensive connections",
        most_expensive,
    );
    sheet.heading("Source");
    sheet.push(dim(format!(
        "{}; read {} ago. Estimates are at {}.",
        ledger.usage.coverage(),
        text::age(ledger.usage.read_at, scene.now),
        ledger.curve.name
    )));
}

/// A table of connections, each under the name that comes with it.
fn connections<'a>(
    sheet: &mut Sheet,
    scene: Scene,
    heading: &str,
    costs: impl Iterator<Item = (String, &'a ConnectionCost)>,
) {
    let in_account = Stream::index(scene.account());
    let lines = costs.map(|(name, line)| {
        let name = link(name, Target::Stream(line.stream.clone()));
        let people = match in_account.get(&line.stream) {
            Some(connection) => creator_and_owner(scene, connection),
            None => note_if_gone(scene),
        };
        Line::row([dollars(line.figures.usd), name], people)
    });
    sheet.section(heading, lines);
}

fn connection(sheet: &mut Sheet, scene: Scene, line: &ConnectionCost) {
    let stream = &line.stream;
    let mut neighbours = scene.account().connections_in(&stream.destination);
    let Some(connection) = neighbours.find(|other| other.name == stream.connection) else {
        sheet.lines.push(Line::new([], note_if_gone(scene)));
        return;
    };
    let object = Object::Connection(connection.id.clone());
    let mut about = vec![
        link(&connection.name, object.clone()),
        dim(format!(" · {} · ", connection.health(scene.facts().now))),
    ];
    about.extend(creator_and_owner(scene, connection));
    sheet.lines.push(Line::new([], about));
    if !connection.paused {
        let saving = format!("Pausing it would have saved {} (x stages it).", line.saving);
        let target = Target::Stream(stream.clone());
        sheet
            .lines
            .push(Line::new([], [plain(saving)]).about(target));
    }
    common::caveats(sheet, scene, &object);
    common::findings(sheet, scene, &object);
}

fn tables(sheet: &mut Sheet, ledger: &Ledger, month: Month, connection: &ConnectionCost) {
    let lines = ledger.tables(month, connection).into_iter().map(|cost| {
        let columns = [
            dollars(cost.figures.usd),
            share(&cost.figures, &connection.figures),
            plain(cost.table.name.as_str()),
        ];
        let paid = text::thousands(cost.figures.mar.paid);
        let note = format!("{paid} paid MAR · excluding it saves {}", cost.saving);
        Line::row(columns, [dim(note)]).about(Target::Table(connection.stream.clone(), cost.table))
    });
    sheet.section("Tables", lines);
}

fn creator_and_owner(scene: Scene, connection: &Connection) -> Vec<Piece> {
    let account = scene.account();
    let policy = scene.policy();
    let is_recorded = cost::recorded_owner(account, policy, connection).is_some();
    let owner = match cost::owner(account, policy, connection) {
        Some(owner) if is_recorded => dim(format!("owner {owner}")),
        Some(owner) => dim(format!("likely owner {owner}")),
        None => toned("no owner", Tone::Warn),
    };
    let creator = connection_rows::creator(account, connection);
    vec![dim("created by "), creator, dim(" · "), owner]
}

/// For a connection that the account does not list. It is only gone if the list was read.
fn note_if_gone(scene: Scene) -> Vec<Piece> {
    let account = scene.account();
    if account.has(Source::Connections) && !account.users.is_empty() {
        vec![dim("not in the account now")]
    } else {
        Vec::new()
    }
}
