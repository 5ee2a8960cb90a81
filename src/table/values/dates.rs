//! Dates and times, in figures or with the month's name.

use std::ops::Range;

use itertools::Itertools;
use jiff::civil::{Date, Time, date};
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

use crate::text;

const NOT_A_DATE: &str = "is not a date; write it as YYYY-MM-DD";
const AMBIGUOUS: &str = "could be day first or month first; say which with --dates";

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// A spreadsheet stores a date as a count of days from this one.
const SPREADSHEET_EPOCH: Date = date(1899, 12, 30);
/// The counts that fall in the years 2000 to 2099.
const SPREADSHEET_DAYS: Range<i32> = 36_526..73_051;

/// How to read 03/04/2026.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
}

impl DayOrder {
    /// The order that a date proves, if it can only be read one way.
    pub fn shown_by(cell: &str) -> Option<Self> {
        let mut numbers = cell.split(['/', '-', '.']).map(str::parse::<u8>);
        match numbers.next_tuple()? {
            (Ok(13..=31), Ok(1..=12)) => Some(Self::DayFirst),
            (Ok(1..=12), Ok(13..=31)) => Some(Self::MonthFirst),
            _ => None,
        }
    }
}

/// A time as it was written: a day, a clock and an offset. With no zone it is UTC.
#[derive(Clone, Copy, Debug)]
pub struct WrittenTime {
    day: Date,
    clock: Time,
    instant: Timestamp,
}

impl WrittenTime {
    /// `file_order` may have to read a whole file, so it is asked only about a date such as
    /// 03/04/2026.
    pub fn parse(
        cell: &str,
        file_order: impl FnOnce() -> Option<DayOrder>,
    ) -> Result<Self, &'static str> {
        let (day_text, clock_text) = split_off_clock(cell);
        let (clock, offset) = match clock_text {
            Some(text) => clock_and_offset(text).ok_or(NOT_A_DATE)?,
            None => (Time::midnight(), Offset::UTC),
        };
        let day = calendar_day(day_text, file_order)?;
        // The last day of the calendar is a common "never", and is beyond the last instant.
        let instant = offset
            .to_timestamp(day.to_datetime(clock))
            .unwrap_or(Timestamp::MAX);
        Ok(Self {
            day,
            clock,
            instant,
        })
    }

    pub fn instant(self) -> Timestamp {
        self.instant
    }

    /// A date spelled as midnight is that date in any zone. Another time of day is UTC midnight
    /// seen from elsewhere.
    pub fn day(self) -> Date {
        if self.clock == Time::midnight() {
            self.day
        } else {
            text::day(self.instant)
        }
    }
}

/// The clock starts with the digits before the first colon.
fn split_off_clock(cell: &str) -> (&str, Option<&str>) {
    let Some((up_to_hour, _)) = cell.split_once(':') else {
        return (cell, None);
    };
    let day = up_to_hour.trim_end_matches(|c: char| c.is_ascii_digit());
    let clock = &cell[day.len()..];
    (day.trim_end_matches(['T', 't']), Some(clock))
}

fn calendar_day(
    text: &str,
    file_order: impl FnOnce() -> Option<DayOrder>,
) -> Result<Date, &'static str> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !is_weekday(word))
        .collect_vec();
    let day = match *words.as_slice() {
        [compact] if compact.len() == 8 => Date::strptime("%Y%m%d", compact).ok(),
        [count] => spreadsheet_day(count),
        [year, month, day] if year.len() == 4 && number(year) > Some(31) => {
            date_of(year, month_named(month).or(month.parse().ok()), day)
        }
        [month, day, year] if month_named(month).is_some() => {
            date_of(year, month_named(month), day)
        }
        [day, month, year] if month_named(month).is_some() => {
            date_of(year, month_named(month), day)
        }
        [first, second, year] if number(first).is_some() && number(second).is_some() => {
            match day_order(text, file_order()) {
                Some(DayOrder::DayFirst) => date_of(year, second.parse().ok(), first),
                Some(DayOrder::MonthFirst) => date_of(year, first.parse().ok(), second),
                None if first == second => date_of(year, second.parse().ok(), first),
                None => return Err(AMBIGUOUS),
            }
        }
        _ => None,
    };
    day.ok_or(NOT_A_DATE)
}

/// How to read a date that is all figures and ends with its year.
fn day_order(text: &str, file_order: Option<DayOrder>) -> Option<DayOrder> {
    let evident = DayOrder::shown_by(text);
    // Those who write dates with dots put the day first.
    if text.contains('.') {
        return Some(evident.unwrap_or(DayOrder::DayFirst));
    }
    // The file's order must hold for every row, or the file mixes the two.
    file_order.or(evident)
}

