//! Columns whose headers are not known, judged by their values. A roster must not call someone
//! present while such a column may say that they have left.

use std::collections::HashMap;

use crate::roster::status::Presence;
use crate::roster::vocabulary::VOCABULARY;
use crate::roster::{RosterRow, Status};
use crate::table::values::{DayOrder, excerpt};
use crate::table::{BARE_FORMULA, Table, WrittenTime};

const ADVICE: &str = "name it with --status-column or --end-date-column, or give --all-here";

#[derive(Default)]
pub struct Signs {
    /// A row's position, and what one of its cells may mean.
    words: Vec<(usize, String)>,
    /// By column, the rows that have a date in it.
    dated: HashMap<usize, Vec<usize>>,
}

fn is_date(cell: &str) -> bool {
    let is_read_as = |order| WrittenTime::parse(cell, || Some(order)).is_ok();
    cell.contains(['-', '/', '.', ' '])
        && (is_read_as(DayOrder::DayFirst) || is_read_as(DayOrder::MonthFirst))
}

/// A date that has lost its format is a count of days, or digits such as 20250815.
fn is_a_spreadsheets_day(cell: &str) -> bool {
    matches!(
        cell.parse(),
        Ok(25_569..70_000 | 19_700_101..21_000_101_u32)
    )
}

impl Signs {
    /// Looks at one cell of the table's current row, which is the person at `row`.
    pub fn look(&mut self, table: &Table, column: usize, row: usize) {
        let header = &table.headers[column];
        let cell = String::from_utf8_lossy(table.bytes(column));
        let is_about_leaving = VOCABULARY.headers.leaving.occur_in(header);
        // Single letters are ADP's statuses, and elsewhere mean anything.
        let says_gone = cell.len() > 2
            && cell.split_whitespace().count() <= 4
            && Presence::of_phrase(&cell) == Some(Presence::Gone);
        let is_day_number = (is_about_leaving || header.to_lowercase().contains("date"))
            && is_a_spreadsheets_day(&cell);
        if is_day_number || is_date(&cell) {
            self.dated.entry(column).or_default().push(row);
        } else if says_gone
            || (is_about_leaving && (cell == BARE_FORMULA || VOCABULARY.values.yes.has(&cell)))
        {
            self.words.push((
                row,
                format!("\"{header}: {}\" may say so; {ADVICE}", excerpt(&cell)),
            ));
        }
    }

    /// A column of last days is mostly empty, or else says what it is.
    pub fn mark(mut self, headers: &[String], entries: &mut [RosterRow]) {
        for (column, rows) in self.dated {
            let header = &headers[column];
            if rows.len() * 2 <= entries.len() || VOCABULARY.headers.leaving.occur_in(header) {
                let cause = format!("the column \"{header}\" may hold last days; {ADVICE}");
                self.words
                    .extend(rows.into_iter().map(|row| (row, cause.clone())));
            }
        }
        self.words.sort();
        for (row, cause) in self.words {
            if matches!(entries[row].status, Status::Here | Status::Unstated) {
                entries[row].status = Status::Unclear(cause);
            }
        }
    }
}
