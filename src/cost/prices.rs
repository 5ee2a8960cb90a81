//! The price of one connection's MAR in one month.

use std::{collections::HashMap, sync::LazyLock};

use rust_decimal::Decimal;
use serde::Deserialize;

use super::Cents;
use crate::policy::{Contract, Exact, Pricing};

#[derive(Clone, Debug, Deserialize)]
struct Table {
    base: Exact,
    bands: Vec<(u64, Exact)>,
}

static PLANS: LazyLock<HashMap<Pricing, Table>> =
    LazyLock::new(|| crate::asset::table(include_str!("../../assets/prices.toml"), "plans"));

#[derive(Clone, Debug)]
pub struct Curve {
    table: Table,
    discount_percent: Decimal,
    /// Which prices these are, in words.
    pub name: String,
}

impl Curve {
    /// The policy's prices. Asking for a `plan` by name takes that plan's published table instead.
    pub fn new(contract: &Contract, plan: Option<Pricing>) -> Self {
        let chosen = plan.or(contract.plan).unwrap_or_default();
        let (mut table, mut name) = (PLANS[&chosen].clone(), format!("{chosen} list prices"));
        if plan.is_none() && (contract.base.is_some() || contract.bands.is_some()) {
            table = Table {
                base: contract.base.unwrap_or(table.base),
                bands: contract.bands.clone().unwrap_or(table.bands),
            };
            name = "the policy's price table".into();
        }
        let discount_percent = contract.discount_percent.0;
        if !discount_percent.is_zero() {
            name += &format!(", less {}%", discount_percent.normalize());
        }
        Self {
            table,
            discount_percent,
            name,
        }
    }

    fn dollars(&self, paid: u64) -> Decimal {
        let Table { base, bands } = &self.table;
        let ends = bands
            .iter()
            .skip(1)
            .map(|(from, _)| *from)
            .chain([u64::MAX]);
        let in_band = |((from, rate), end): (&(u64, Exact), u64)| {
            Decimal::from_i128_with_scale(paid.min(end).saturating_sub(*from).into(), 6) * rate.0
        };
        if paid == 0 {
            Decimal::ZERO
        } else {
            base.0 + bands.iter().zip(ends).map(in_band).sum::<Decimal>()
        }
    }

    pub fn list(&self, paid: u64) -> Cents {
        Cents::truncated(self.dollars(paid))
    }

    /// After the discount.
    pub fn net(&self, paid: u64) -> Cents {
        Cents::truncated(
            self.dollars(paid) * (Decimal::ONE_HUNDRED - self.discount_percent)
                / Decimal::ONE_HUNDRED,
        )
    }

    /// What a connection with `paid` rows would save without `part` of them: the cheapest rows go first.
    pub fn saving(&self, paid: u64, part: u64) -> Cents {
        self.net(paid) - self.net(paid.saturating_sub(part))
    }
}
