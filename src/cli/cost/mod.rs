//! `cost`: MAR and dollars by destination, connection, table or payer.

mod advice;

use std::path::PathBuf;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::args::{Dates, one_of};
use super::connect::Context;
use super::output::Answer;
use super::terminal;
use crate::account::{Connection, DestinationId};
use crate::app::{Freshness, NO_SOURCE};
use crate::cost::read::warehouse::export_queries;
use crate::cost::{
    Cents, Curve, Explanation, Extent, Figures, Ledger, Month, Payer, Statement, Stream, {self},
};
use crate::error::{Error, Exit, Result};
use crate::evidence::chargeback;
use crate::facts::Facts;
use crate::policy::Pricing;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// An export of incremental_mar, or a folder of exports [default: the profile's warehouse or
    /// exports]
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
    /// One month [default: the latest in a table, and every month in JSON and CSV]
    #[arg(long, value_name = "YYYY-MM")]
    month: Option<Month>,
    /// What a row stands for
    #[arg(long, value_enum, default_value = "connection")]
    by: Grain,
    /// The plan whose list prices apply [default: the policy's, else standard]
    #[arg(long, value_name = "PLAN", value_parser = one_of::<Pricing>())]
    pricing: Option<Pricing>,
    /// Sum the cost by who pays for it; add --format csv for a spreadsheet
    #[arg(long, value_name = "PAYER", value_parser = one_of::<Payer>(), conflicts_with = "by")]
    chargeback: Option<Payer>,
    /// Say why a month cost more or less than the one before
    #[arg(long, conflicts_with_all = ["by", "chargeback", "sql"])]
    explain: bool,
    /// Rank what could be switched off, by what it would save each month
    #[arg(long, conflicts_with_all = ["by", "chargeback", "sql", "month", "explain"])]
    savings: bool,
    /// Print the queries whose results --from reads
    #[arg(long, conflicts_with_all = ["from", "month", "by", "chargeback"])]
    sql: bool,
    #[command(flatten)]
    dates: Dates,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Grain {
    Destination,
    Connection,
    Table,
}

impl Grain {
    fn columns(self) -> Vec<&'static str> {
        let mut columns = vec!["month", "destination_id", "destination"];
        match self {
            Self::Destination => {}
            Self::Connection => columns.push("connection"),
            Self::Table => columns.extend(["connection", "schema", "table"]),
        }
        columns.extend(["paid_mar", "free_mar", "list_usd", "usd", "basis", "trend"]);
        columns
    }
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let session = &mut context.session;
    session.use_exports(args.from.as_deref(), args.dates.dates);
    if args.sql {
        return print_queries(context).await;
    }
    if !session.has_data_source() {
        return Err(Error::input("there is no source of usage").hint(NO_SOURCE));
    }
    // When a rise began is told from the month before the one that it is compared with.
    let earliest = args.month.map(|month| month.back(i32::from(args.explain)));
    let Some(mut usage) = session.usage(Freshness::Fresh, earliest).await? else {
        return Err(Error::unfinished("no usage is cached").hint("Run it once without --offline."));
    };
    let (mut loaded, load_warning) = context.load_if_possible().await?;
    let session = &context.session;
    if args.explain {
        let since = args.month.map(|month| month.back(2).first_day());
        usage.changes = session
            .connection_changes(&loaded.account, since, Freshness::Fresh)
            .await;
    }
    if args.savings && load_warning.is_none() {
        session.add_directory(&mut loaded).await;
    }
    let facts = loaded.facts();
    let ledger = Ledger {
        usage: &usage,
        curve: Curve::new(&loaded.policy.cost, args.pricing),
    };
    let answer = if args.explain {
        advice::explanation(facts, &ledger, args.month)?
    } else if args.savings {
        advice::savings(facts, &ledger, &context.program())?
    } else {
        figures(facts, &ledger, &args)
    };
    let coverage = usage.coverage();
    let age = text::age(usage.read_at, Timestamp::now());
    answer
        .warn(usage.caveats())
        .warn(load_warning)
        .warn(facts.inputs.directory_failure.clone())
        .footer([
            format!("Estimates are at {}.", ledger.curve.name),
            format!("{coverage}; read {age} ago."),
        ])
        .with("coverage", coverage)
        .print(context.format)
}