fn is_weekday(word: &str) -> bool {
    let lower = word.to_lowercase();
    WEEKDAYS.iter().any(|weekday| lower.starts_with(weekday))
}

/// From 1, for a month's name or at least its first three letters.
fn month_named(word: &str) -> Option<i8> {
    if word.len() < 3 {
        return None;
    }
    let lower = word.to_lowercase();
    let index = MONTHS.iter().position(|name| name.starts_with(&lower))?;
    Some(index as i8 + 1)
}

/// Also reads 1st, 2nd, 3rd and 4th.
fn number(word: &str) -> Option<i16> {
    let digits = word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']);
    digits.parse().ok()
}

fn full_year(word: &str) -> Option<i16> {
    if !matches!(word.len(), 2 | 4) {
        return None;
    }
    let year = number(word)?;
    Some(if year < 100 { year + 2000 } else { year })
}

fn date_of(year: &str, month: Option<i8>, day: &str) -> Option<Date> {
    let day_of_month = i8::try_from(number(day)?).ok()?;
    Date::new(full_year(year)?, month?, day_of_month).ok()
}

fn spreadsheet_day(count: &str) -> Option<Date> {
    let days: i32 = count.parse().ok()?;
    SPREADSHEET_DAYS
        .contains(&days)
        .then(|| SPREADSHEET_EPOCH.saturating_add(days.days()))
}

/// Reads "13:30:00.5+02" and "1:30 PM UTC".
fn clock_and_offset(text: &str) -> Option<(Time, Offset)> {
    let end = text
        .find(|c: char| !(c.is_ascii_digit() || ":.,".contains(c)))
        .unwrap_or(text.len());
    let figures = &text[..end];
    let suffix = text[end..].trim().to_uppercase();

    let padding = if figures.find(':') == Some(1) {
        "0"
    } else {
        ""
    };
    let clock: Time = format!("{padding}{figures}").parse().ok()?;
    let (hour, zone) = match suffix.split_at_checked(2) {
        Some(("AM", zone)) => (clock.hour() % 12, zone.trim()),
        Some(("PM", zone)) => (clock.hour() % 12 + 12, zone.trim()),
        _ => (clock.hour(), suffix.as_str()),
    };
    let time = clock.with().hour(hour).build().ok()?;
    Some((time, utc_offset(zone)?))
}

/// Reads nothing, "Z", "UTC", "+02" and "GMT-03:30". Names such as PST are not unique, and are
/// refused.
fn utc_offset(zone: &str) -> Option<Offset> {
    let signed = zone
        .replace("UTC", "")
        .replace("GMT", "")
        .replace([':', 'Z', ' '], "");
    if signed.is_empty() {
        return Some(Offset::UTC);
    }
    if !signed.starts_with(['+', '-']) || !matches!(signed.len(), 3 | 5) {
        return None;
    }
    let hhmm: i32 = format!("{signed:0<5}").parse().ok()?;
    let minutes = hhmm / 100 * 60 + hhmm % 100;
    Offset::from_seconds(minutes * 60).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measured_day_is_never_shifted() {
        let spellings = [
            "2026-02-01",
            "2026/2/1",
            "20260201",
            "01.02.2026",
            "1 Feb 2026",
            "February 1, 2026",
            "01-Feb-26",
            "Sun, 1 Feb 2026",
            "46054",
            "2026-02-01T00:00:00Z",
            "2026-02-01 00:00:00.000 +0000",
            "2026-02-01 00:00:00+02",
            "2026-01-31 16:00:00 -0800",
            "2026-02-01 00:00:00 UTC",
        ];
        for cell in spellings {
            let day = WrittenTime::parse(cell, || None).map(WrittenTime::day);
            assert_eq!(day, Ok(date(2026, 2, 1)), "{cell}");
        }
        let ambiguous = WrittenTime::parse("01/02/2026", || None);
        assert!(ambiguous.unwrap_err().contains("--dates"));
        assert!(WrittenTime::parse("02/13/2026", || Some(DayOrder::DayFirst)).is_err());
    }

    #[test]
    fn times_become_utc() {
        for cell in [
            "2026-02-01 13:30:00.00+00",
            "2026-02-01T19:00:00+05:30",
            "2/1/2026 1:30 PM",
            "2026-02-01 10:00:00 -0330",
        ] {
            let time = WrittenTime::parse(cell, || Some(DayOrder::MonthFirst)).unwrap();
            assert_eq!(time.instant().to_string(), "2026-02-01T13:30:00Z", "{cell}");
        }
        assert!(WrittenTime::parse("2026-02-01 13:30:00 PST", || None).is_err());
    }
}
