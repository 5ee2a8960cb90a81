//! Usage as it was measured, grouped by month, connection and table. It holds no prices.

use std::{collections::BTreeMap, iter::Sum, ops::AddAssign};

use jiff::{Timestamp, civil::Date};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::Month;
use crate::{account::DestinationId, text};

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
        match free_type.trim_ascii() {
            [] => Self::Unclassified,
            word if word.eq_ignore_ascii_case(b"PAID") => Self::Paid,
            word if word
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_- ".contains(byte)) =>
            {
                Self::Free
            }
            _ => Self::Unclassified,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mar {
    pub paid: u64,
    pub free: u64,
    pub unclassified: u64,
}

impl Mar {
    pub fn new(kind: Kind, rows: u64) -> Self {
        let only = |wanted| if kind == wanted { rows } else { 0 };
        Self {
            paid: only(Kind::Paid),
            free: only(Kind::Free),
            unclassified: only(Kind::Unclassified),
        }
    }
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
        parts.for_each(|part| total += part);
        total
    }
}

/// A table under its names in the warehouse.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableName {
    pub schema: String,
    pub name: String,
}

/// A connection as usage rows name it. They have no connection id, and names repeat across destinations.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Stream {
    pub destination: DestinationId,
    pub connection: String,
}

/// One connection's month.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    #[serde(with = "pairs")]
    pub tables: BTreeMap<TableName, Mar>,
    /// Paid rows by day of the month, from 0.
    pub days: [u64; 31],
}

impl Meter {
    pub fn total(&self) -> Mar {
        self.tables.values().copied().sum()
    }

    /// The paid rows of the month's first `days` days.
    pub fn through(&self, days: usize) -> u64 {
        self.days
            .iter()
            .take(days)
            .fold(0, |sum, rows| sum.saturating_add(*rows))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MonthUsage {
    #[serde(with = "pairs")]
    pub meters: BTreeMap<Stream, Meter>,
    /// Fivetran's own dollars, from `usage_cost`.
    pub billed: BTreeMap<DestinationId, Decimal>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Where it came from, in words.
    pub origin: String,
    pub read_at: Timestamp,
    pub months: BTreeMap<Month, MonthUsage>,
    /// The first and the last day with any row.
    pub span: Option<(Date, Date)>,
    pub warnings: Vec<String>,
}

impl Usage {
    pub fn meter(&mut self, month: Month, stream: Stream) -> &mut Meter {
        self.months
            .entry(month)
            .or_default()
            .meters
            .entry(stream)
            .or_default()
    }

    pub fn add_billed(&mut self, month: Month, destination: DestinationId, dollars: Decimal) {
        let billed = self
            .months
            .entry(month)
            .or_default()
            .billed
            .entry(destination)
            .or_default();
        *billed = billed.saturating_add(dollars);
    }

    pub fn saw(&mut self, day: Date) {
        self.span = Some(
            self.span
                .map_or((day, day), |(first, last)| (first.min(day), last.max(day))),
        );
    }

    /// Whether there are rows from the month's first day on.
    pub fn has_start_of(&self, month: Month) -> bool {
        let has_rows = self
            .months
            .get(&month)
            .is_some_and(|found| !found.meters.is_empty());
        has_rows
            && self
                .span
                .is_some_and(|(first, _)| first <= month.first_day())
    }

    /// For the month in which the data ends early: how many of its days are there.
    pub fn days_so_far(&self, month: Month) -> Option<usize> {
        let (_, last) = self.span?;
        (Month::of(last) == month && last < month.last_day())
            .then(|| last.day().unsigned_abs().into())
    }

    /// The latest month that is there from its first day to its last or, failing that, the latest.
    pub fn reference_month(&self) -> Option<Month> {
        let measured = || {
            self.months
                .iter()
                .rev()
                .filter(|(_, found)| !found.meters.is_empty())
                .map(|(month, _)| *month)
        };
        measured()
            .find(|month| self.has_start_of(*month) && self.days_so_far(*month).is_none())
            .or(measured().next())
    }

    /// What a reader should know before trusting the totals.
    pub fn caveats(&self) -> Vec<String> {
        let all: Mar = self
            .months
            .values()
            .flat_map(|month| month.meters.values())
            .map(Meter::total)
            .sum();
        let unclassified = (all.unclassified > 0).then(|| {
            format!(
                "{} MAR have no readable free_type, and are counted as neither paid nor free",
                text::thousands(all.unclassified)
            )
        });
        let ends = self
            .months
            .keys()
            .next()
            .zip(self.months.keys().next_back());
        let between = ends.into_iter().flat_map(|(first, last)| {
            (0..)
                .map(|n| last.back(n))
                .take_while(move |month| month > first)
        });
        let missing: Vec<_> = between
            .filter(|month| !self.months.contains_key(month))
            .collect();
        let missing = (!missing.is_empty()).then(|| {
            format!(
                "there is no data for {}, which is not the same as no usage",
                text::list(missing.iter().rev())
            )
        });
        let unmeasured: Vec<_> = self
            .months
            .iter()
            .filter(|(_, found)| found.meters.is_empty())
            .map(|(month, _)| month)
            .collect();
        let unmeasured = (!unmeasured.is_empty()).then(|| {
            format!(
                "there is a bill and no MAR data for {}, so its MAR is unknown and not zero",
                text::list(unmeasured)
            )
        });
        let late = self
            .span
            .filter(|(first, _)| first.day() > 1)
            .map(|(first, _)| {
                format!("the data begins on {first}, so that month may be incomplete")
            });
        self.warnings
            .iter()
            .cloned()
            .chain(unclassified)
            .chain(missing)
            .chain(unmeasured)
            .chain(late)
            .collect()
    }

    /// "2026-01-01 to 2026-12-19, from the export usage.csv".
    pub fn coverage(&self) -> String {
        let span = self.span.map_or("no MAR rows".into(), |(first, last)| {
            format!("{first} to {last}")
        });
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
