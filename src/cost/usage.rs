//! Usage as it was measured, grouped by month, connection and table. It holds no prices.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;

use compact_str::CompactString;
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{ConnectionChange, Month, Stream};
use crate::account::DestinationId;
use crate::text;

/// What a row's `free_type` makes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Paid,
    Free,
    /// The type is null or garbled: neither billed nor known to be free.
    Unclassified,
}

impl Kind {
    pub fn of(free_type: &[u8]) -> Self {
        let word = free_type.trim_ascii();
        if word.eq_ignore_ascii_case(b"PAID") {
            return Self::Paid;
        }
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_- ".contains(byte);
        if !word.is_empty() && word.iter().all(is_plain) {
            return Self::Free;
        }
        Self::Unclassified
    }
}

/// Monthly active rows, by [`Kind`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mar {
    pub paid: u64,
    pub free: u64,
    pub unclassified: u64,
}

impl AddAssign for Mar {
    fn add_assign(&mut self, other: Self) {
        self.paid = self.paid.saturating_add(other.paid);
        self.free = self.free.saturating_add(other.free);
        self.unclassified = self.unclassified.saturating_add(other.unclassified);
    }
}

impl Sum for Mar {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            total += part;
        }
        total
    }
}

/// A table under its names in the warehouse.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableName {
    pub schema: CompactString,
    pub name: CompactString,
}

/// Rows by day of the month, from 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[u64; Meter::DAYS]", into = "[u64; Meter::DAYS]")]
pub struct Daily {
    /// The lower half of each count. A year of a large account has millions of them.
    low: [u32; Meter::DAYS],
    /// The upper halves, if any day has over four billion rows.
    high: Option<Box<[u32; Meter::DAYS]>>,
}

impl Daily {
    fn get(&self, index: usize) -> u64 {
        let high = self.high.as_ref().map_or(0, |high| high[index]);
        u64::from(high) << 32 | u64::from(self.low[index])
    }

    fn add(&mut self, index: usize, rows: u64) {
        let sum = self.get(index).saturating_add(rows);
        self.low[index] = sum as u32;
        if sum > u32::MAX.into() {
            self.high.get_or_insert_default()[index] = (sum >> 32) as u32;
        }
    }

    fn days(&self) -> impl Iterator<Item = u64> {
        (0..Meter::DAYS).map(|index| self.get(index))
    }

    pub fn on(&self, day: Date) -> u64 {
        self.get(day.day() as usize - 1)
    }

    /// The rows of the month's first `days` days.
    pub fn through(&self, days: usize) -> u64 {
        self.days().take(days).fold(0, u64::saturating_add)
    }
}

impl From<[u64; Meter::DAYS]> for Daily {
    fn from(days: [u64; Meter::DAYS]) -> Self {
        let mut daily = Self::default();
        for (index, rows) in days.into_iter().enumerate() {
            daily.add(index, rows);
        }
        daily
    }
}

impl From<Daily> for [u64; Meter::DAYS] {
    fn from(daily: Daily) -> Self {
        std::array::from_fn(|index| daily.get(index))
    }
}

impl AddAssign<&Self> for Daily {
    fn add_assign(&mut self, other: &Self) {
        for (index, rows) in other.days().enumerate() {
            self.add(index, rows);
        }
    }
}

/// One table's month.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TableMeter {
    pub paid: Daily,
    pub free: Daily,
    unclassified: u64,
}

impl TableMeter {
    pub fn add(&mut self, day: Date, kind: Kind, rows: u64) {
        let index = day.day() as usize - 1;
        match kind {
            Kind::Paid => self.paid.add(index, rows),
            Kind::Free => self.free.add(index, rows),
            Kind::Unclassified => self.unclassified = self.unclassified.saturating_add(rows),
        }
    }

    /// Whether no free row comes after the day of its first paid one.
    pub(super) fn is_free_only_until_paid(&self) -> bool {
        let days_unpaid = self.paid.days().take_while(|rows| *rows == 0).count();
        self.free.through(days_unpaid + 1) == self.free.through(Meter::DAYS)
    }

    pub fn total(&self) -> Mar {
        Mar {
            paid: self.paid.through(Meter::DAYS),
            free: self.free.through(Meter::DAYS),
            unclassified: self.unclassified,
        }
    }
}

/// One connection's month.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    /// Boxed, since a map keeps room for about twice its entries.
    #[serde(with = "pairs")]
    pub tables: BTreeMap<TableName, Box<TableMeter>>,
}

impl Meter {
    /// The days of the longest month.
    pub const DAYS: usize = 31;

    pub fn add(&mut self, name: TableName, rows: Box<TableMeter>) {
        let Some(table) = self.tables.get_mut(&name) else {
            self.tables.insert(name, rows);
            return;
        };
        table.paid += &rows.paid;
        table.free += &rows.free;
        table.unclassified = table.unclassified.saturating_add(rows.unclassified);
    }

    pub fn total(&self) -> Mar {
        self.tables.values().map(|table| table.total()).sum()
    }

