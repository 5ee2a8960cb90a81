//! Four warehouses behind one interface: a read-only query in, rows of text out.

mod bigquery;
mod databricks;
mod dialect;
mod location;
mod postgres;
mod query;
mod rest;
mod settings;
mod snowflake;
mod table;
mod tls;

use bigquery::BigQuery;
use databricks::Databricks;
use postgres::Postgres;
use query::{QUERY_TIMEOUT, QueryError, ResultSet};
use secrecy::{ExposeSecret, SecretString};
pub use settings::{Dialect, Location, LocationPart};
use snowflake::Snowflake;
pub use table::PlatformTable;

use crate::error::{Error, Result};
use crate::secret::scrub;
use crate::table::values::excerpt;
use crate::text;

/// In characters, since a warehouse may repeat the whole statement.
const LONGEST_MESSAGE: usize = 400;

enum Engine {
    Snowflake(Snowflake),
    BigQuery(BigQuery),
    Databricks(Databricks),
    Postgres(Postgres),
}

impl Engine {
    async fn connect(location: &Location, secret: &SecretString) -> Result<Self> {
        Ok(match location.kind {
            Dialect::Snowflake => Self::Snowflake(Snowflake::new(location, secret)?),
            Dialect::BigQuery => Self::BigQuery(BigQuery::new(location, secret)?),
            Dialect::Databricks => Self::Databricks(Databricks::new(location, secret)?),
            Dialect::Postgres | Dialect::Redshift => {
                Self::Postgres(Postgres::connect(location, secret).await?)
            }
        })
    }

    pub async fn query(&self, sql: &str) -> Result<ResultSet, QueryError> {
        match self {
            Self::Snowflake(engine) => engine.query(sql).await,
            Self::BigQuery(engine) => engine.query(sql).await,
            Self::Databricks(engine) => engine.query(sql).await,
            Self::Postgres(engine) => engine.query(sql).await,
        }
    }
}

/// A setting that this kind of warehouse cannot do without, and that `flag` sets.
fn required<'a>(setting: &'a Option<String>, flag: &str) -> Result<&'a str> {
    setting.as_deref().ok_or_else(|| {
        Error::input(format!("this warehouse needs {flag}"))
            .hint("Give it to `fivekeep warehouse`.")
    })
}

pub struct Warehouse {
    pub location: Location,
    /// Kept to scrub it from errors.
    secret: SecretString,
    engine: Engine,
}

impl Warehouse {
    pub async fn connect(location: &Location, secret: SecretString) -> Result<Self> {
        let engine = Engine::connect(location, &secret).await?;
        Ok(Self {
            location: location.clone(),
            secret,
            engine,
        })
    }

    /// Which of the tables can be read. It is an error if none can.
    pub async fn test(&self) -> Result<String> {
        let mut readable = Vec::new();
        let mut unreadable = Vec::new();
        let mut first_error = None;
        for table in ["incremental_mar", "usage_cost", "log", "audit_trail"] {
            match self.discover(table).await? {
                Ok(_) => readable.push(table),
                Err(error) => {
                    unreadable.push(table);
                    first_error.get_or_insert(error);
                }
            }
        }
        let summary = format!("{} can be read", text::list(&readable));
        let Some(error) = first_error else {
            return Ok(summary);
        };
        if readable.is_empty() {
            let hint = "Check the database and the schema, and that this login may read them.";
            return Err(error.hint(hint));
        }
        Ok(format!("{summary}; not {}", text::list(unreadable)))
    }

    pub async fn query(&self, sql: &str) -> Result<ResultSet, QueryError> {
        tokio::time::timeout(QUERY_TIMEOUT, self.engine.query(sql))
            .await
            .map_err(|_| QueryError::other("the query did not finish in 10 minutes"))?
    }

    /// The rows of a query that selects `N` columns.
    pub async fn select<const N: usize>(&self, sql: &str) -> Result<Vec<[String; N]>> {
        let result = self.query(sql).await.map_err(|error| self.error(error))?;
        let rows: Result<_, _> = result
            .rows
            .into_iter()
            .map(<[String; N]>::try_from)
            .collect();
        rows.map_err(|_| self.error(QueryError::other("a row has the wrong number of cells")))
    }

    /// Any table may be missing. The inner error says why this one cannot be read.
    pub async fn discover(&self, table: &str) -> Result<Result<PlatformTable>> {
        let name = self.location.table(table);
        match self.query(&format!("SELECT * FROM {name} LIMIT 0")).await {
            Ok(result) => Ok(Ok(PlatformTable {
                dialect: self.location.kind,
                name,
                columns: result.columns,
            })),
            Err(refusal @ QueryError::Refused(_)) => {
                let error = self.error(refusal).about(format!("cannot read {table}"));
                Ok(Err(error))
            }
            Err(other) => Err(self.error(other)),
        }
    }

    /// The error as it may be shown: short, without the secret, and with the warehouse's name.
    fn error(&self, cause: QueryError) -> Error {
        let mut error = match cause {
            QueryError::Refused(message) => Error::unfinished(message),
            QueryError::Other(error) => error,
        };
        let scrubbed = scrub(&error.message, &[self.secret.expose_secret()]);
        error.message = scrubbed.chars().take(LONGEST_MESSAGE).collect();
        error.about(self.location.kind)
    }

    /// An error for a cell that the query cannot have produced.
    pub fn garbled(&self, cell: &str) -> Error {
        let message = format!(
            "the result holds \"{}\", which makes no sense there",
            excerpt(cell)
        );
        self.error(QueryError::other(message))
    }
}
