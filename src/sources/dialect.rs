//! What differs between the warehouses' SQL.

use crate::{
    account::{Account, Connection, Destination},
    store::{Dialect, Location},
    text,
};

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
    pub fn quote(self, name: &str) -> String {
        let name = text::clean(name);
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
        format!(
            "{}({expression}, 1, {length})",
            if self == Self::Redshift {
                "SUBSTRING"
            } else {
                "SUBSTR"
            }
        )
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

impl Location {
    /// The account's best Platform Connector: account-level and running, if there is one like that.
    pub fn connector(account: &Account) -> Option<(&Connection, &Destination)> {
        let placed = account
            .connections
            .values()
            .filter(|found| found.is_platform())
            .filter_map(|found| Some((found, account.destinations.get(&found.destination)?)));
        placed.max_by_key(|(found, destination)| {
            (
                found.account_level,
                Dialect::of(destination).is_some(),
                !found.paused,
                found.succeeded_at,
            )
        })
    }

    /// As far as the account tells; otherwise the usual schema name in standard SQL.
    pub fn guess(account: &Account) -> Self {
        match Self::connector(account) {
            Some((found, destination)) => Self {
                kind: Dialect::of(destination).unwrap_or_default(),
                host: destination
                    .site
                    .host
                    .as_ref()
                    .map(|host| match destination.site.port {
                        Some(port) if port != 443 => format!("{host}:{port}"),
                        _ => host.clone(),
                    }),
                database: destination.site.database.clone(),
                schema: found.name.clone(),
                compute: destination.site.compute.clone(),
                region: destination.site.location.clone(),
                ..Self::default()
            },
            None => Self {
                schema: "fivetran_metadata".into(),
                ..Self::default()
            },
        }
    }

    /// "snowflake FINANCE.fivetran_metadata".
    pub fn describe(&self) -> String {
        format!(
            "{} {}{}",
            self.kind,
            self.database
                .as_ref()
                .map(|database| format!("{database}."))
                .unwrap_or_default(),
            self.schema
        )
    }

    /// A table's full name. The schema is always there: a bare `user` is the login name on PostgreSQL.
    pub fn table(&self, name: &str) -> String {
        let database = self
            .database
            .as_deref()
            .filter(|_| !matches!(self.kind, Dialect::Postgres | Dialect::Redshift));
        database
            .into_iter()
            .chain([self.schema.as_str(), name])
            .map(|part| self.kind.quote(part))
            .collect::<Vec<_>>()
            .join(".")
    }
}
