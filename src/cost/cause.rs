//! One reason why a month cost more or less than the one before.

use jiff::civil::Date;
use serde::Serialize;

use super::{Cents, Stream, TableName};
use crate::account::{Account, DestinationId};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    NewConnection,
    RemovedConnection,
    NewTable,
    MoreRows,
    FewerRows,
    FreeBecamePaid,
    /// What the rows do not account for in a destination's bill.
    Price,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub kind: CauseKind,
    pub change: Cents,
    pub destination: DestinationId,
    /// `None` for a change of price, which is the whole destination's.
    pub connection: Option<String>,
    pub tables: Vec<TableName>,
    /// The paid rows of those tables in the earlier month.
    pub rows_before: u64,
    pub rows: u64,
    pub began: Option<Date>,
    /// The change in the log that came just before, in words.
    pub likely: Option<String>,
}

impl Cause {
    pub fn stream(&self) -> Option<Stream> {
        Some(Stream {
            destination: self.destination.clone(),
            connection: self.connection.clone()?,
        })
    }

    /// `destination/connection`, or the destination.
    pub fn place(&self, account: &Account) -> String {
        match self.stream() {
            Some(stream) => stream.name(account),
            None => account.destination_name(&self.destination).into(),
        }
    }

    /// If it is about one table, and not about its whole connection.
    pub fn table(&self) -> Option<&TableName> {
        match (self.kind, self.tables.as_slice()) {
            (CauseKind::NewConnection | CauseKind::RemovedConnection, _) => None,
            (_, [only]) => Some(only),
            _ => None,
        }
    }

    /// "new table events: 0 → 2.1M rows".
    pub fn what(&self) -> String {
        let rows = format!(
            "{} → {}",
            text::compact(self.rows_before),
            text::compact(self.rows)
        );
        let tables = match self.table() {
            Some(table) => format!("table {}", table.name),
            None => text::count(self.tables.len(), "table"),
        };
        match self.kind {
            CauseKind::NewConnection => format!("new connection: {rows} rows"),
            CauseKind::RemovedConnection => format!("removed or stopped connection: {rows} rows"),
            CauseKind::NewTable => format!("new {tables}: {rows} rows"),
            CauseKind::MoreRows => format!("more rows in {tables}: {rows}"),
            CauseKind::FewerRows => format!("fewer rows in {tables}: {rows}"),
            CauseKind::FreeBecamePaid => format!("free rows became paid in {tables}: {rows}"),
            CauseKind::Price => {
                "a different price for the same rows, or a bill against an estimate".into()
            }
        }
    }

    /// All that is known about it, as the explanation, a finding and its alert say it.
    pub fn sentence(&self) -> String {
        let mut sentence = self.what();
        if let Some(day) = self.began {
            sentence += &format!(", since {}", text::day_and_month(day));
        }
        if let Some(likely) = &self.likely {
            sentence += &format!("; likely cause: {likely}");
        }
        sentence
    }
}
