//! Usage with prices on it: month, destination, connection and table, each the sum of its parts.

use std::iter::Sum;
use std::ops::Add;

use super::{Cents, Mar, Month, Stream, TableName};
use crate::account::DestinationId;

/// The rows and dollars of one line of a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    pub mar: Mar,
    /// The price on the curve, before any discount.
    pub list: Cents,
    /// Fivetran's bill, or this line's share of it, where there is a bill; otherwise the price on
    /// the curve.
    pub usd: Cents,
    /// The part of `usd` that comes from a bill.
    pub billed: Option<Cents>,
    /// Paid MAR over the same days of the month before, if that month is there.
    pub before: Option<u64>,
    /// What the month will come to on the curve, while it is under way and there is a month to
    /// learn from.
    pub month_end: Option<Cents>,
}

impl Sum for Figures {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            mar: [a.mar, b.mar].into_iter().sum(),
            list: a.list + b.list,
            usd: a.usd + b.usd,
            billed: add_known(a.billed, b.billed, Cents::add),
            before: add_known(a.before, b.before, u64::saturating_add),
            month_end: add_known(a.month_end, b.month_end, Cents::add),
        })
    }
}

/// The sum of those that are there.
fn add_known<T>(a: Option<T>, b: Option<T>, add: fn(T, T) -> T) -> Option<T> {
    match (a, b) {
        (Some(a), Some(b)) => Some(add(a, b)),
        (only, None) | (None, only) => only,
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
        let paid = Cents(self.mar.paid.into());
        let paid_before = Cents(self.before?.into());
        Some(paid.percent_of(paid_before)? - 100)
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

    pub(super) fn unexplained(destination: &DestinationId) -> Self {
        let stream = Stream {
            destination: destination.clone(),
            connection: Self::UNEXPLAINED.into(),
        };
        Self {
            stream,
            figures: Figures::default(),
            saving: Cents(0),
        }
    }
}

#[derive(Clone, Debug)]
pub struct DestinationCost {
    pub id: DestinationId,
    pub figures: Figures,
    /// The most expensive first.
    pub connections: Vec<ConnectionCost>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub month: Month,
    /// How many of its days are there, if the data ends within it.
    pub days_so_far: Option<usize>,
    pub figures: Figures,
    /// The most expensive first.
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
        let month = self.month.name();
        match self.days_so_far {
            Some(days) => format!("{month}, days 1 to {days}"),
            None => month,
        }
    }
}
