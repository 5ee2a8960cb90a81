//! Counts and amounts of money, with any country's separators.

use itertools::Itertools;
use rust_decimal::Decimal;

const NOT_A_NUMBER: &str = "is not a number";
const TOO_LARGE: &str = "is too large";
const AMBIGUOUS: &str = "could have a thousands separator or decimals; export plain numbers";

/// The decimal mark that a file probably uses. It only decides where a cell leaves it open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// What the only separator in a number such as 12.345 is for.
enum Separator {
    Decimals,
    Thousands,
    Ambiguous,
}

fn is_scientific(cell: &str) -> bool {
    cell.contains(['e', 'E'])
}

/// The whole part and the decimals. `judge` is asked about a lone separator before exactly three
/// digits, and is given both.
fn split_decimals(
    number: &str,
    judge: impl Fn(char, &str) -> Separator,
) -> Result<(&str, &str), &'static str> {
    let Some(position) = number.rfind(['.', ',']) else {
        return Ok((number, ""));
    };
    let before = &number[..position];
    let mark = char::from(number.as_bytes()[position]);
    let after = &number[position + 1..];
    if before.contains(mark) {
        return Ok((number, ""));
    }
    let could_be_thousands =
        (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3;
    if !could_be_thousands {
        return Ok((before, after));
    }
    match judge(mark, after) {
        Separator::Decimals => Ok((before, after)),
        Separator::Thousands => Ok((number, "")),
        Separator::Ambiguous => Err(AMBIGUOUS),
    }
}

/// Groups of three digits, or the Indian twos before a last three.
fn is_well_grouped(groups: &[&str]) -> bool {
    match groups {
        [] | [_] => true,
        [_, middle @ .., last] => {
            last.len() == 3 && middle.iter().all(|group| matches!(group.len(), 2 | 3))
        }
    }
}

fn unsigned_number(
    cell: &str,
    judge: impl Fn(char, &str) -> Separator,
) -> Result<Decimal, &'static str> {
    // A leading apostrophe marks text in a spreadsheet. Any other groups digits, as a space does.
    let number = cell
        .trim_start_matches('\'')
        .replace(|c: char| c.is_whitespace() || c == '’', "'");
    if is_scientific(&number) {
        // What float arithmetic leaves of nothing may have more decimals than a `Decimal` holds.
        let number = number.replace(',', ".");
        if number.parse::<f64>().is_ok_and(|value| value < 1e-9) {
            return Ok(Decimal::ZERO);
        }
        return Decimal::from_scientific_lossy(&number).map_err(|_| NOT_A_NUMBER);
    }
    let (grouped, decimals) = split_decimals(&number, judge)?;
    let groups = grouped.split(['.', ',', '\'']).collect_vec();
    let whole = groups.concat();
    let digits = format!("{whole}{decimals}");
    let is_digits = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    if !is_digits || !is_well_grouped(&groups) {
        return Err(NOT_A_NUMBER);
    }
    // The zeros stand in for a side that is empty.
    format!("0{whole}.{decimals}0")
        .parse()
        .map_err(|_| TOO_LARGE)
}

/// A count of rows.
pub fn whole_number(cell: &str, decimal_mark: DecimalMark) -> Result<u64, &'static str> {
    if cell.starts_with('-') {
        return Err("is negative");
    }
    // A count has no fraction, so only 12.000 is in doubt.
    let judge = |mark, digits: &str| {
        if mark == '.' && digits == "000" && decimal_mark == DecimalMark::Point {
            Separator::Ambiguous
        } else {
            Separator::Thousands
        }
    };
    let value = unsigned_number(cell.trim_start_matches('+'), judge)?;
    if is_scientific(cell) {
        return Err("was rounded by a spreadsheet; format the column as a plain number");
    }
    if !value.is_integer() {
        return Err("is not a whole number");
    }
    match u64::try_from(value) {
        Ok(count) if count < 10u64.pow(15) => Ok(count),
        _ => Err(TOO_LARGE),
    }
}

/// Dollars. A minus sign or an accountant's brackets make them negative.
pub fn money(cell: &str, decimal_mark: DecimalMark) -> Result<Decimal, &'static str> {
    let signed = cell
        .replace("USD", "")
        .replace("US$", "")
        .replace('$', "")
        .replace('−', "-");
    // In scientific notation, a minus further on is the exponent's.
    let is_negative = if is_scientific(&signed) {
        signed.trim().starts_with(['-', '('])
    } else {
        signed.contains(['-', '('])
    };
    let unsigned = signed.trim_matches(|c: char| c.is_whitespace() || "+-()".contains(c));
    let judge = |mark, _: &str| match decimal_mark {
        DecimalMark::Point if mark == '.' => Separator::Decimals,
        DecimalMark::Point => Separator::Thousands,
        DecimalMark::Comma => Separator::Ambiguous,
    };
    let value = unsigned_number(unsigned, judge)?;
    if value > Decimal::from(10u64.pow(12)) {
        return Err(TOO_LARGE);
    }
    Ok(if is_negative { -value } else { value })
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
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
            assert_eq!(whole_number(cell, Point), Ok(1_234_567), "{cell}");
        }
        assert_eq!(whole_number("1.234", Point), Ok(1_234));
        assert_eq!(whole_number("5,000", Point), Ok(5_000));
        assert_eq!(whole_number("5.000", Comma), Ok(5_000));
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
            assert!(whole_number(cell, Point).is_err(), "{cell}");
        }
    }

    #[test]
    fn money_keeps_every_digit() {
        let read = |cell, mark| money(cell, mark).map(|value| value.normalize().to_string());
        for (cell, mark) in [
            ("1234.56", Point),
            ("$1,234.56", Point),
            ("1.234,56", Comma),
            ("1 234,56 USD", Comma),
            ("1.23456e3", Point),
        ] {
            assert_eq!(read(cell, mark).unwrap(), "1234.56", "{cell}");
        }
        assert_eq!(read("(12.50)", Point).unwrap(), "-12.5");
        assert_eq!(read("(1e3)", Point).unwrap(), "-1000");
        assert_eq!(read("12.345", Point).unwrap(), "12.345");
        assert!(read("12,345", Comma).is_err());
    }
}
