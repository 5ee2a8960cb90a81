//! The Cost tab: destinations, their connections and those connections' tables, a month at a time.

use crate::cost::Extent;
use itertools::Itertools;

use super::{common, connections};
use crate::{
    account::{Connection, DestinationId, Object},
    cost::{self, Cents, ConnectionCost, Figures, Month, Statement, Stream},
    text,
    tui::{
        content::{Line, Listing, Piece, Row, Sheet, Target, Tone, dim, link, plain, toned},
        fetch::Kind,
        state::State,
    },
};

const HOW_TO_GET_ONE: &str = "Fivetran's API has no usage figures. Its Platform Connector writes them to your warehouse, and step 6 of the Harden tab switches it on.

Then either run `fivekeep warehouse` in a shell to connect, or export the tables (`fivekeep cost --sql` prints the queries) and press i to read the files.";

fn dollars(amount: Cents) -> Piece {
    plain(amount.to_string()).ranked(amount.count())
}

fn rows(count: u64) -> Piece {
    plain(text::thousands(count)).ranked(i64::try_from(count).unwrap_or(i64::MAX))
}

fn share(part: &Figures, whole: &Figures) -> Piece {
    let percent = part.usd.percent_of(whole.usd);
    dim(percent
        .map(|percent| format!("{percent}%"))
        .unwrap_or_default())
    .ranked(part.usd.count())
}

fn trend(figures: &Figures) -> Piece {
    let change = figures
        .trend()
        .and_then(|change| i64::try_from(change).ok())
        .unwrap_or_default();
    toned(
        figures.trend_text(),
        if change >= 25 { Tone::Warn } else { Tone::Dim },
    )
    .ranked(change)
}

fn figures_of<'a>(statement: &'a Statement, target: Option<&Target>) -> Option<&'a Figures> {
    match target {
        Some(Target::Spend(id)) => statement.destination(id).map(|line| &line.figures),
        Some(Target::Stream(stream)) => statement.connection(stream).map(|line| &line.figures),
        _ => Some(&statement.figures),
    }
}

/// The selected row, month by month.
pub fn bars(state: &State) -> Vec<(Month, Cents)> {
    let amount = |statement| {
        figures_of(statement, state.pane().selected())
            .map(|figures| figures.usd)
            .unwrap_or_default()
    };
    state
        .statements()
        .iter()
        .map(|statement| (statement.month, amount(statement)))
        .collect()
}

pub fn listing(state: &State) -> Listing {
    let columns = ["name", "cost", "share", "trend", "paid MAR", "free MAR"];
    let Some(statement) = state.statement(state.sources.month) else {
        return Listing::new(&columns, []).when_empty(match &state.inputs.usage {
            _ if !state.sources.any => HOW_TO_GET_ONE.into(),
            _ if state.is_fetching(Kind::Usage) => "Reading the usage…".into(),
            Some(Err(why)) => {
                format!("Unknown: {why}.\n\nPress r to try again, or i to read exported files.")
            }
            Some(Ok(usage)) => {
                format!(
                    "{}.\n\nA new Platform Connector needs a first sync. Press r to look again.",
                    usage.coverage()
                )
            }
            None => "Nothing is cached. Open this tab once without --offline.".into(),
        });
    };
    let live = Stream::index(state.account());
    let row = |target: Target, name: Piece, figures: &Figures| {
        Row::new(
            target,
            [
                name,
                dollars(figures.usd),
                share(figures, &statement.figures),
                trend(figures),
                rows(figures.mar.paid),
                rows(figures.mar.free),
            ],
        )
    };
    let lines = statement.destinations.iter().flat_map(|place| {
        let inside = place.connections.iter().map(|line| {
            let staged = live.get(&line.stream).is_some_and(|found| {
                state
                    .staging
                    .touched
                    .contains(&Object::Connection(found.id.clone()))
            });
            let name = toned(
                format!(
                    "{} {}",
                    if staged { '*' } else { ' ' },
                    line.stream.connection
                ),
                if staged { Tone::Staged } else { Tone::Plain },
            );
            row(Target::Stream(line.stream.clone()), name, &line.figures)
        });
        [row(
            Target::Spend(place.id.clone()),
            toned(state.account().destination_name(&place.id), Tone::Strong),
            &place.figures,
        )]
        .into_iter()
        .chain(inside)
    });
    Listing::new(
        &columns,
        [row(
            Target::Overview,
            toned(statement.month.name(), Tone::Heading),
            &statement.figures,
        )]
        .into_iter()
        .chain(lines),
    )
}

fn extent(row: &Target) -> Extent {
    match row {
        Target::Stream(_) => Extent::PartOfDestination,
        _ => Extent::WholeDestinations,
    }
}

fn summary(sheet: &mut Sheet, statement: &Statement, figures: &Figures, extent: Extent) {
    let against = if statement.days_so_far.is_some() {
        "the same days of the month before"
    } else {
        "the month before"
    };
    sheet.fields([
        (
            "cost",
            Some(format!("{} ({})", figures.usd, figures.basis(extent))),
        ),
        (
            "list price",
            (figures.list != figures.usd).then(|| figures.list.to_string()),
        ),
        (
            "month's end",
            figures
                .month_end
                .map(|end| format!("about {end} (estimate)")),
        ),
        ("paid MAR", Some(text::thousands(figures.mar.paid))),
        ("free MAR", Some(text::thousands(figures.mar.free))),
        (
            "unclassified",
            (figures.mar.unclassified > 0).then(|| text::thousands(figures.mar.unclassified)),
        ),
        (
            "trend",
            figures.before.map(|before| {
                format!(
                    "{} on {} in {against}",
                    figures.trend_text(),
                    text::thousands(before)
                )
            }),
        ),
    ]);
}

