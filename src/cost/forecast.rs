//! How many rows a month under way will come to. A row counts only once a month, so usage is
//! front-loaded and a straight line would overshoot: earlier months give the shape instead.

use std::collections::BTreeMap;

use super::{Meter, Month, Stream, Usage};

/// How many earlier months the shape is taken from.
const EARLIER_MONTHS: i32 = 3;

/// A connection with no paid rows in this many days from the start began in mid-month.
const OPENING_DAYS: usize = 3;

/// The paid rows of earlier months.
#[derive(Clone, Copy, Default)]
struct Pace {
    /// By the day that the month under way has reached.
    by_same_day: u128,
    by_month_end: u128,
}

impl Pace {
    fn add(&mut self, meter: &Meter, days_so_far: usize) {
        self.by_same_day += u128::from(meter.through(days_so_far));
        self.by_month_end += u128::from(meter.through(Meter::DAYS));
    }
}

#[derive(Default)]
pub struct Forecast<'a> {
    by_connection: BTreeMap<&'a Stream, Pace>,
    /// For a connection with no history of its own.
    overall: Pace,
}

impl<'a> Forecast<'a> {
    /// `None` unless the month is under way and the data has its start.
    pub fn new(usage: &'a Usage, month: Month) -> Option<Self> {
        let days_so_far = usage.days_so_far(month)?;
        if !usage.has_start_of(month) {
            return None;
        }
        let mut forecast = Self::default();
        for back in 1..=EARLIER_MONTHS {
            let Some(earlier) = usage.month_from_start(month.back(back)) else {
                continue;
            };
            for (stream, meter) in &earlier.meters {
                // A connection that began in mid-month shows nothing of its usual shape.
                if meter.through(days_so_far.min(OPENING_DAYS)) == 0 {
                    continue;
                }
                let own = forecast.by_connection.entry(stream).or_default();
                own.add(meter, days_so_far);
                forecast.overall.add(meter, days_so_far);
            }
        }
        Some(forecast)
    }

    /// A connection's paid rows by the end of the month. `None` with no month to learn from.
    pub fn month_end_rows(&self, stream: &Stream, paid_so_far: u64) -> Option<u64> {
        let pace = self.by_connection.get(stream).unwrap_or(&self.overall);
        let rows = u128::from(paid_so_far)
            .saturating_mul(pace.by_month_end)
            .checked_div(pace.by_same_day)?;
        Some(rows.try_into().unwrap_or(u64::MAX))
    }
}
