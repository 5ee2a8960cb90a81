//! What differs between the warehouses' SQL.

use super::settings::Dialect;
use crate::account::Destination;
use crate::text;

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

    /// A name as an identifier, whatever is in it. Fivetran creates upper-case names on Snowflake,
    /// where one that was typed in quotes keeps its case.
    pub fn quote(self, raw_name: &str) -> String {
        let cleaned = text::clean(raw_name);
        let mark = if matches!(self, Self::BigQuery | Self::Databricks) {
            '`'
        } else {
            '"'
        };
        let exact = cleaned
            .strip_prefix(mark)
            .and_then(|rest| rest.strip_suffix(mark));
        let name = exact.unwrap_or(&cleaned);
        match self {
            Self::Snowflake if exact.is_none() => {
                format!("\"{}\"", name.to_uppercase().replace('"', "\"\""))
            }
            Self::Snowflake | Self::Postgres | Self::Redshift => {
                format!("\"{}\"", name.replace('"', "\"\""))
            }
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

    /// A column that may be text or native JSON, as text in which a quote stands alone.
    pub fn json_as_text(self, column: &str) -> String {
        match self {
            Self::BigQuery => format!("REPLACE(TO_JSON_STRING({column}), CHR(92), '')"),
            Self::Redshift => {
                format!("REPLACE(JSON_SERIALIZE(CAST({column} AS SUPER)), CHR(92), '')")
            }
            Self::Snowflake | Self::Databricks | Self::Postgres => self.as_text(column),
        }
    }

    /// The first characters of some text.
    pub fn left(self, expression: &str, length: usize) -> String {
        match self {
            Self::Redshift => format!("SUBSTRING({expression}, 1, {length})"),
            _ => format!("SUBSTR({expression}, 1, {length})"),
        }
    }

    /// The piece of some text, counted from 1, between occurrences of `separator`.
    pub fn piece(self, expression: &str, separator: &str, number: usize) -> String {
        match self {
            Self::BigQuery => format!("SPLIT({expression}, '{separator}')[SAFE_ORDINAL({number})]"),
            _ => format!("SPLIT_PART({expression}, '{separator}', {number})"),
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
