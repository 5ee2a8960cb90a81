//! Numbers and dates as exports and spreadsheets spell them. What could mean two things is refused.
//! An error is the end of a sentence that starts with the value.

use itertools::Itertools;
use jiff::{
    Timestamp, ToSpan,
    civil::{Date, Time, date},
    tz::Offset,
};
use rust_decimal::Decimal;

use crate::text;

pub fn excerpt(cell: &str) -> String {
    cell.chars().take(60).collect()
}

/// `fraction` says whether a lone separator before exactly three digits is a decimal mark, if that can be known.
fn number(
    cell: &str,
    fraction: impl Fn(char, &str) -> Option<bool>,
) -> Result<Decimal, &'static str> {
    const NO_NUMBER: &str = "is not a number";
    let cell: String = cell
        .trim_start_matches('\'')
        .chars()
        .map(|c| {
            if c.is_whitespace() || c == '’' {
                '\''
            } else {
                c
            }
        })
        .collect();
    if cell.contains(['e', 'E']) {
        return Decimal::from_scientific(&cell.replace(',', ".")).map_err(|_| NO_NUMBER);
    }
    let (whole, part) = match cell.rfind(['.', ',']).map(|at| {
        (
            &cell[..at],
            char::from(cell.as_bytes()[at]),
            &cell[at + 1..],
        )
    }) {
        None => (cell.as_str(), ""),
        Some((head, mark, _)) if head.contains(mark) => (cell.as_str(), ""),
        Some((head, _, tail))
            if tail.len() != 3 || head.len() > 3 || head.starts_with('0') || head.is_empty() =>
        {
            (head, tail)
        }
        Some((head, mark, tail)) => match fraction(mark, tail)
            .ok_or("could have a thousands separator or decimals; export plain numbers")?
        {
            true => (head, tail),
            false => (cell.as_str(), ""),
        },
    };
    let groups = whole.split(['.', ',', '\'']).collect_vec();
    // Indian grouping has twos before its last three.
    let grouped = groups.len() == 1
        || (groups.last().is_some_and(|last| last.len() == 3)
            && groups[1..].iter().all(|group| matches!(group.len(), 2 | 3)));
    let digits = format!("{}{part}", groups.concat());
    if !grouped || digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(NO_NUMBER);
    }
    format!("0{}.{part}0", groups.concat())
        .parse()
        .map_err(|_| "is too large")
}

/// A count of rows. `continental` is for a file with semicolons.
pub fn whole_number(cell: &str, continental: bool) -> Result<u64, &'static str> {
    if cell.starts_with('-') {
        return Err("is negative");
    }
    // A count has no fraction, so only 12.000 is in doubt.
    let value = number(cell.trim_start_matches('+'), |mark, tail| {
        (mark == ',' || continental || tail != "000").then_some(false)
    })?;
    if cell.contains(['e', 'E']) {
        return Err("was rounded by a spreadsheet; format the column as a plain number");
    }
    let whole = Some(value)
        .filter(Decimal::is_integer)
        .ok_or("is not a whole number")?;
    u64::try_from(whole)
        .ok()
        .filter(|rows| *rows < 10u64.pow(15))
        .ok_or("is too large")
}

pub fn money(cell: &str, continental: bool) -> Result<Decimal, &'static str> {
    let cell = cell
        .replace("USD", "")
        .replace("US$", "")
        .replace('$', "")
        .replace('−', "-");
    let negative =
        cell.contains(['-', '(']) && !cell.contains(['e', 'E']) || cell.trim().starts_with('-');
    let value = number(
        cell.trim_matches(|c: char| c.is_whitespace() || "+-()".contains(c)),
        |mark, _| (!continental).then_some(mark == '.'),
    )?;
    if value > Decimal::from(10u64.pow(12)) {
        Err("is too large")
    } else {
        Ok(if negative { -value } else { value })
    }
}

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
        match cell
            .split(['/', '-', '.'])
            .map(str::parse::<u8>)
            .next_tuple()?
        {
            (Ok(13..=31), Ok(1..=12)) => Some(Self::DayFirst),
            (Ok(1..=12), Ok(13..=31)) => Some(Self::MonthFirst),
            _ => None,
        }
    }
}

