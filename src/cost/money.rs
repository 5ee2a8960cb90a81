//! Whole cents, and splitting them so that the parts add up.

use std::cmp::Reverse;
use std::iter::Sum;
use std::{fmt, ops};

use itertools::Itertools;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Serialize, Serializer};

use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cents(pub i128);

impl Cents {
    fn of(dollars: Decimal, strategy: RoundingStrategy) -> Self {
        let mut rounded = dollars.round_dp_with_strategy(2, strategy);
        rounded.rescale(2);
        Self(rounded.mantissa())
    }

    /// As Fivetran prices a connection.
    pub fn truncated(dollars: Decimal) -> Self {
        Self::of(dollars, RoundingStrategy::ToZero)
    }

    pub fn rounded(dollars: Decimal) -> Self {
        Self::of(dollars, RoundingStrategy::MidpointAwayFromZero)
    }

    /// Shares in proportion to `weights`. The cents left over go to the largest remainders.
    pub fn split(self, weights: &[u128]) -> Vec<Self> {
        let amount = self.0.unsigned_abs();
        let total_weight = weights.iter().sum::<u128>().max(1);
        let mut shares = Vec::new();
        let mut remainders = Vec::new();
        for weight in weights {
            let weighted = amount.saturating_mul(*weight);
            shares.push(weighted / total_weight);
            remainders.push(weighted % total_weight);
        }

        let left_over = amount.saturating_sub(shares.iter().sum());
        let by_remainder = (0..shares.len()).sorted_by_key(|index| Reverse(remainders[*index]));
        for index in by_remainder.take(left_over as usize) {
            shares[index] += 1;
        }
        let sign = self.0.signum();
        shares
            .into_iter()
            .map(|share| Self(share.cast_signed() * sign))
            .collect()
    }

    /// What share of `whole` this is, in whole per cent.
    pub fn percent_of(self, whole: Self) -> Option<i128> {
        if whole.0 <= 0 {
            return None;
        }
        // Twice the numerator and denominator, so that adding a half rounds to the nearest.
        Some((self.0 * 200 + whole.0).div_euclid(whole.0 * 2))
    }

    /// For ordering and for the heights of bars.
    pub fn count(self) -> i64 {
        i64::try_from(self.0).unwrap_or(i64::MAX)
    }

    /// To the nearest multiple of so many cents, without its sign.
    fn in_units_of(self, cents: u128) -> u128 {
        (self.0.unsigned_abs() + cents / 2) / cents
    }

    fn minus(self) -> &'static str {
        if self.0 < 0 { "-" } else { "" }
    }

    /// In five characters or so: `$940`, `$4.9k`, `$37k`, `$1.2M`.
    pub fn short(self) -> String {
        let amount = match self.in_units_of(100) {
            dollars @ ..1_000 => dollars.to_string(),
            1_000..9_950 => text::tenths(self.in_units_of(10_000)) + "k",
            9_950..999_500 => format!("{}k", self.in_units_of(100_000)),
            _ => text::tenths(self.in_units_of(10_000_000)) + "M",
        };
        format!("{}${amount}", self.minus())
    }

    /// "$4,873".
    pub fn whole(self) -> String {
        format!(
            "{}${}",
            self.minus(),
            text::thousands(self.in_units_of(100))
        )
    }

    /// "+$446", "-$12", or "$0".
    pub fn as_change(self) -> String {
        match self.0 {
            -49..=49 => "$0".into(),
            50.. => format!("+{}", self.whole()),
            _ => self.whole(),
        }
    }

    /// This much, times `part` over `whole`.
    pub fn scaled(self, part: i128, whole: i128) -> Self {
        Self(
            self.0
                .saturating_mul(part)
                .checked_div(whole)
                .unwrap_or_default(),
        )
    }

    /// "1234.50", for JSON and CSV.
    pub fn plain(self) -> String {
        self.to_string().replace(['$', ','], "")
    }
}

/// "$1,234.50".
impl fmt::Display for Cents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = self.minus();
        let amount = self.0.unsigned_abs();
        let dollars = text::thousands(amount / 100);
        write!(f, "{sign}${dollars}.{:02}", amount % 100)
    }
}

impl Serialize for Cents {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.plain())
    }
}

impl ops::Add for Cents {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl ops::Sub for Cents {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Sum for Cents {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self(0), ops::Add::add)
    }
}
