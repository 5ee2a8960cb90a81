//! How long a temporary grant is asked for.

use std::fmt;
use std::str::FromStr;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, civil};
use serde::{Deserialize, Serialize};

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lifetime {
    /// From when it is planned.
    For(SignedDuration),
    Until(Timestamp),
}

impl Lifetime {
    /// `90s`, `4h` or `7d`.
    pub fn duration(text: &str) -> Result<Self, String> {
        let span = text.trim().parse::<Span>();
        let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        match length {
            Ok(length) if length.as_secs() > 0 => Ok(Self::For(length)),
            Ok(_) => Err(format!(
                "\"{text}\" is no time at all: give a second or more"
            )),
            Err(_) => Err(format!(
                "\"{text}\" is not a duration such as 90s, 4h or 7d"
            )),
        }
    }

    /// In UTC unless it has an offset. A date alone lasts through that day.
    pub fn time(text: &str) -> Result<Self, String> {
        let typed = text.trim();
        let in_utc = || {
            let mut time: civil::DateTime = typed.parse()?;
            if !typed.contains(['T', 't', ' ']) {
                time = time.date().at(23, 59, 59, 0);
            }
            TimeZone::UTC.to_timestamp(time)
        };
        let time = typed.parse().or_else(|_| in_utc());
        time.map(Self::Until).map_err(|_| {
            format!("\"{text}\" is not a time such as 2026-06-15 or 2026-06-15T16:00Z")
        })
    }

    pub fn end(self, now: Timestamp) -> Result<Timestamp, String> {
        match self {
            Self::For(length) => {
                Timestamp::from_second(now.as_second().saturating_add(length.as_secs()))
                    .map_err(|_| "that is too far in the future".into())
            }
            Self::Until(end) if end <= now => Err(format!("{} has passed", text::moment(end))),
            Self::Until(end) => Ok(end),
        }
    }
}

/// Either form.
impl FromStr for Lifetime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::time(text).or_else(|_| Self::duration(text))
    }
}

impl fmt::Display for Lifetime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::For(length) if length.as_secs() % 86_400 == 0 => write!(
                f,
                "for {}",
                text::count(length.as_hours() as usize / 24, "day")
            ),
            Self::For(length) => write!(f, "for {length:#}"),
            Self::Until(end) => write!(f, "until {}", text::moment(*end)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_lasts_through_it_and_an_hour_is_that_hour() {
        for (typed, end) in [
            ("2027-01-05", "2027-01-05T23:59:59Z"),
            ("2027-01-05T09", "2027-01-05T09:00:00Z"),
            ("2027-01-05 09", "2027-01-05T09:00:00Z"),
            ("2027-01-05T0930", "2027-01-05T09:30:00Z"),
            ("2027-01-05T09:00+02", "2027-01-05T07:00:00Z"),
        ] {
            assert_eq!(
                Lifetime::time(typed),
                Ok(Lifetime::Until(end.parse().unwrap())),
                "{typed}"
            );
        }
    }
}
