//! Numbers and dates as exports and spreadsheets spell them. What could mean two things is refused.
//! An error is the end of a sentence that starts with the value.

mod dates;
mod numbers;

pub use dates::{DayOrder, WrittenTime};
pub use numbers::{DecimalMark, money, whole_number};

/// As much of a cell as a message quotes.
pub fn excerpt(cell: &str) -> String {
    cell.chars().take(60).collect()
}

pub fn non_empty(cell: &str) -> Option<String> {
    (!cell.is_empty()).then(|| cell.to_owned())
}
