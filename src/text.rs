//! Words for people: counts, ages, lists, and outside text made safe for a terminal.

use std::borrow::Cow;
use std::fmt::Display;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

/// Characters that steer a terminal or reorder the text around them.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}')
}

pub fn has_unsafe(text: &str) -> bool {
    let is_plain_ascii = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    !is_plain_ascii && text.contains(is_unsafe)
}

/// One line of plain text, whatever was in it.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !has_unsafe(text) {
        return text.into();
    }
    let made_safe = |c: char| {
        if !is_unsafe(c) {
            c
        } else if c.is_whitespace() {
            ' '
        } else {
            char::REPLACEMENT_CHARACTER
        }
    };
    text.chars().map(made_safe).collect()
}

/// "1 team", "2,400 teams".
pub fn count(n: usize, noun: &str) -> String {
    if n == 1 {
        return format!("1 {noun}");
    }
    let number = thousands(n as u64);
    match noun {
        "person" => format!("{number} people"),
        "fix" => format!("{number} fixes"),
        _ => format!("{number} {noun}s"),
    }
}

/// "2 people and 1 key", without either if there is none.
pub fn people_and_keys(people: usize, keys: usize) -> Option<String> {
    let counts = [(people, "person"), (keys, "key")];
    let named = counts.into_iter().filter(|(number, _)| *number > 0);
    (people + keys > 0).then(|| list(named.map(|(number, noun)| count(number, noun))))
}

/// "1,234,567".
pub fn thousands(n: impl Into<u128>) -> String {
    let digits = n.into().to_string();
    let groups = digits.as_bytes().rchunks(3).rev();
    groups.map(String::from_utf8_lossy).join(",")
}

/// "4.9" for 49.
pub fn tenths(n: u128) -> String {
    format!("{}.{}", n / 10, n % 10)
}

/// "840", "12.5k", "239.1M".
pub fn compact(n: u64) -> String {
    let (unit, suffix) = match n {
        ..1_000 => return n.to_string(),
        1_000..999_950 => (1_000, "k"),
        999_950..999_950_000 => (1_000_000, "M"),
        _ => (1_000_000_000, "B"),
    };
    tenths((u128::from(n) * 10 + unit / 2) / unit) + suffix
}

/// "22 November".
pub fn day_and_month(day: Date) -> String {
    day.strftime("%-d %B").to_string()
}

/// "a, b and c", or "a, b, … and 12 more" when there are many.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 6;
    let mut items = items.into_iter();
    let mut names = items
        .by_ref()
        .take(SHOWN)
        .map(|item| item.to_string())
        .collect_vec();
    let more = items.count();
    if more > 0 {
        names.push(format!("{more} more"));
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).collect()
}

/// "Did you mean a or b?", with the few names that are most like what was typed.
pub fn did_you_mean<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    /// From 0 to 1.
    const MIN_SIMILARITY: f64 = 0.8;
    const MAX_SUGGESTIONS: usize = 3;
    let typed = typed.to_lowercase();
    let similarity = |name: &str| {
        let name = name.to_lowercase();
        if !typed.is_empty() && name.contains(&typed) {
            return 1.0;
        }
        strsim::jaro_winkler(&name, &typed)
    };
    let closest = names
        .map(|name| (similarity(name), name))
        .filter(|(similarity, _)| *similarity > MIN_SIMILARITY)
        .sorted_by(|(a, a_name), (b, b_name)| b.total_cmp(a).then(a_name.cmp(b_name)))
        .take(MAX_SUGGESTIONS)
        .map(|(_, name)| name)
        .join(" or ");
    (!closest.is_empty()).then(|| format!("Did you mean {closest}?"))
}

/// A file with Windows line endings keeps them, on its new lines too.
pub fn with_line_endings_of(original: &str, edited: String) -> String {
    if original.contains("\r\n") {
        return edited.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    edited
}

/// Lower-case words joined by hyphens, for team and file names.
pub fn slug(text: &str) -> String {
    text.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .join("-")
}

/// Whole days from `then` to `now`.
pub fn days(then: Timestamp, now: Timestamp) -> i64 {
    (now.as_second() - then.as_second()).div_euclid(86_400)
}

/// "today", "212 days ago", or "never".
pub fn days_ago(then: Option<Timestamp>, now: Timestamp) -> String {
    match then.map(|then| days(then, now)) {
        None => "never".into(),
        Some(..=0) => "today".into(),
        Some(days) => format!("{} ago", count(days as usize, "day")),
    }
}

/// "under 1 min", "5 min", "3 h", "212 d".
pub fn age(then: Timestamp, now: Timestamp) -> String {
    match now.as_second() - then.as_second() {
        ..60 => "under 1 min".into(),
        seconds @ 60..3_600 => format!("{} min", seconds / 60),
        seconds @ 3_600..86_400 => format!("{} h", seconds / 3_600),
        seconds => format!("{} d", seconds / 86_400),
    }
}

/// The UTC day of an instant. Every date fivekeep shows or stores is a UTC day.
pub fn day(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

/// "2026-06-15 12:00:00 UTC".
pub fn moment(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// Only the letters and digits, in lower case, for matching headers and words however they are
/// spelt.
pub fn squash(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// RFC 3339, to the second.
pub fn rfc3339(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_become_visible_text() {
        assert_eq!(
            clean("a\x1b[2J\u{9b}b\nc\u{202e}d"),
            "a\u{fffd}[2J\u{fffd}b c\u{fffd}d"
        );
        assert_eq!(clean("Zoë 数据"), "Zoë 数据");
    }

    #[test]
    fn lists_and_counts_read_as_prose() {
        assert_eq!(list(["a"]), "a");
        assert_eq!(list(["a", "b", "c"]), "a, b and c");
        assert_eq!(list(1..=9), "1, 2, 3, 4, 5, 6 and 3 more");
        assert_eq!(count(1_234_567, "row"), "1,234,567 rows");
        assert_eq!(count(2, "person"), "2 people");
    }
}
