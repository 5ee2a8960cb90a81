//! Four warehouses behind one interface: a read-only query in, rows of text out.

mod activity;
mod bigquery;
mod databricks;
mod postgres;
mod rest;
mod snowflake;
mod usage;

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
pub use usage::export_queries;

use crate::{
    error::{Error, Exit, Result},
    store::{Dialect, Location, credentials::scrub},
    text,
};

/// How long one query may take, waking the warehouse included.
const PATIENCE: Duration = Duration::from_secs(600);
const MOST_ROWS: usize = 5_000_000;

#[derive(Debug, Default)]
struct Rows {
    /// Each with its type, where the warehouse says.
    columns: Vec<(String, String)>,
    /// A null is empty.
    rows: Vec<Vec<String>>,
}

impl Rows {
    /// Refuses a result that has another number of rows than the warehouse announced.
    fn whole(self, announced: Option<u64>) -> Result<Self, Trouble> {
        match announced.filter(|rows| *rows != self.rows.len() as u64) {
            Some(rows) => Err(Trouble::other(format!(
                "the result has {} of its {rows} rows",
                self.rows.len()
            ))),
            None => Ok(self),
        }
    }

    fn extend(&mut self, rows: impl IntoIterator<Item = Vec<String>>) -> Result<(), Trouble> {
        self.rows.extend(rows);
        if self.rows.len() > MOST_ROWS {
            Err(Trouble::other("the result has more than 5 million rows"))
        } else {
            Ok(())
        }
    }
}

#[derive(Debug)]
enum Trouble {
    /// The warehouse refused this statement, and would take another.
    Statement(String),
    Other(Error),
}

impl Trouble {
    fn other(message: impl std::fmt::Display) -> Self {
        Self::Other(Error::unfinished(message))
    }
}

enum Engine {
    Snowflake(snowflake::Snowflake),
    BigQuery(bigquery::BigQuery),
    Databricks(databricks::Databricks),
    Postgres(postgres::Postgres),
}

pub struct Warehouse {
    location: Location,
    secret: SecretString,
    engine: Engine,
}

fn needed<'a>(setting: &'a Option<String>, flag: &str) -> Result<&'a str> {
    setting.as_deref().ok_or_else(|| {
        Error::input(format!("this warehouse needs {flag}"))
            .hint("Give it to `fivekeep warehouse`.")
    })
}

/// One of the Platform Connector's tables, with the columns that it turned out to have.
struct Found {
    dialect: Dialect,
    name: String,
    columns: Vec<(String, String)>,
}

impl Found {
    /// The quoted column with the first of these names that the table has, and its type.
    fn typed(&self, names: &[&str]) -> Option<(String, &str)> {
        let (name, kind) = names.iter().find_map(|wanted| {
            self.columns
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
        })?;
        Some((self.dialect.quote(name), kind))
    }

    fn require(&self, names: &[&str]) -> Result<String> {
        let column = self.typed(names).map(|(column, _)| column);
        column.ok_or_else(|| {
            Error::unfinished(format!(
                "{} has no column {}",
                self.name,
                names.join(" or ")
            ))
        })
    }

    /// As text, the first of these columns that is there and is not empty in the row.
    fn text(&self, names: &[&str]) -> String {
        let present = names
            .iter()
            .filter_map(|name| self.typed(&[name]))
            .map(|(column, kind)| match self.dialect {
                Dialect::BigQuery if kind == "JSON" => format!("TO_JSON_STRING({column})"),
                _ => self.dialect.as_text(&column),
            });
        let present: Vec<_> = present.collect();
        match present.as_slice() {
            [] => self.dialect.as_text("NULL"),
            [only] => only.clone(),
            several => format!(
                "COALESCE({})",
                several
                    .iter()
                    .map(|column| format!("NULLIF({column}, '')"))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        }
    }
}

impl Warehouse {
    pub async fn connect(location: &Location, secret: SecretString) -> Result<Self> {
        let engine = match location.kind {
            Dialect::Snowflake => Engine::Snowflake(snowflake::Snowflake::new(location, &secret)?),
            Dialect::BigQuery => Engine::BigQuery(bigquery::BigQuery::new(location, &secret)?),
            Dialect::Databricks => {
                Engine::Databricks(databricks::Databricks::new(location, &secret)?)
            }
            Dialect::Postgres | Dialect::Redshift => {
                Engine::Postgres(postgres::Postgres::connect(location, &secret).await?)
            }
        };
        Ok(Self {
            location: location.clone(),
            secret,
            engine,
        })
    }

    async fn attempt(&self, sql: &str) -> Result<Rows, Trouble> {
        let query = async {
            match &self.engine {
                Engine::Snowflake(engine) => engine.query(sql).await,
                Engine::BigQuery(engine) => engine.query(sql).await,
                Engine::Databricks(engine) => engine.query(sql).await,
                Engine::Postgres(engine) => engine.query(sql).await,
            }
        };
        tokio::time::timeout(PATIENCE, query)
            .await
            .unwrap_or_else(|_| Err(Trouble::other("the query did not finish in 10 minutes")))
    }

    fn error(&self, trouble: Trouble) -> Error {
        let error = match trouble {
            Trouble::Statement(message) => Error {
                exit: Exit::Unfinished,
                message,
                hint: None,
            },
            Trouble::Other(error) => error,
        };
        let message: String = scrub(&error.message, &[self.secret.expose_secret()])
            .chars()
            .take(400)
            .collect();
        Error { message, ..error }.about(self.location.kind)
    }

    /// The rows of a query that selects `N` columns.
    async fn select<const N: usize>(&self, sql: &str) -> Result<Vec<[String; N]>> {
        let rows = self
            .attempt(sql)
            .await
            .map_err(|trouble| self.error(trouble))?
            .rows
            .into_iter()
            .map(<[String; N]>::try_from);
        rows.collect::<Result<_, _>>()
            .map_err(|_| self.error(Trouble::other("a row has the wrong number of cells")))
    }

    /// Any table may be missing. The inner error says why this one cannot be read.
    async fn discover(&self, table: &str) -> Result<Result<Found>> {
        let name = self.location.table(table);
        match self.attempt(&format!("SELECT * FROM {name} LIMIT 0")).await {
            Ok(Rows { columns, .. }) => Ok(Ok(Found {
                dialect: self.location.kind,
                name,
                columns,
            })),
            Err(refusal @ Trouble::Statement(_)) => Ok(Err(self
                .error(refusal)
                .about(format!("cannot read {table}")))),
            Err(trouble) => Err(self.error(trouble)),
        }
    }

    /// Which of the tables can be read. It is an error if none can.
    pub async fn test(&self) -> Result<String> {
        let (mut readable, mut missing) = (Vec::new(), Vec::new());
        for table in ["incremental_mar", "usage_cost", "log", "audit_trail"] {
            match self.discover(table).await? {
                Ok(_) => readable.push(table),
                Err(error) => missing.push((table, error)),
            }
        }
        match (readable.is_empty(), missing.first()) {
            (true, Some((_, error))) => Err(error
                .clone()
                .hint("Check the database and the schema, and that this login may read them.")),
            (_, None) => Ok(format!("{} can be read", text::list(readable))),
            _ => Ok(format!(
                "{} can be read; not {}",
                text::list(readable),
                text::list(missing.iter().map(|(table, _)| table))
            )),
        }
    }

    /// An error for a cell that the query cannot have produced.
    fn garbled(&self, cell: &str) -> Error {
        self.error(Trouble::other(format!(
            "the result holds \"{}\", which makes no sense there",
            super::values::excerpt(cell)
        )))
    }
}
