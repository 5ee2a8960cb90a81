//! How much of a contract's committed amount is used, and how long the rest will last.

use jiff::ToSpan;
use jiff::civil::Date;
use serde::Serialize;

use super::{Cents, Ledger, Month, Statement};
use crate::policy::Commitment;
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CommitmentUse {
    pub amount_usd: Cents,
    pub used_usd: Cents,
    pub end: Date,
    /// At the pace of the latest whole month. `None` if nothing is being spent.
    pub runs_out: Option<Date>,
    /// Months of the contract without data, which count as nothing.
    pub missing_months: Vec<Month>,
    is_used_up: bool,
}

impl CommitmentUse {
    pub fn runs_out_early(&self) -> bool {
        self.runs_out.is_some_and(|day| day < self.end)
    }

    pub fn sentence(&self) -> String {
        let at_least = if self.missing_months.is_empty() {
            ""
        } else {
            "at least "
        };
        let percent = self.used_usd.percent_of(self.amount_usd).unwrap_or(100);
        let mut sentence = format!(
            "{at_least}{} of the {} committed is used ({percent}%)",
            self.used_usd.whole(),
            self.amount_usd.whole()
        );
        let end = self.end;
        sentence += &match self.runs_out {
            Some(day) if self.is_used_up => {
                format!("; it ran out about {day}, and the contract ends on {end}")
            }
            Some(day) if day < end => {
                format!("; at this pace it runs out on {day}, and the contract ends on {end}")
            }
            _ => format!("; at this pace it lasts until the contract ends on {end}"),
        };
        if !self.missing_months.is_empty() {
            sentence += &format!(
                "; there is no data for {}",
                text::list(&self.missing_months)
            );
        }
        sentence
    }
}

/// A month's cost, spread evenly over the days that it has data for.
fn by_day(statement: &Statement) -> impl Iterator<Item = (Date, Cents)> + use<> {
    let first = statement.month.first_day();
    let days = statement
        .days_so_far
        .unwrap_or(first.days_in_month() as usize);
    first
        .series(1.day())
        .zip(statement.figures.usd.split(&vec![1; days]))
}

impl Ledger<'_> {
    /// `statements` are all of this ledger's. `None` without any usage.
    pub fn commitment_use(
        &self,
        commitment: Commitment,
        statements: &[Statement],
    ) -> Option<CommitmentUse> {
        let term = commitment.start.0..=commitment.end.0;
        let amount = Cents::rounded(commitment.amount.0);
        let mut used = Cents(0);
        let mut ran_out = None;
        for (day, cost) in statements
            .iter()
            .flat_map(by_day)
            .filter(|(day, _)| term.contains(day))
        {
            used = used + cost;
            ran_out = ran_out.or((used >= amount).then_some(day));
        }
        let (last_day, _) = by_day(statements.last()?).last()?;
        let usual_month = self.usage.reference_month();
        let usual = statements
            .iter()
            .find(|statement| Some(statement.month) == usual_month)?;
        let forecast = || {
            let days_left = ((amount - used).0 * by_day(usual).count() as i128)
                .checked_div(usual.figures.usd.0)?;
            let span = jiff::Span::new()
                .try_days(i64::try_from(days_left).ok().filter(|days| *days >= 0)?)
                .ok()?;
            last_day.max(*term.start()).checked_add(span).ok()
        };
        let months = term
            .start()
            .first_of_month()
            .series(1.month())
            .take_while(|day| *day <= last_day.min(*term.end()));
        Some(CommitmentUse {
            amount_usd: amount,
            used_usd: used,
            end: *term.end(),
            runs_out: ran_out.or_else(forecast),
            missing_months: months
                .map(Month::of)
                .filter(|month| !self.usage.months.contains_key(month))
                .collect(),
            is_used_up: ran_out.is_some(),
        })
    }
}
