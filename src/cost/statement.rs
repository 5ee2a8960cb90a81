//! Usage with prices on it: month, destination, connection and table, each the sum of its parts.

use std::{cmp::Reverse, collections::BTreeMap, iter::Sum};

use itertools::Itertools;

use super::{Cents, Curve, Mar, Meter, Month, Stream, TableName, Usage};
use crate::account::{Account, Connection, DestinationId};

/// How many earlier months teach the month-end estimate how front-loaded usage is.
const LESSONS: i32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    pub mar: Mar,
    pub list: Cents,
    /// Fivetran's bill, or this line's share of it, where there is a bill; otherwise the price on the curve.
    pub usd: Cents,
    /// The part of `usd` that comes from a bill.
    pub billed: Option<Cents>,
    /// Paid MAR over the same days of the month before, if that month is there.
    pub before: Option<u64>,
    /// What the month will come to on the curve, while it is under way and there is a month to learn from.
    pub month_end: Option<Cents>,
}

impl Sum for Figures {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        fn add<T: Copy>(a: Option<T>, b: Option<T>, plus: fn(T, T) -> T) -> Option<T> {
            a.into_iter().chain(b).reduce(plus)
        }
        parts.fold(Self::default(), |a, b| Self {
            mar: [a.mar, b.mar].into_iter().sum(),
            list: a.list + b.list,
            usd: a.usd + b.usd,
            billed: add(a.billed, b.billed, |a, b| a + b),
            before: add(a.before, b.before, u64::saturating_add),
            month_end: add(a.month_end, b.month_end, |a, b| a + b),
        })
    }
}

/// What some figures are of. A bill is per destination, so anything inside one is only a share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    WholeDestinations,
    PartOfDestination,
}

