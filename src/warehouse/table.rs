//! SQL for the columns of one of the Platform Connector's tables, whichever names they have.

use itertools::Itertools;

use super::query::Column;
use super::settings::Dialect;
use crate::error::{Error, Result};

/// A table with the columns that it turned out to have.
pub struct PlatformTable {
    pub dialect: Dialect,
    /// In full, and quoted.
    pub name: String,
    pub columns: Vec<Column>,
}

impl PlatformTable {
    fn column(&self, name: &str) -> Option<&Column> {
        let mut columns = self.columns.iter();
        columns.find(|column| column.name.eq_ignore_ascii_case(name))
    }

    /// The quoted column with the first of these names that the table has.
    pub fn require(&self, names: &[&str]) -> Result<String> {
        let Some(column) = names.iter().find_map(|name| self.column(name)) else {
            let message = format!("{} has no column {}", self.name, names.join(" or "));
            return Err(Error::unfinished(message));
        };
        Ok(self.dialect.quote(&column.name))
    }

    fn column_as_text(&self, column: &Column) -> String {
        let quoted = self.dialect.quote(&column.name);
        match (self.dialect, column.data_type.as_str()) {
            (Dialect::BigQuery, "JSON") => format!("TO_JSON_STRING({quoted})"),
            (Dialect::Redshift, "SUPER") => format!("JSON_SERIALIZE({quoted})"),
            _ => self.dialect.as_text(&quoted),
        }
    }

    /// A column of times or dates, as it reads in UTC. Databricks has no session whose zone could
    /// be set, and casts a timestamp by the workspace's.
    pub fn time(&self, name: &str) -> Result<String> {
        let quoted = self.require(&[name])?;
        let is_timestamp = self
            .column(name)
            .is_some_and(|column| column.data_type == "TIMESTAMP");
        if self.dialect == Dialect::Databricks && is_timestamp {
            return Ok(format!("TO_UTC_TIMESTAMP({quoted}, CURRENT_TIMEZONE())"));
        }
        Ok(quoted)
    }

    /// As text, the first of these columns that is there and is not empty in the row.
    pub fn text(&self, names: &[&str]) -> String {
        let texts = names
            .iter()
            .filter_map(|name| self.column(name))
            .map(|column| self.column_as_text(column))
            .collect_vec();
        match texts.as_slice() {
            [] => self.dialect.as_text("NULL"),
            [only] => only.clone(),
            several => {
                let mut unless_empty = several.iter().map(|text| format!("NULLIF({text}, '')"));
                format!("COALESCE({})", unless_empty.join(", "))
            }
        }
    }
}
