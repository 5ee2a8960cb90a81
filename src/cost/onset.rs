//! The day on which a rise or a fall began.
//!
//! A row counts once a month, so every month falls away from its first day. Each day is therefore
//! held against the same day a month earlier, and the longest run of difference wins.

use jiff::ToSpan;
use jiff::civil::Date;

use super::usage::Daily;
use super::{Cause, Ledger, Month};

impl Ledger<'_> {
    /// `None` if it was under way already when the data that can be compared begins.
    pub(super) fn onset(&self, cause: &Cause, month: Month) -> Option<Date> {
        let stream = cause.stream()?;
        let (_, last_day) = self.usage.span?;
        let daily = [0, 1, 2].map(|back| {
            let mut sum = Daily::default();
            let meter = self.meter(month.back(back), &stream);
            for table in cause
                .tables
                .iter()
                .filter_map(|name| meter?.tables.get(name))
            {
                sum += &table.paid;
            }
            sum
        });
        let is_new = cause.rows_before == 0;
        let looks_back = is_new
            || self
                .usage
                .months
                .get(&month.back(2))
                .is_some_and(|usage| usage.has_rows());
        let first = month.back(i32::from(looks_back)).first_day();

        // A day counts for the change if it is nearer to the new level than to the old.
        let old_level = i128::from(cause.rows_before.max(1));
        let new_level = i128::from(cause.rows);
        let direction = (new_level - i128::from(cause.rows_before)).signum();
        let mut run = Run::default();
        let mut best = Run::default();
        for day in first
            .series(1.day())
            .take_while(|day| *day <= last_day.min(month.last_day()))
        {
            let back = usize::from(day < month.first_day());
            let rows = i128::from(daily[back].on(day));
            let usual = i128::from(daily[back + 1].on(day.saturating_sub(1.month())));
            let excess = if is_new {
                rows
            } else {
                (2 * old_level).saturating_mul(rows) - (old_level + new_level).saturating_mul(usual)
            };
            run.extend(day, direction * excess);
            if back == 0 && run.weight > best.weight {
                best = run;
            }
        }
        best.start
            .filter(|start| is_new || !looks_back || *start > first)
    }
}

#[derive(Clone, Copy, Default)]
struct Run {
    start: Option<Date>,
    weight: i128,
}

impl Run {
    fn extend(&mut self, day: Date, excess: i128) {
        self.weight = self.weight.saturating_add(excess);
        if self.weight <= 0 {
            *self = Self::default();
        } else {
            self.start.get_or_insert(day);
        }
    }
}
