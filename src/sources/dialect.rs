//! What differs between the warehouses' SQL.

use crate::{account::Destination, store::Dialect, text};

impl Dialect {
    pub fn of(destination: &Destination) -> Option<Self> {
        match destination.service.as_deref()? {
            "snowflake" => Some(Self::Snowflake),
            "big_query" | "managed_big_query" => Some(Self::BigQuery),
            "databricks" => Some(Self::Databricks),
            "redshift" => Some(Self::Redshift),
            service => service.contains("postgres").then_some(Self::Postgres),
        }
    }

    /// A name as an identifier, whatever is in it. Fivetran creates upper-case names on Snowflake.
    pub fn quote(self, raw_name: &str) -> String {
        let name = text::clean(raw_name);
        match self {
            Self::Snowflake => format!("\"{}\"", name.to_uppercase().replace('"', "\"\"")),
            Self::Postgres | Self::Redshift => format!("\"{}\"", name.replace('"', "\"\"")),
            Self::Databricks => format!("`{}`", name.replace('`', "``")),
            Self::BigQuery => format!("`{}`", name.replace('\\', "\\\\").replace('`', "\\`")),
        }
    }

    /// Any value as text, so that no warehouse's own encoding of dates or numbers matters.
    pub fn as_text(self, expression: &str) -> String {
        match self {
            Self::BigQuery | Self::Databricks => format!("CAST({expression} AS STRING)"),
            Self::Redshift => format!("CAST({expression} AS VARCHAR(65535))"),
            Self::Snowflake | Self::Postgres => format!("CAST({expression} AS VARCHAR)"),
        }
    }

    /// The first characters of some text.
    pub fn left(self, expression: &str, length: usize) -> String {
        match self {
            Self::Redshift => format!("SUBSTRING({expression}, 1, {length})"),
            _ => format!("SUBSTR({expression}, 1, {length})"),
        }
    }

    pub fn days_ago(self, days: u32) -> String {
        match self {
            Self::Snowflake => format!("DATEADD(day, -{days}, CURRENT_TIMESTAMP())"),
            Self::BigQuery => format!("TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL {days} DAY)"),
            Self::Databricks => format!("CURRENT_TIMESTAMP() - INTERVAL {days} DAYS"),
            Self::Postgres | Self::Redshift => format!("CURRENT_DATE - INTERVAL '{days} days'"),
        }
    }
}
