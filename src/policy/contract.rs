//! What the policy says about money: the plan, a discount, a price table and a budget.

use rust_decimal::Decimal;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::Day;

/// A number of dollars or per cent, taken digit for digit as it is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exact(pub Decimal);

impl<'de> Deserialize<'de> for Exact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        let plausible = Decimal::ZERO..=Decimal::from(1_000_000_000);
        match text.trim().parse() {
            Ok(number) if plausible.contains(&number) => Ok(Self(number)),
            _ => Err(D::Error::custom(format!(
                "{text} is not a number from 0 to a billion, such as 1200.50"
            ))),
        }
    }
}

/// A Fivetran plan, as far as prices go.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Pricing {
    #[default]
    Standard,
    Enterprise,
    BusinessCritical,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    pub plan: Option<Pricing>,
    pub discount_percent: Exact,
    /// Dollars a month, for the whole account.
    pub budget: Option<Exact>,
    pub commitment: Option<Commitment>,
    /// In place of the plan's: dollars for each connection that has any paid MAR.
    pub base: Option<Exact>,
    /// In place of the plan's: where each band starts, and its dollars per million.
    pub bands: Option<Vec<(u64, Exact)>>,
}

/// Dollars that were paid for in advance, to be used between two days.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commitment {
    pub amount: Exact,
    pub start: Day,
    /// Its last day.
    pub end: Day,
}