    /// The paid rows of the month's first `days` days.
    pub fn through(&self, days: usize) -> u64 {
        self.tables
            .values()
            .map(|table| table.paid.through(days))
            .fold(0, u64::saturating_add)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MonthUsage {
    #[serde(with = "pairs")]
    pub meters: BTreeMap<Stream, Meter>,
    /// Fivetran's own dollars, from `usage_cost`.
    pub billed: BTreeMap<DestinationId, Decimal>,
}

impl MonthUsage {
    /// A month without rows is one that has only a bill.
    pub(super) fn has_rows(&self) -> bool {
        !self.meters.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Where it came from, in words.
    pub origin: String,
    pub read_at: Timestamp,
    pub months: BTreeMap<Month, MonthUsage>,
    /// The first and the last day with any row.
    pub span: Option<(Date, Date)>,
    /// What the reader of the source had to say about it.
    pub warnings: Vec<String>,
    /// What people did to connections, oldest first. `None` without a log.
    #[serde(skip)]
    pub changes: Option<Vec<ConnectionChange>>,
}

impl Usage {
    /// The meter to add rows to, which is made if it is not there yet.
    pub fn meter(&mut self, month: Month, stream: Stream) -> &mut Meter {
        let month_usage = self.months.entry(month).or_default();
        month_usage.meters.entry(stream).or_default()
    }

    pub fn add_billed(&mut self, month: Month, destination: DestinationId, dollars: Decimal) {
        let month_usage = self.months.entry(month).or_default();
        let billed = month_usage.billed.entry(destination).or_default();
        *billed = billed.saturating_add(dollars);
    }

    /// Widens the span to take in a day that has a row.
    pub fn saw(&mut self, day: Date) {
        let (first, last) = self.span.unwrap_or((day, day));
        self.span = Some((first.min(day), last.max(day)));
    }

    /// A month's usage, if there are rows from its first day on.
    pub(super) fn month_from_start(&self, month: Month) -> Option<&MonthUsage> {
        let (first_day, _) = self.span?;
        if first_day > month.first_day() {
            return None;
        }
        self.months.get(&month).filter(|usage| usage.has_rows())
    }

    /// Whether there are rows from the month's first day on.
    pub fn has_start_of(&self, month: Month) -> bool {
        self.month_from_start(month).is_some()
    }

    /// For the month in which the data ends early: how many of its days are there.
    pub fn days_so_far(&self, month: Month) -> Option<usize> {
        let (_, last_day) = self.span?;
        if Month::of(last_day) != month || last_day == month.last_day() {
            return None;
        }
        Some(last_day.day().unsigned_abs().into())
    }

    /// The latest month that is there from its first day to its last or, failing that, the latest.
    pub fn reference_month(&self) -> Option<Month> {
        let with_rows: Vec<Month> = self
            .months
            .iter()
            .filter(|(_, usage)| usage.has_rows())
            .map(|(month, _)| *month)
            .collect();
        let is_whole = |month: Month| self.has_start_of(month) && self.days_so_far(month).is_none();
        let latest_whole = with_rows.iter().rfind(|month| is_whole(**month));
        latest_whole.or(with_rows.last()).copied()
    }

    /// What a reader should know before trusting the totals.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = self.warnings.clone();

        let meters = self.months.values().flat_map(|usage| usage.meters.values());
        let total: Mar = meters.map(Meter::total).sum();
        if total.unclassified > 0 {
            caveats.push(format!(
                "{} MAR have no readable free_type, and are counted as neither paid nor free",
                text::thousands(total.unclassified)
            ));
        }

        let missing = self.missing_months();
        if !missing.is_empty() {
            caveats.push(format!(
                "there is no data for {}, which is not the same as no usage",
                text::list(missing)
            ));
        }

        let only_billed: Vec<_> = self
            .months
            .iter()
            .filter(|(_, usage)| !usage.has_rows())
            .map(|(month, _)| month)
            .collect();
        if !only_billed.is_empty() {
            caveats.push(format!(
                "there is a bill and no MAR data for {}, so its MAR is unknown and not zero",
                text::list(only_billed)
            ));
        }

        if let Some((first_day, _)) = self.span
            && first_day.day() > 1
        {
            caveats.push(format!(
                "the data begins on {first_day}, so that month may be incomplete"
            ));
        }
        caveats
    }

    /// The months between the first and the last that have no data, oldest first.
    fn missing_months(&self) -> Vec<Month> {
        let mut missing = Vec::new();
        for (earlier, later) in self.months.keys().tuple_windows() {
            let mut month = later.back(1);
            while month > *earlier {
                missing.push(month);
                month = month.back(1);
            }
        }
        missing.sort();
        missing
    }

    /// "2026-01-01 to 2026-12-19, from the export usage.csv".
    pub fn coverage(&self) -> String {
        let span = match self.span {
            Some((first, last)) => format!("{first} to {last}"),
            None => "no MAR rows".into(),
        };
        format!("{span}, from {}", self.origin)
    }
}

/// A map whose keys are not text, as a JSON list of pairs.
mod pairs {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &BTreeMap<K, V>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<'de, K, V, D>(deserializer: D) -> Result<BTreeMap<K, V>, D::Error>
    where
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Vec::deserialize(deserializer).map(BTreeMap::from_iter)
    }
}
