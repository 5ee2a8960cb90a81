//! Putting prices on usage, and sharing a bill out among connections and tables.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::forecast::Forecast;
use super::statement::{DestinationCost, TableCost};
use super::usage::MonthUsage;
use super::{
    Cents, ConnectionCost, Curve, Figures, Meter, Month, Statement, Stream, TableName, Usage,
};
use crate::account::DestinationId;

/// Usage and the prices to read it with.
#[derive(Clone)]
pub struct Ledger<'a> {
    pub usage: &'a Usage,
    pub curve: Curve,
}

impl Ledger<'_> {
    pub fn meter(&self, month: Month, stream: &Stream) -> Option<&Meter> {
        self.usage.months.get(&month)?.meters.get(stream)
    }

    /// `None` for a month with no data, which is not a month that cost nothing.
    pub fn statement(&self, month: Month) -> Option<Statement> {
        let measured = self.usage.months.get(&month)?;
        let previous = PreviousMonth::of(self.usage, month);
        let forecast = Forecast::new(self.usage, month);

        let mut by_destination: BTreeMap<&DestinationId, Vec<ConnectionCost>> = BTreeMap::new();
        for (stream, meter) in &measured.meters {
            let mut line = self.price(stream, meter, forecast.as_ref());
            line.figures.before = previous.map(|previous| previous.rows_of_connection(stream));
            by_destination
                .entry(&stream.destination)
                .or_default()
                .push(line);
        }
        // A destination can have a bill and no MAR.
        for id in measured.billed.keys() {
            by_destination.entry(id).or_default();
        }

        let mut destinations = Vec::new();
        for (id, mut connections) in by_destination {
            if let Some(bill) = measured.billed.get(id) {
                share_out(Cents::rounded(*bill), id, &mut connections);
            }
            connections.sort_by_key(|line| Reverse((line.figures.usd, line.figures.mar.free)));
            let mut figures: Figures = connections.iter().map(|line| line.figures).sum();
            // A connection that has stopped has no line, and still belongs in the comparison.
            figures.before = previous.map(|previous| previous.rows_of_destination(id));
            destinations.push(DestinationCost {
                id: id.clone(),
                figures,
                connections,
            });
        }
        destinations.sort_by_key(|line| (Reverse(line.figures.usd), line.id.clone()));

        let mut figures: Figures = destinations.iter().map(|line| line.figures).sum();
        figures.before = previous.map(PreviousMonth::all_rows);
        Some(Statement {
            month,
            days_so_far: self.usage.days_so_far(month),
            figures,
            destinations,
        })
    }

    /// One connection's month at the curve's prices.
    fn price(&self, stream: &Stream, meter: &Meter, forecast: Option<&Forecast>) -> ConnectionCost {
        let mar = meter.total();
        let usd = self.curve.net(mar.paid);
        let month_end_rows =
            forecast.and_then(|forecast| forecast.month_end_rows(stream, mar.paid));
        let figures = Figures {
            mar,
            list: self.curve.list(mar.paid),
            usd,
            month_end: month_end_rows.map(|rows| self.curve.net(rows)),
            ..Figures::default()
        };
        ConnectionCost {
            stream: stream.clone(),
            figures,
            saving: usd,
        }
    }

    /// Every month that has data, oldest first.
    pub fn statements(&self) -> Vec<Statement> {
        self.usage
            .months
            .keys()
            .filter_map(|month| self.statement(*month))
            .collect()
    }

    /// The statement of the month that stands for a usual one.
    pub fn reference(&self) -> Option<Statement> {
        self.statement(self.usage.reference_month()?)
    }

    /// A connection's dollars over its tables, by paid MAR, the most expensive first.
    pub fn tables(&self, month: Month, line: &ConnectionCost) -> Vec<TableCost> {
        let whole = line.figures;
        let Some(meter) = self.meter(month, &line.stream) else {
            // A bill that no MAR explains goes to a nameless table, so that the total is kept.
            return vec![TableCost {
                table: TableName::default(),
                figures: whole,
                saving: Cents(0),
            }];
        };
        let weights = meter
            .tables
            .values()
            .map(|table| u128::from(table.total().paid))
            .collect_vec();
        let list_shares = whole.list.split(&weights);
        let usd_shares = whole.usd.split(&weights);

        let mut tables = Vec::new();
        for (index, (table, rows)) in meter.tables.iter().enumerate() {
            let mar = rows.total();
            let usd = usd_shares[index];
            let figures = Figures {
                mar,
                list: list_shares[index],
                usd,
                billed: whole.billed.and(Some(usd)),
                ..Figures::default()
            };
            tables.push(TableCost {
                table: table.clone(),
                figures,
                saving: self.table_saving(whole, mar.paid),
            });
        }
        tables.sort_by_key(|line| Reverse((line.figures.mar.paid, line.figures.mar.free)));
        tables
    }

    /// Where there is a bill, a table saves the same part of the connection's share as it would of
    /// its price.
    fn table_saving(&self, connection: Figures, table_rows: u64) -> Cents {
        let saved = self.curve.saving(connection.mar.paid, table_rows);
        if saved <= Cents(0) {
            return Cents(0);
        }
        let remaining = self.curve.net(connection.mar.paid) - saved;
        let weights = [saved.0.unsigned_abs(), remaining.0.unsigned_abs()];
        connection.usd.split(&weights)[0]
    }
}

/// The paid rows of the month before a statement's, over as many days as the statement has.
#[derive(Clone, Copy)]
struct PreviousMonth<'a> {
    usage: &'a MonthUsage,
    days: usize,
}

impl<'a> PreviousMonth<'a> {
    fn of(usage: &'a Usage, month: Month) -> Option<Self> {
        Some(Self {
            usage: usage.month_from_start(month.back(1))?,
            days: usage.days_so_far(month).unwrap_or(Meter::DAYS),
        })
    }

    fn rows_of_connection(self, stream: &Stream) -> u64 {
        let meter = self.usage.meters.get(stream);
        meter.map_or(0, |meter| meter.through(self.days))
    }

    fn rows_of_destination(self, id: &DestinationId) -> u64 {
        self.usage
            .meters
            .iter()
            .filter(|(stream, _)| stream.destination == *id)
            .map(|(_, meter)| meter.through(self.days))
            .fold(0, u64::saturating_add)
    }

    fn all_rows(self) -> u64 {
        self.usage
            .meters
            .values()
            .map(|meter| meter.through(self.days))
            .fold(0, u64::saturating_add)
    }
}

/// Splits a destination's bill by list cost. By MAR, small connections would owe too little.
fn share_out(bill: Cents, destination: &DestinationId, lines: &mut Vec<ConnectionCost>) {
    let mut weights = lines
        .iter()
        .map(|line| line.figures.list.0.unsigned_abs())
        .collect_vec();
    let nothing_is_paid = weights.iter().all(|weight| *weight == 0);
    if lines.is_empty() || (nothing_is_paid && bill != Cents(0)) {
        lines.push(ConnectionCost::unexplained(destination));
        weights.push(1);
    }
    for (line, share) in lines.iter_mut().zip(bill.split(&weights)) {
        line.figures.usd = share;
        line.figures.billed = Some(share);
        line.saving = share;
    }
}