/// Who created a connection and who owns it, or that it is gone.
fn keepers(state: &State, connection: Option<&&Connection>) -> Vec<Piece> {
    let account = state.account();
    match connection {
        Some(connection) => {
            let policy = &state.loaded.policy;
            let label = if cost::recorded_owner(account, policy, connection).is_some() {
                "owner"
            } else {
                "likely owner"
            };
            let owner = cost::owner(account, policy, connection)
                .map_or(toned("no owner", Tone::Warn), |owner| {
                    dim(format!("{label} {owner}"))
                });
            vec![
                dim("by "),
                connections::creator(account, connection),
                dim(" · "),
                owner,
            ]
        }
        None if account.has(crate::account::Source::Connections) && !account.users.is_empty() => {
            vec![dim("not in the account now")]
        }
        None => Vec::new(),
    }
}

fn connection_lines<'a>(
    sheet: &mut Sheet,
    state: &State,
    heading: &str,
    lines: impl Iterator<Item = (String, &'a ConnectionCost)>,
) {
    let live = Stream::index(state.account());
    let line = |(name, line): (String, &ConnectionCost)| {
        Line::row(
            [
                dollars(line.figures.usd),
                link(name, Target::Stream(line.stream.clone())),
            ],
            keepers(state, live.get(&line.stream)),
        )
    };
    sheet.section(heading, lines.map(line));
}

pub fn fill(sheet: &mut Sheet, state: &State, row: &Target) {
    let (account, facts) = (state.account(), state.facts());
    let (Some(statement), Some(ledger)) = (state.statement(state.sources.month), facts.ledger())
    else {
        return;
    };
    let Some(figures) = figures_of(statement, Some(row)) else {
        return;
    };
    summary(sheet, statement, figures, extent(row));
    let name = match row {
        Target::Spend(id) => {
            let inside = statement
                .destination(id)
                .into_iter()
                .flat_map(|place| &place.connections);
            connection_lines(
                sheet,
                state,
                "Connections",
                inside.map(|line| (line.stream.connection.clone(), line)),
            );
            account.destination_name(id).to_owned()
        }
        Target::Stream(stream) => {
            let Some(line) = statement.connection(stream) else {
                return;
            };
            let connection = account
                .connections_in(&stream.destination)
                .find(|found| found.name == stream.connection);
            let named = connection.map(|found| {
                [
                    link(&found.name, Object::Connection(found.id.clone())),
                    dim(format!(" · {} · ", found.health(state.now))),
                ]
            });
            sheet.lines.push(Line::new(
                [],
                named
                    .into_iter()
                    .flatten()
                    .chain(keepers(state, connection.as_ref())),
            ));
            if let Some(found) = connection {
                let object = Object::Connection(found.id.clone());
                sheet.lines.extend((!found.paused).then(|| {
                    Line::new(
                        [],
                        [plain(format!(
                            "Pausing it would have saved {} (x stages it).",
                            line.saving
                        ))],
                    )
                    .about(row.clone())
                }));
                common::caveats(sheet, state, &object);
                common::findings(sheet, state, &object);
            }
            let tables = ledger
                .tables(statement.month, line)
                .into_iter()
                .map(|table| {
                    let text = [dim(format!(
                        "{} paid MAR · excluding it saves {}",
                        text::thousands(table.figures.mar.paid),
                        table.saving
                    ))];
                    Line::row(
                        [
                            dollars(table.figures.usd),
                            share(&table.figures, figures),
                            plain(&table.table.name),
                        ],
                        text,
                    )
                    .about(Target::Table(stream.clone(), table.table))
                });
            sheet.section("Tables", tables);
            stream.name(account)
        }
        _ => {
            ledger
                .usage
                .caveats()
                .iter()
                .for_each(|caveat| sheet.push(toned(caveat, Tone::Warn)));
            let dearest = statement
                .connections()
                .k_largest_by_key(8, |line| line.figures.usd);
            connection_lines(
                sheet,
                state,
                "The dearest connections",
                dearest.map(|line| (line.stream.name(account), line)),
            );
            sheet.heading("Source");
            sheet.push(dim(format!(
                "{}; read {} ago. Estimates are at {}.",
                ledger.usage.coverage(),
                text::age(ledger.usage.read_at, state.now),
                ledger.curve.name
            )));
            "Everything".into()
        }
    };
    sheet.titled(format!("{name} · {}", statement.period()));
}

/// A destination's or a connection's cost in the latest whole month, as a link to this tab.
pub fn usual(
    state: &State,
    destination: &DestinationId,
    connection: Option<&Connection>,
) -> Option<Piece> {
    let target = connection.map_or(Target::Spend(destination.clone()), |connection| {
        Target::Stream(Stream::of(connection))
    });
    let statement = state.usual_month()?;
    let figures = figures_of(statement, Some(&target))?;
    Some(link(
        format!(
            "{} in {} ({})",
            figures.usd,
            statement.period(),
            figures.basis(extent(&target))
        ),
        target,
    ))
}
