//! PostgreSQL and Redshift, over the simple query protocol, in which every value is text.

use std::time::Duration;

use reqwest::Url;
use rustls_platform_verifier::ConfigVerifierExt;
use secrecy::{ExposeSecret, SecretString};
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage, config::SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Rows, Trouble, needed};
use crate::{
    error::{Error, Result, root_cause},
    http,
    store::{Dialect, Location},
};

pub struct Postgres(Client);

async fn open(config: &Config, local: bool) -> Result<Client> {
    let failed = |error: tokio_postgres::Error| match error.as_db_error() {
        Some(refusal) => Error::input(format!(
            "the database refuses this login: {}",
            refusal.message()
        )),
        None => Error::unfinished(format!(
            "cannot connect to the database: {}",
            root_cause(&error)
        )),
    };
    if local {
        let (client, connection) = config.connect(NoTls).await.map_err(failed)?;
        tokio::spawn(connection);
        return Ok(client);
    }
    let tls = rustls::ClientConfig::with_platform_verifier()
        .map_err(|error| Error::unfinished(format!("cannot set up TLS: {error}")))?;
    let (client, connection) = config
        .connect(MakeRustlsConnect::new(tls))
        .await
        .map_err(failed)?;
    tokio::spawn(connection);
    Ok(client)
}

impl Postgres {
    pub async fn connect(location: &Location, password: &SecretString) -> Result<Self> {
        let address = Url::parse(&format!("postgres://{}", needed(&location.host, "--host")?)).ok();
        let address = address.filter(|url| {
            url.has_host()
                && url.username().is_empty()
                && url.password().is_none()
                && url.path().is_empty()
        });
        let address =
            address.ok_or_else(|| Error::input("the database's --host is HOST or HOST:PORT"))?;
        let (local, mut config) = (http::is_loopback(&address), Config::new());
        config.host(
            address
                .host_str()
                .unwrap_or_default()
                .trim_matches(['[', ']']),
        );
        config.port(
            address
                .port()
                .unwrap_or(if location.kind == Dialect::Redshift {
                    5439
                } else {
                    5432
                }),
        );
        config
            .user(needed(&location.user, "--user")?)
            .password(password.expose_secret())
            .dbname(needed(&location.database, "--database")?);
        config.application_name("fivekeep").ssl_mode(if local {
            SslMode::Disable
        } else {
            SslMode::Require
        });

        let late = |_| Error::unfinished("the database did not answer in time");
        let client = tokio::time::timeout(
            http::timeout().max(Duration::from_secs(1)),
            open(&config, local),
        )
        .await
        .map_err(late)??;
        let settings = format!(
            "SET timezone TO 'UTC'; SET datestyle TO 'ISO'; SET statement_timeout TO {}",
            super::PATIENCE.as_millis()
        );
        client
            .batch_execute(&settings)
            .await
            .map_err(|error| Error::unfinished(root_cause(&error)))?;
        Ok(Self(client))
    }

    pub async fn query(&self, sql: &str) -> Result<Rows, Trouble> {
        let trouble = |error: tokio_postgres::Error| match error.as_db_error() {
            Some(refusal) => Trouble::Statement(refusal.message().into()),
            None => Trouble::other(root_cause(&error)),
        };
        self.0
            .batch_execute("BEGIN READ ONLY")
            .await
            .map_err(trouble)?;
        let messages = self.0.simple_query(sql).await;
        self.0.batch_execute("ROLLBACK").await.map_err(trouble)?;
        let mut rows = Rows::default();
        for message in messages.map_err(trouble)? {
            match message {
                SimpleQueryMessage::RowDescription(columns) => {
                    rows.columns = columns
                        .iter()
                        .map(|column| (column.name().into(), String::new()))
                        .collect()
                }
                SimpleQueryMessage::Row(row) => rows.extend([(0..row.len())
                    .map(|at| row.try_get(at).ok().flatten().unwrap_or_default().into())
                    .collect()])?,
                _ => {}
            }
        }
        Ok(rows)
    }
}
