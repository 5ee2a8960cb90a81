//! PostgreSQL and Redshift, over the simple query protocol, in which every value is text.

use std::time::Duration;

use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config, SimpleColumn, SimpleQueryMessage, SimpleQueryRow};

use super::query::{Column, QUERY_TIMEOUT, QueryError, ResultSet};
use super::settings::{Dialect, Location};
use super::{required, tls};
use crate::error::{Error, Result, root_cause};
use crate::http;

pub struct Postgres {
    client: Client,
}

/// `None` if `host` is anything but a host and perhaps a port.
fn parse_host(host: &str) -> Option<Url> {
    let url = Url::parse(&format!("postgres://{host}")).ok()?;
    let has_login = !url.username().is_empty() || url.password().is_some();
    (url.has_host() && !has_login && url.path().is_empty()).then_some(url)
}

fn config(location: &Location, address: &Url, password: &SecretString) -> Result<Config> {
    let default_port = match location.kind {
        Dialect::Redshift => 5439,
        _ => 5432,
    };
    let ssl_mode = if http::is_loopback(address) && location.ca.is_none() {
        SslMode::Prefer
    } else {
        SslMode::Require
    };
    let mut config = Config::new();
    config
        .host(http::bare_host(address))
        .port(address.port().unwrap_or(default_port))
        .user(required(&location.user, "--user")?)
        .password(password.expose_secret())
        .dbname(required(&location.database, "--database")?)
        .application_name("fivekeep")
        .ssl_mode(ssl_mode);
    Ok(config)
}

fn login_error(error: tokio_postgres::Error) -> Error {
    if let Some(refusal) = error.as_db_error() {
        return Error::input(format!(
            "the database refuses this login: {}",
            refusal.message()
        ));
    }
    let cause = root_cause(&error);
    let failure = Error::unfinished(format!("cannot connect to the database: {cause}"));
    if tls::is_distrusted(&error) {
        return failure.hint(
            "If it has an authority of its own, as Amazon RDS does, give that with --ca FILE.",
        );
    }
    failure
}

fn query_error(error: tokio_postgres::Error) -> QueryError {
    match error.as_db_error() {
        Some(refusal) => QueryError::Refused(refusal.message().into()),
        None => QueryError::other(root_cause(&error)),
    }
}

async fn log_in(location: &Location, password: &SecretString) -> Result<Client> {
    let address = parse_host(required(&location.host, "--host")?)
        .ok_or_else(|| Error::input("the database's --host is HOST or HOST:PORT"))?;
    let config = config(location, &address, password)?;
    let tls = tls::connector(&address, location.ca.as_deref())?;
    let (client, connection) = config.connect(tls).await.map_err(login_error)?;
    tokio::spawn(connection);
    Ok(client)
}

fn untyped(column: &SimpleColumn) -> Column {
    Column {
        name: column.name().into(),
        data_type: String::new(),
    }
}

fn cells(row: &SimpleQueryRow) -> Vec<String> {
    (0..row.len())
        .map(|index| row.try_get(index).ok().flatten().unwrap_or_default().into())
        .collect()
}

impl Postgres {
    pub async fn connect(location: &Location, password: &SecretString) -> Result<Self> {
        let timeout = http::timeout().max(Duration::from_secs(1));
        let client = tokio::time::timeout(timeout, log_in(location, password))
            .await
            .map_err(|_| Error::unfinished("the database did not answer in time"))??;
        let settings = format!(
            "SET timezone TO 'UTC'; SET datestyle TO 'ISO'; SET statement_timeout TO {}",
            QUERY_TIMEOUT.as_millis()
        );
        client
            .batch_execute(&settings)
            .await
            .map_err(|error| Error::unfinished(root_cause(&error)))?;
        Ok(Self { client })
    }

    async fn execute(&self, sql: &str) -> Result<(), QueryError> {
        self.client.batch_execute(sql).await.map_err(query_error)
    }

    pub async fn query(&self, sql: &str) -> Result<ResultSet, QueryError> {
        self.execute("BEGIN READ ONLY").await?;
        // The transaction ends even if the query failed, so that the next one can run.
        let outcome = self.client.simple_query(sql).await;
        self.execute("ROLLBACK").await?;

        let mut result = ResultSet::default();
        for message in outcome.map_err(query_error)? {
            match message {
                SimpleQueryMessage::RowDescription(columns) => {
                    result.columns = columns.iter().map(untyped).collect();
                }
                SimpleQueryMessage::Row(row) => result.add_rows([cells(&row)])?,
                _ => {}
            }
        }
        Ok(result)
    }
}