impl Figures {
    /// What the dollars are.
    pub fn basis(&self, extent: Extent) -> &'static str {
        match self.billed {
            None => "estimate",
            Some(_) if extent == Extent::PartOfDestination => "share of bill",
            Some(billed) if billed == self.usd => "billed",
            Some(_) => "partly billed",
        }
    }

    /// The change in paid MAR against the same days of the month before, in per cent.
    pub fn trend(&self) -> Option<i128> {
        Cents(self.mar.paid.into())
            .percent_of(Cents(self.before?.into()))
            .map(|percent| percent - 100)
    }

    /// "+12%", "new", or nothing.
    pub fn trend_text(&self) -> String {
        match self.trend() {
            Some(percent) => format!("{percent:+}%"),
            None if self.before == Some(0) && self.mar.paid > 0 => "new".into(),
            None => String::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct TableCost {
    pub table: TableName,
    pub figures: Figures,
    /// What excluding it would have saved, which is less than its share.
    pub saving: Cents,
}

#[derive(Clone, Debug)]
pub struct ConnectionCost {
    pub stream: Stream,
    pub figures: Figures,
    /// What pausing it for the month would have saved.
    pub saving: Cents,
}

impl ConnectionCost {
    /// The name of the line that holds a bill which no paid MAR explains.
    pub const UNEXPLAINED: &str = "(billed, with no paid MAR)";
}

impl Stream {
    pub fn of(connection: &Connection) -> Self {
        Self {
            destination: connection.destination.clone(),
            connection: connection.name.clone(),
        }
    }

    /// `destination/connection`.
    pub fn name(&self, account: &Account) -> String {
        format!(
            "{}/{}",
            account.destination_name(&self.destination),
            self.connection
        )
    }
}

#[derive(Clone, Debug)]
pub struct DestinationCost {
    pub id: DestinationId,
    pub figures: Figures,
    /// The dearest first.
    pub connections: Vec<ConnectionCost>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub month: Month,
    /// How many of its days are there, if the data ends within it.
    pub days_so_far: Option<usize>,
    pub figures: Figures,
    /// The dearest first.
    pub destinations: Vec<DestinationCost>,
}

impl Statement {
    pub fn connections(&self) -> impl Iterator<Item = &ConnectionCost> {
        self.destinations
            .iter()
            .flat_map(|destination| &destination.connections)
    }

    pub fn destination(&self, id: &DestinationId) -> Option<&DestinationCost> {
        self.destinations
            .iter()
            .find(|destination| destination.id == *id)
    }

    pub fn connection(&self, stream: &Stream) -> Option<&ConnectionCost> {
        self.destination(&stream.destination)?
            .connections
            .iter()
            .find(|line| line.stream == *stream)
    }

    /// "Dec 2026, days 1 to 19".
    pub fn period(&self) -> String {
        self.days_so_far.map_or(self.month.name(), |days| {
            format!("{}, days 1 to {days}", self.month.name())
        })
    }
}

/// Rows by some day of the month, and by its end.
type Pace = (u128, u128);

/// Usage and the prices to read it with.
#[derive(Clone)]
pub struct Ledger<'a> {
    pub usage: &'a Usage,
    pub curve: Curve,
}

impl Ledger<'_> {
    fn meter(&self, month: Month, stream: &Stream) -> Option<&Meter> {
        self.usage.months.get(&month)?.meters.get(stream)
    }

    /// For a month under way: each connection's earlier months, and everyone's.
    fn pace(&self, month: Month, days: usize) -> (BTreeMap<&Stream, Pace>, Pace) {
        let earlier = (1..=LESSONS)
            .map(|back| month.back(back))
            .filter(|month| self.usage.has_start_of(*month));
        let (mut own, mut everyone) = (BTreeMap::<_, Pace>::new(), (0, 0));
        for (stream, meter) in earlier
            .filter_map(|month| self.usage.months.get(&month))
            .flat_map(|month| &month.meters)
        {
            // A connection that began in the middle of a month shows nothing of its usual shape.
            if meter.through(days.min(3)) > 0 {
                for pace in [own.entry(stream).or_default(), &mut everyone] {
                    *pace = (
                        pace.0 + u128::from(meter.through(days)),
                        pace.1 + u128::from(meter.through(31)),
                    );
                }
            }
        }
        (own, everyone)
    }

    /// `None` for a month with no data, which is not a month that cost nothing.
    pub fn statement(&self, month: Month) -> Option<Statement> {
        let (measured, days_so_far) = (
            self.usage.months.get(&month)?,
            self.usage.days_so_far(month),
        );
        let pace = days_so_far
            .filter(|_| self.usage.has_start_of(month))
            .map(|days| self.pace(month, days));
        let earlier = self
            .usage
            .months
            .get(&month.back(1))
            .filter(|_| self.usage.has_start_of(month.back(1)));
        let through = |meter: &Meter| meter.through(days_so_far.unwrap_or(31));
        let lines = measured.meters.iter().map(|(stream, meter)| {
            let mar = meter.total();
            let month_end = pace.as_ref().and_then(|(own, everyone)| {
                let (by_now, in_all) = own.get(stream).unwrap_or(everyone);
                let rows = u128::from(mar.paid)
                    .saturating_mul(*in_all)
                    .checked_div(*by_now)?;
                Some(self.curve.net(rows.try_into().unwrap_or(u64::MAX)))
            });
            let before = earlier.map(|earlier| earlier.meters.get(stream).map_or(0, through));
            let (list, usd) = (self.curve.list(mar.paid), self.curve.net(mar.paid));
            let figures = Figures {
                mar,
                list,
                usd,
                billed: None,
                before,
                month_end,
            };
            (
                &stream.destination,
                ConnectionCost {
                    stream: stream.clone(),
                    figures,
                    saving: usd,
                },
            )
        });
        let mut grouped = lines.into_group_map();
        measured
            .billed
            .keys()
            .for_each(|id| _ = grouped.entry(id).or_default());

        // A connection that has stopped has no line, and still belongs in the comparison.
        let before = |only: Option<&DestinationId>| {
            let meters = earlier?
                .meters
                .iter()
                .filter(|(stream, _)| only.is_none_or(|id| stream.destination == *id));
            Some(
                meters
                    .map(|(_, meter)| through(meter))
                    .fold(0, u64::saturating_add),
            )
        };
        let destinations = grouped.into_iter().map(|(id, mut connections)| {
            measured
                .billed
                .get(id)
                .into_iter()
                .for_each(|bill| share_out(Cents::rounded(*bill), id, &mut connections));
            connections.sort_by_key(|line| Reverse((line.figures.usd, line.figures.mar.free)));
            let figures = Figures {
                before: before(Some(id)),
                ..connections.iter().map(|line| line.figures).sum()
            };
            DestinationCost {
                id: id.clone(),
                figures,
                connections,
            }
        });
        let destinations = destinations
            .sorted_by_key(|line| (Reverse(line.figures.usd), line.id.clone()))
            .collect_vec();
        let figures = Figures {
            before: before(None),
            ..destinations.iter().map(|line| line.figures).sum()
        };
        Some(Statement {
            month,
            days_so_far,
            figures,
            destinations,
        })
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

    /// A connection's dollars over its tables, by paid MAR, the dearest first.
    pub fn tables(&self, month: Month, line: &ConnectionCost) -> Vec<TableCost> {
        let Some(meter) = self.meter(month, &line.stream) else {
            let table = TableName {
                schema: String::new(),
                name: String::new(),
            };
            return vec![TableCost {
                table,
                figures: line.figures,
                saving: Cents(0),
            }];
        };
        let (whole, weights) = (
            line.figures,
            meter
                .tables
                .values()
                .map(|mar| mar.paid.into())
                .collect_vec(),
        );
        // Where there is a bill, a table saves the same part of the connection's share as it would of its price.
        let saving = |rows| {
            let (saved, price) = (
                self.curve.saving(whole.mar.paid, rows),
                self.curve.net(whole.mar.paid),
            );
            let parts = [saved, price - saved].map(|part| part.0.unsigned_abs());
            whole
                .usd
                .split(&parts)
                .first()
                .copied()
                .filter(|_| saved > Cents(0))
                .unwrap_or_default()
        };
        let shares = whole
            .list
            .split(&weights)
            .into_iter()
            .zip(whole.usd.split(&weights));
        let tables = meter
            .tables
            .iter()
            .zip(shares)
            .map(|((table, mar), (list, usd))| TableCost {
                table: table.clone(),
                figures: Figures {
                    mar: *mar,
                    list,
                    usd,
                    billed: whole.billed.map(|_| usd),
                    before: None,
                    month_end: None,
                },
                saving: saving(mar.paid),
            });
        tables
            .sorted_by_key(|line| Reverse((line.figures.mar.paid, line.figures.mar.free)))
            .collect()
    }
}

/// Splits a destination's bill by list cost. By MAR, small connections would owe too little.
fn share_out(bill: Cents, destination: &DestinationId, lines: &mut Vec<ConnectionCost>) {
    let mut weights = lines
        .iter()
        .map(|line| line.figures.list.0.unsigned_abs())
        .collect_vec();
    if weights.iter().all(|weight| *weight == 0) && (bill != Cents(0) || lines.is_empty()) {
        let stream = Stream {
            destination: destination.clone(),
            connection: ConnectionCost::UNEXPLAINED.into(),
        };
        lines.push(ConnectionCost {
            stream,
            figures: Figures::default(),
            saving: Cents(0),
        });
        weights.push(1);
    }
    for (line, share) in lines.iter_mut().zip(bill.split(&weights)) {
        (line.figures.usd, line.figures.billed, line.saving) = (share, Some(share), share);
    }
}
