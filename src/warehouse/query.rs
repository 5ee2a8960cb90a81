//! What a query gives on any warehouse: rows of text, or the reason for none.

use std::fmt::Display;
use std::time::Duration;

use crate::error::Error;

/// How long one query may take, waking the warehouse included.
pub const QUERY_TIMEOUT: Duration = Duration::from_secs(600);
const MOST_ROWS: usize = 5_000_000;

#[derive(Debug)]
pub struct Column {
    pub name: String,
    /// The warehouse's name for its type. Empty where it does not say.
    pub data_type: String,
}

#[derive(Debug, Default)]
pub struct ResultSet {
    pub columns: Vec<Column>,
    /// A null is empty.
    pub rows: Vec<Vec<String>>,
}

impl ResultSet {
    pub fn add_rows(
        &mut self,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Result<(), QueryError> {
        self.rows.extend(rows);
        if self.rows.len() > MOST_ROWS {
            return Err(QueryError::other("the result has more than 5 million rows"));
        }
        Ok(())
    }

    /// Refuses a result that has another number of rows than the warehouse announced.
    pub fn check_count(self, announced: Option<u64>) -> Result<Self, QueryError> {
        let received = self.rows.len() as u64;
        if let Some(announced) = announced
            && announced != received
        {
            let message = format!("the result has {received} of its {announced} rows");
            return Err(QueryError::other(message));
        }
        Ok(self)
    }
}

#[derive(Debug)]
pub enum QueryError {
    /// The warehouse refused this statement, and would take another.
    Refused(String),
    Other(Error),
}

impl QueryError {
    pub fn other(message: impl Display) -> Self {
        Self::Other(Error::unfinished(message))
    }
}