/// A time as it was written: a day, a clock and an offset. With no zone it is UTC.
#[derive(Clone, Copy, Debug)]
pub struct Written {
    day: Date,
    clock: Time,
    instant: Timestamp,
}

const NO_DATE: &str = "is not a date; write it as YYYY-MM-DD";

fn month_named(word: &str) -> Option<i8> {
    let names = [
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
    names
        .iter()
        .position(|name| word.len() >= 3 && name.starts_with(&word.to_lowercase()))
        .map(|at| at as i8 + 1)
}

fn calendar_day(
    text: &str,
    order: impl FnOnce() -> Option<DayOrder>,
) -> Result<Date, &'static str> {
    let is_weekday = |word: &&str| {
        ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
            .iter()
            .any(|day| word.to_lowercase().starts_with(day))
    };
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !is_weekday(word))
        .collect_vec();
    let numeric = |word: &str| {
        word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h'])
            .parse::<i16>()
            .ok()
    };
    let build = |year: &str, month: Option<i8>, day: &str| {
        let year = numeric(year)
            .filter(|_| matches!(year.len(), 2 | 4))
            .map(|year| if year < 100 { year + 2000 } else { year })?;
        Date::new(year, month?, numeric(day)?.try_into().ok()?).ok()
    };
    let found = match *words.as_slice() {
        [compact] if compact.len() == 8 => Date::strptime("%Y%m%d", compact).ok(),
        // A spreadsheet's own count of days.
        [serial] => serial
            .parse()
            .ok()
            .filter(|days: &i32| (36_526..73_051).contains(days))
            .map(|days| date(1899, 12, 30).saturating_add(days.days())),
        [year, month, day] if year.len() == 4 && numeric(year) > Some(31) => {
            build(year, month_named(month).or(month.parse().ok()), day)
        }
        [month, day, year] if month_named(month).is_some() => build(year, month_named(month), day),
        [day, month, year] if month_named(month).is_some() => build(year, month_named(month), day),
        [first, second, year] if numeric(first).and(numeric(second)).is_some() => {
            let evident = DayOrder::shown_by(text)
                .or((text.contains('.') || first == second).then_some(DayOrder::DayFirst));
            // What was said, or what the file shows elsewhere, must hold for every row, or the file mixes the two.
            match order()
                .filter(|_| !text.contains('.'))
                .or(evident)
                .ok_or("could be day first or month first; say which with --dates")?
            {
                DayOrder::DayFirst => build(year, second.parse().ok(), first),
                DayOrder::MonthFirst => build(year, first.parse().ok(), second),
            }
        }
        _ => None,
    };
    found.ok_or(NO_DATE)
}

fn clock_and_offset(text: &str) -> Option<(Time, Offset)> {
    let end = text
        .find(|c: char| !(c.is_ascii_digit() || ":.,".contains(c)))
        .unwrap_or(text.len());
    let (clock, rest) = (&text[..end], text[end..].trim().to_uppercase());
    let mut clock: Time = if clock.find(':') == Some(1) {
        format!("0{clock}").parse()
    } else {
        clock.parse()
    }
    .ok()?;
    let zone = match rest.split_at_checked(2) {
        Some((half @ ("AM" | "PM"), zone)) => {
            clock = clock
                .with()
                .hour(clock.hour() % 12 + if half == "PM" { 12 } else { 0 })
                .build()
                .ok()?;
            zone.trim()
        }
        _ => &rest,
    };
    let zone = zone
        .replace("UTC", "")
        .replace("GMT", "")
        .replace([':', 'Z', ' '], "");
    let minutes = match zone.len() {
        0 => 0,
        3 | 5 if zone.starts_with(['+', '-']) => format!("{zone:0<5}")
            .parse::<i32>()
            .map(|hhmm| hhmm / 100 * 60 + hhmm % 100)
            .ok()?,
        _ => return None,
    };
    Some((clock, Offset::from_seconds(minutes * 60).ok()?))
}

