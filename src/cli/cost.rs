//! `cost`.

use crate::cost::Extent;
use std::{collections::HashMap, path::PathBuf};

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    args::{Dates, one_of},
    connect::Context,
    output::Answer,
    terminal,
};
use crate::{
    account::Connection,
    app::{Freshness, NO_SOURCE},
    checks::Facts,
    cost::{self, Curve, Figures, Ledger, Month, Payer, Statement, Stream},
    error::{Error, Exit, Result},
    export::documents,
    policy::Pricing,
    sources::export_queries,
    store::Location,
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// An export of incremental_mar, or a folder of exports [default: the profile's warehouse or exports]
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
    /// One month [default: every month in the data]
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

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    context
        .session
        .use_exports(args.from.as_deref(), args.dates.dates);
    if args.sql {
        let (loaded, _) = context.load_if_possible().await?;
        let location = context
            .session
            .profile
            .warehouse
            .clone()
            .unwrap_or_else(|| Location::guess(&loaded.account));
        return export_queries(&location, Timestamp::now())
            .lines()
            .try_for_each(terminal::say)
            .map(|()| Exit::Done);
    }
    if !context.session.has_data_source() {
        return Err(Error::input("there is no source of usage").hint(NO_SOURCE));
    }
    let uncached =
        || Error::unfinished("no usage is cached").hint("Run it once without --offline.");
    let usage = context
        .session
        .usage(Freshness::Fresh, args.month)
        .await?
        .ok_or_else(uncached)?;
    let (loaded, unnamed) = context.load_if_possible().await?;
    let ledger = Ledger {
        usage: &usage,
        curve: Curve::new(&loaded.policy.cost, args.pricing),
    };
    let statements = args.month.map_or_else(
        || ledger.statements(),
        |month| ledger.statement(month).into_iter().collect(),
    );
    let absent = args
        .month
        .filter(|_| statements.is_empty())
        .map(|month| format!("the data has nothing for {month}, which is not the same as no cost"));
    let answer = match args.chargeback {
        Some(payer) => {
            let (header, rows) = documents::chargeback(loaded.facts(), &statements, payer);
            let field = |(name, cell): (&&str, String)| {
                (
                    name.to_string(),
                    cell.parse::<u64>()
                        .ok()
                        .filter(|_| name.ends_with("_mar"))
                        .map_or(json!(cell), Value::from),
                )
            };
            Answer::new(
                &header,
                rows.into_iter()
                    .map(|row| Value::Object(header.iter().zip(row).map(field).collect())),
            )
        }
        None => lines(loaded.facts(), &ledger, &statements, args.by),
    };
    let totals = statements.iter().map(|Statement { month, figures, .. }| {
        row(json!({"month": month}), figures, Extent::WholeDestinations)
    });
    let prices = format!("Estimates are at {}.", ledger.curve.name);
    let read = format!(
        "{}; read {} ago.",
        usage.coverage(),
        text::age(usage.read_at, Timestamp::now())
    );
    answer
        .warn(usage.caveats().into_iter().chain(absent).chain(unnamed))
        .with("totals", totals.collect_vec())
        .with("coverage", usage.coverage())
        .footer(statements.iter().map(total).chain([prices, read]))
        .print(context.format)
}

fn total(statement: &Statement) -> String {
    let figures = &statement.figures;
    let heading = figures
        .month_end
        .map(|end| format!(", heading for about {end}"))
        .unwrap_or_default();
    format!(
        "{}: {} paid MAR, {} ({}){heading}",
        statement.period(),
        text::thousands(figures.mar.paid),
        figures.usd,
        figures.basis(Extent::WholeDestinations)
    )
}

/// Adds the fields that every row has to those of `subject`.
fn row(subject: Value, figures: &Figures, extent: Extent) -> Value {
    let sums = json!({
        "paid_mar": figures.mar.paid, "free_mar": figures.mar.free, "unclassified_mar": figures.mar.unclassified,
        "list_usd": figures.list.plain(), "usd": figures.usd.plain(), "basis": figures.basis(extent),
        "billed_usd": figures.billed.map(|cents| cents.plain()), "month_end_usd": figures.month_end.map(|cents| cents.plain()),
        "paid_mar_before": figures.before, "trend": figures.trend_text(),
    });
    merged(subject, &sums)
}

fn merged(mut fields: Value, more: &Value) -> Value {
    more.as_object()
        .into_iter()
        .flatten()
        .for_each(|(name, value)| fields[name] = value.clone());
    fields
}

fn lines(
    Facts {
        account, policy, ..
    }: Facts,
    ledger: &Ledger,
    statements: &[Statement],
    by: Grain,
) -> Answer {
    let live: HashMap<Stream, &Connection> = Stream::index(account);
    let mut rows = Vec::new();
    for (month, destination) in statements.iter().flat_map(|statement| {
        statement
            .destinations
            .iter()
            .map(|line| (statement.month, line))
    }) {
        let place = json!({"month": month, "destination_id": destination.id, "destination": account.destination_name(&destination.id)});
        if by == Grain::Destination {
            rows.push(row(place, &destination.figures, Extent::WholeDestinations));
            continue;
        }
        for line in &destination.connections {
            let connection = live.get(&line.stream);
            let creator = connection.map(|connection| account.creator(connection).to_string());
            let about = json!({
                "connection": line.stream.connection, "connection_id": connection.map(|connection| &connection.id),
                "created_by": creator, "owner": connection.and_then(|connection| cost::recorded_owner(account, policy, connection)),
            "likely_owner": connection.and_then(|connection| cost::owner(account, policy, connection)),
            });
            let about = merged(place.clone(), &about);
            if by == Grain::Connection {
                rows.push(row(
                    merged(about, &json!({"saving_usd": line.saving.plain()})),
                    &line.figures,
                    Extent::PartOfDestination,
                ));
                continue;
            }
            rows.extend(ledger.tables(month, line).iter().map(|table| {
                let named = json!({"schema": table.table.schema, "table": table.table.name, "saving_usd": table.saving.plain()});
                row(merged(about.clone(), &named), &table.figures, Extent::PartOfDestination)
            }));
        }
    }
    let subject: &[_] = match by {
        Grain::Destination => &[],
        Grain::Connection => &["connection"],
        Grain::Table => &["connection", "schema", "table"],
    };
    let columns = [
        &["month", "destination_id", "destination"],
        subject,
        &["paid_mar", "free_mar", "list_usd", "usd", "basis", "trend"],
    ]
    .concat();
    Answer::new(&columns, rows).not_in_table(&["destination_id"])
}