fn figures(facts: Facts, ledger: &Ledger, args: &Args) -> Answer {
    let all = ledger.statements();
    let commitment = facts
        .policy
        .cost
        .commitment
        .and_then(|commitment| ledger.commitment_use(commitment, &all));
    let statements = all
        .into_iter()
        .filter(|statement| args.month.is_none_or(|month| month == statement.month))
        .collect_vec();
    let (columns, rows) = match args.chargeback {
        Some(payer) => (
            chargeback::columns(payer).into(),
            payer_rows(facts, &statements, payer),
        ),
        None => (
            args.by.columns(),
            breakdown(facts, ledger, &statements, args.by),
        ),
    };
    let latest = statements.last();
    let summary = latest.map(|latest| for_people(&rows, ledger, latest.month));
    let mut answer = Answer::new(&columns, rows.into_iter().map(|row| row.fields));
    if let Some((latest, summary)) = latest.zip(summary) {
        answer = answer
            .summarised(&columns_for_people(columns, args), summary)
            .headline(total_line(latest));
    } else if let Some(month) = args.month {
        answer = answer.warn([format!(
            "the data has nothing for {month}, which is not the same as no cost"
        )]);
    }
    let mut footer = Vec::from_iter(
        commitment
            .as_ref()
            .map(|used| format!("Contract: {}.", used.sentence())),
    );
    if statements.len() > 1 {
        footer.push(
            "--explain says why it moved, --savings what to switch off, and --month shows another."
                .into(),
        );
    }
    answer
        .with("totals", statements.iter().map(total_row).collect_vec())
        .with("commitment", commitment)
        .footer(footer)
}

/// One row of the answer, with the values that its fields were made from.
struct CostRow<'a> {
    fields: Value,
    month: Month,
    figures: Figures,
    /// The destination and any connection. A payer has neither.
    place: Option<(&'a DestinationId, Option<&'a str>)>,
}

/// One month, in round figures.
fn for_people(rows: &[CostRow], ledger: &Ledger, month: Month) -> Vec<Value> {
    let explanation = ledger.explain(month);
    let changes = explanation.as_ref().map(Explanation::changes);
    let rounded = |row: &CostRow| {
        let change = changes.as_ref().zip(row.place);
        let change =
            change.map(|(changes, place)| changes.get(&place).copied().unwrap_or_default());
        let round_figures = json!({
            "change_usd": change.map(Cents::as_change),
            "usd": row.figures.usd.whole(),
            "paid_mar": text::compact(row.figures.mar.paid),
            "free_mar": text::compact(row.figures.mar.free),
        });
        merge(&[&row.fields, &round_figures])
    };
    rows.iter()
        .filter(|row| row.month == month)
        .map(rounded)
        .collect()
}

fn columns_for_people(mut columns: Vec<&'static str>, args: &Args) -> Vec<&'static str> {
    columns.retain(|column| {
        !["month", "destination_id", "list_usd", "basis", "trend"].contains(column)
    });
    if args.chargeback.is_none() && args.by != Grain::Table {
        columns.push("change_usd");
    }
    columns
}

async fn print_queries(context: &mut Context) -> Result<Exit> {
    let (loaded, _) = context.load_if_possible().await?;
    let location = context.session.warehouse_or_guess(&loaded.account);
    for line in export_queries(&location, Timestamp::now()).lines() {
        terminal::say(line)?;
    }
    Ok(Exit::Done)
}

fn total_line(statement: &Statement) -> String {
    let figures = &statement.figures;
    let forecast = match figures.month_end {
        Some(end) => format!(", heading for about {end}"),
        None => String::new(),
    };
    format!(
        "{}: {} paid MAR, {} ({}){forecast}",
        statement.period(),
        text::thousands(figures.mar.paid),
        figures.usd,
        figures.basis(Extent::WholeDestinations)
    )
}

fn total_row(statement: &Statement) -> Value {
    let month = json!({"month": statement.month});
    let figures = figure_fields(&statement.figures, Extent::WholeDestinations);
    merge(&[&month, &figures])
}

fn payer_rows(facts: Facts, statements: &[Statement], by: Payer) -> Vec<CostRow<'static>> {
    let mut rows = Vec::new();
    for statement in statements {
        let month = statement.month;
        for (payer, figures) in cost::chargeback(statement, facts.account, facts.policy, by) {
            let names = chargeback::columns(by).map(String::from);
            let fields = names
                .into_iter()
                .zip(chargeback::cells(month, &payer, &figures));
            rows.push(CostRow {
                fields: Value::Object(fields.collect()),
                month,
                figures,
                place: None,
            });
        }
    }
    rows
}