impl Written {
    pub fn parse(
        cell: &str,
        order: impl FnOnce() -> Option<DayOrder>,
    ) -> Result<Self, &'static str> {
        let (day, (clock, offset)) = match cell.find(':') {
            None => (cell, (Time::midnight(), Offset::UTC)),
            Some(colon) => {
                let start = cell[..colon]
                    .trim_end_matches(|c: char| c.is_ascii_digit())
                    .len();
                (
                    cell[..start].trim_end_matches(['T', 't']),
                    clock_and_offset(&cell[start..]).ok_or(NO_DATE)?,
                )
            }
        };
        let day = calendar_day(day, order)?;
        // The last day of the calendar is a common "never", and is beyond the last instant.
        Ok(Self {
            day,
            clock,
            instant: offset
                .to_timestamp(day.to_datetime(clock))
                .unwrap_or(Timestamp::MAX),
        })
    }

    pub fn instant(self) -> Timestamp {
        self.instant
    }

    /// A date spelled as midnight is that date in any zone. Another time of day is UTC midnight seen from elsewhere.
    pub fn day(self) -> Date {
        if self.clock == Time::midnight() {
            self.day
        } else {
            text::day(self.instant)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_or_refused_and_never_guessed() {
        for cell in [
            "1234567",
            "1,234,567",
            "1.234.567",
            "1 234 567",
            "1'234'567",
            "1234567.0",
            "1,234,567.00",
            "12,34,567",
            "1.234.567,00",
        ] {
            assert_eq!(whole_number(cell, false), Ok(1_234_567), "{cell}");
        }
        assert_eq!(
            [
                whole_number("1.234", false),
                whole_number("5,000", false),
                whole_number("5.000", true)
            ],
            [Ok(1_234), Ok(5_000), Ok(5_000)]
        );
        for cell in [
            "5.000",
            "1.5",
            "12,34",
            "-1",
            "1.23457E+06",
            "many",
            "1,2,3",
            ".",
        ] {
            assert!(whole_number(cell, false).is_err(), "{cell}");
        }
    }

    #[test]
    fn money_keeps_every_digit() {
        let read =
            |cell, continental| money(cell, continental).map(|value| value.normalize().to_string());
        for (cell, continental) in [
            ("1234.56", false),
            ("$1,234.56", false),
            ("1.234,56", true),
            ("1 234,56 USD", true),
            ("1.23456e3", false),
        ] {
            assert_eq!(read(cell, continental).unwrap(), "1234.56", "{cell}");
        }
        assert_eq!(
            [
                read("(12.50)", false).unwrap(),
                read("12.345", false).unwrap()
            ],
            ["-12.5", "12.345"]
        );
        assert!(read("12,345", true).is_err());
    }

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
            assert_eq!(
                Written::parse(cell, || None).map(Written::day),
                Ok(date(2026, 2, 1)),
                "{cell}"
            );
        }
        assert!(
            Written::parse("01/02/2026", || None)
                .unwrap_err()
                .contains("--dates")
        );
        assert!(Written::parse("02/13/2026", || Some(DayOrder::DayFirst)).is_err());
    }

    #[test]
    fn times_become_utc() {
        for cell in [
            "2026-02-01 13:30:00.00+00",
            "2026-02-01T19:00:00+05:30",
            "2/1/2026 1:30 PM",
            "2026-02-01 10:00:00 -0330",
        ] {
            assert_eq!(
                Written::parse(cell, || Some(DayOrder::MonthFirst))
                    .unwrap()
                    .instant()
                    .to_string(),
                "2026-02-01T13:30:00Z",
                "{cell}"
            );
        }
        assert!(Written::parse("2026-02-01 13:30:00 PST", || None).is_err());
    }
}
