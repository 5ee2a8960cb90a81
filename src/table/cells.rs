//! The cells of a table's current row, as text, numbers and dates.

use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;

use super::values::{DayOrder, WrittenTime, excerpt};
use super::{Table, values};
use crate::error::Result;

impl Table {
    /// A cell without its padding. Every spelling of null, and a missing column, is empty.
    pub fn bytes(&self, column: impl Into<Option<usize>>) -> &[u8] {
        let padded = column.into().and_then(|column| self.row.get(column));
        match padded.unwrap_or_default().trim_ascii() {
            b"\\N" | b"\\\\N" | b"null" | b"NULL" => b"",
            cell => cell,
        }
    }

    pub fn text(&self, column: impl Into<Option<usize>>) -> Result<&str> {
        match std::str::from_utf8(self.bytes(column)) {
            Ok(text) => Ok(text.trim()),
            Err(_) => Err(self
                .error("the text is not UTF-8")
                .hint("Save the file as CSV UTF-8.")),
        }
    }

    /// The text of a cell that must not be empty.
    pub fn required_text(&self, column: usize) -> Result<&str> {
        let cell = self.text(column)?;
        if cell.is_empty() {
            return Err(self.error(format!("{} is empty", self.headers[column])));
        }
        Ok(cell)
    }

    /// Reads a cell that must not be empty. `parse` says what is wrong, to follow the value.
    fn parsed<T>(
        &self,
        column: usize,
        parse: impl FnOnce(&str) -> Result<T, &'static str>,
    ) -> Result<T> {
        let header = &self.headers[column];
        let cell = self.required_text(column)?;
        parse(cell).map_err(|why| self.error(format!("{header} \"{}\" {why}", excerpt(cell))))
    }

    pub fn whole_number(&self, column: usize) -> Result<u64> {
        // Nearly every one of an export's millions of counts is plain digits.
        let digits = self.bytes(column);
        if (1..=15).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) {
            let append = |number, digit: &u8| number * 10 + u64::from(digit - b'0');
            return Ok(digits.iter().fold(0, append));
        }
        self.parsed(column, |cell| values::whole_number(cell, self.decimal_mark))
    }

    pub fn money(&self, column: usize) -> Result<Decimal> {
        self.parsed(column, |cell| values::money(cell, self.decimal_mark))
    }

    pub fn day(&self, column: usize, order: Option<DayOrder>) -> Result<Date> {
        self.written_time(column, order).map(WrittenTime::day)
    }

    pub fn time(&self, column: usize, order: Option<DayOrder>) -> Result<Timestamp> {
        self.written_time(column, order).map(WrittenTime::instant)
    }

    /// `order` is what the person said about dates such as 03/04/2026.
    fn written_time(&self, column: usize, order: Option<DayOrder>) -> Result<WrittenTime> {
        let shown_by_file = || *self.day_order.get_or_init(|| self.find_day_order(column));
        let file_order = || order.or_else(shown_by_file);
        self.parsed(column, |cell| WrittenTime::parse(cell, file_order))
    }

    /// Looks through the whole column for a date such as 25/03 that can only be read one way.
    fn find_day_order(&self, column: usize) -> Option<DayOrder> {
        let is_header = |row: &[String]| row.starts_with(&self.headers);
        let mut second_pass = Self::open_tab(&self.path, &is_header, self.tab).ok()??;
        while second_pass.next_row().ok()? {
            let cell = second_pass.text(column).ok()?;
            if let Some(order) = DayOrder::shown_by(cell) {
                return Some(order);
            }
        }
        None
    }
}
