//! Where in a warehouse the Platform Connector's tables are, and what they are called there.

use super::settings::{Dialect, Location};
use crate::account::{Account, Connection, Destination};

const DEFAULT_SCHEMA: &str = "fivetran_metadata";
const HTTPS_PORT: u16 = 443;

fn host_with_port(destination: &Destination) -> Option<String> {
    let host = destination.site.host.as_ref()?;
    match destination.site.port {
        None | Some(HTTPS_PORT) => Some(host.clone()),
        Some(port) => Some(format!("{host}:{port}")),
    }
}

impl Location {
    /// The account's best Platform Connector: account-level and running, if there is one like that.
    pub fn connector(account: &Account) -> Option<(&Connection, &Destination)> {
        account
            .connections
            .values()
            .filter(|connection| connection.is_platform())
            .filter_map(|connection| {
                let destination = account.destinations.get(&connection.destination)?;
                Some((connection, destination))
            })
            .max_by_key(|(connection, destination)| {
                (
                    connection.account_level,
                    Dialect::of(destination).is_some(),
                    !connection.paused,
                    connection.succeeded_at,
                )
            })
    }

    /// As far as the account tells; otherwise the usual schema name in standard SQL.
    pub fn guess(account: &Account) -> Self {
        let Some((connection, destination)) = Self::connector(account) else {
            return Self {
                schema: DEFAULT_SCHEMA.into(),
                ..Self::default()
            };
        };
        Self {
            kind: Dialect::of(destination).unwrap_or_default(),
            host: host_with_port(destination),
            database: destination.site.database.clone(),
            schema: connection.name.clone(),
            compute: destination.site.compute.clone(),
            region: destination.site.location.clone(),
            ..Self::default()
        }
    }

    /// "snowflake FINANCE.fivetran_metadata".
    pub fn describe(&self) -> String {
        match &self.database {
            Some(database) => format!("{} {database}.{}", self.kind, self.schema),
            None => format!("{} {}", self.kind, self.schema),
        }
    }

    /// A table's full name. The schema is always there: a bare `user` is the login name on
    /// PostgreSQL.
    pub fn table(&self, name: &str) -> String {
        let schema = self.kind.quote(&self.schema);
        let table = self.kind.quote(name);
        let login_picks_database = matches!(self.kind, Dialect::Postgres | Dialect::Redshift);
        match &self.database {
            Some(database) if !login_picks_database => {
                format!("{}.{schema}.{table}", self.kind.quote(database))
            }
            _ => format!("{schema}.{table}"),
        }
    }
}