fn breakdown<'a>(
    facts: Facts,
    ledger: &Ledger,
    statements: &'a [Statement],
    by: Grain,
) -> Vec<CostRow<'a>> {
    let live_connections = Stream::index(facts.account);
    let mut rows = Vec::new();
    for statement in statements {
        for destination in &statement.destinations {
            let place = json!({
                "month": statement.month,
                "destination_id": destination.id,
                "destination": facts.account.destination_name(&destination.id),
            });
            let row = |own: &[&Value], figures: Figures, connection: Option<&'a str>| {
                let extent = match connection {
                    None => Extent::WholeDestinations,
                    Some(_) => Extent::PartOfDestination,
                };
                CostRow {
                    fields: merge(&[&place, &merge(own), &figure_fields(&figures, extent)]),
                    month: statement.month,
                    figures,
                    place: Some((&destination.id, connection)),
                }
            };
            if by == Grain::Destination {
                rows.push(row(&[], destination.figures, None));
                continue;
            }
            for line in &destination.connections {
                let name = Some(line.stream.connection.as_str());
                let live = live_connections.get(&line.stream).copied();
                let connection = connection_fields(facts, &line.stream, live);
                if by == Grain::Connection {
                    let saving = json!({"saving_usd": line.saving.plain()});
                    rows.push(row(&[&connection, &saving], line.figures, name));
                    continue;
                }
                for cost in ledger.tables(statement.month, line) {
                    let table = json!({
                        "schema": cost.table.schema,
                        "table": cost.table.name,
                        "saving_usd": cost.saving.plain(),
                    });
                    rows.push(row(&[&connection, &table], cost.figures, name));
                }
            }
        }
    }
    rows
}

/// `live` is the connection behind the stream, if the account still has it.
fn connection_fields(facts: Facts, stream: &Stream, live: Option<&Connection>) -> Value {
    let account = facts.account;
    json!({
        "connection": stream.connection,
        "connection_id": live.map(|live| &live.id),
        "created_by": live.map(|live| account.creator(live).to_string()),
        "owner": live.and_then(|live| cost::recorded_owner(account, facts.policy, live)),
        "likely_owner": live.and_then(|live| cost::owner(account, facts.policy, live)),
    })
}

/// The fields that every row ends with.
fn figure_fields(figures: &Figures, extent: Extent) -> Value {
    json!({
        "paid_mar": figures.mar.paid,
        "free_mar": figures.mar.free,
        "unclassified_mar": figures.mar.unclassified,
        "list_usd": figures.list.plain(),
        "usd": figures.usd.plain(),
        "basis": figures.basis(extent),
        "billed_usd": figures.billed.map(|cents| cents.plain()),
        "month_end_usd": figures.month_end.map(|cents| cents.plain()),
        "paid_mar_before": figures.before,
        "trend": figures.trend_text(),
    })
}

/// One object with the fields of all these, in order.
fn merge(objects: &[&Value]) -> Value {
    let objects = objects.iter().filter_map(|object| object.as_object());
    let mut merged = Map::with_capacity(objects.clone().map(Map::len).sum());
    for fields in objects {
        merged.extend(fields.clone());
    }
    Value::Object(merged)
}
