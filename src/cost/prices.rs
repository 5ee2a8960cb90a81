//! The price of one connection's MAR in one month.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_decimal::Decimal;
use serde::Deserialize;

use super::Cents;
use crate::asset;
use crate::policy::{Contract, Exact, Pricing};

#[derive(Clone, Debug, Deserialize)]
struct PriceTable {
    /// Dollars for a connection that has any paid MAR.
    base: Exact,
    /// Where each band starts, and its dollars per million rows.
    bands: Vec<(u64, Exact)>,
}

static PLANS: LazyLock<HashMap<Pricing, PriceTable>> =
    LazyLock::new(|| asset::table(include_str!("../../assets/prices.toml"), "plans"));

/// Dollars as a function of paid MAR.
#[derive(Clone, Debug)]
pub struct Curve {
    table: PriceTable,
    discount_percent: Decimal,
    /// Which prices these are, in words.
    pub name: String,
}

impl Curve {
    /// The policy's prices. Asking for a `plan` by name takes that plan's published table instead.
    pub fn new(contract: &Contract, plan: Option<Pricing>) -> Self {
        let chosen = plan.or(contract.plan).unwrap_or_default();
        let mut table = PLANS[&chosen].clone();
        let mut name = format!("{chosen} list prices");
        let has_own_prices = contract.base.is_some() || contract.bands.is_some();
        if plan.is_none() && has_own_prices {
            table.base = contract.base.unwrap_or(table.base);
            table.bands = contract.bands.clone().unwrap_or(table.bands);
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
        if paid == 0 {
            return Decimal::ZERO;
        }
        let PriceTable { base, bands } = &self.table;
        let mut for_rows = Decimal::ZERO;
        for (index, (start, per_million)) in bands.iter().enumerate() {
            let end = bands.get(index + 1).map_or(u64::MAX, |(next, _)| *next);
            let rows = paid.min(end).saturating_sub(*start);
            let millions = Decimal::from_i128_with_scale(rows.into(), 6);
            for_rows += millions * per_million.0;
        }
        base.0 + for_rows
    }

    /// Before the discount.
    pub fn list(&self, paid: u64) -> Cents {
        Cents::truncated(self.dollars(paid))
    }

    /// After the discount.
    pub fn net(&self, paid: u64) -> Cents {
        let percent_due = Decimal::ONE_HUNDRED - self.discount_percent;
        Cents::truncated(self.dollars(paid) * percent_due / Decimal::ONE_HUNDRED)
    }

    /// What a connection with `paid` rows would save without `part` of them: the cheapest rows go
    /// first.
    pub fn saving(&self, paid: u64, part: u64) -> Cents {
        self.net(paid) - self.net(paid.saturating_sub(part))
    }
}
