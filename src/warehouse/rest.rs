//! What the three REST warehouses have in common: a bearer token, JSON, and polling.

use std::time::Duration;

use reqwest::{Client, RequestBuilder, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::query::{Column, QueryError};
use crate::error::{Error, Result};
use crate::http;
use crate::http::{Broken, Route};
use crate::secret::scrub;

pub struct Rest {
    pub client: Client,
    pub base: Url,
    token: SecretString,
}

pub struct Reply {
    pub status: u16,
    pub body: Value,
}

/// Any JSON value as text. A null is empty.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The items of a list. Anything else has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The rows in a list of lists of cells.
pub fn rows_in(list: &Value) -> impl Iterator<Item = Vec<String>> {
    let cells = |row| items(row).iter().map(text_of).collect();
    items(list).iter().map(cells)
}

/// The columns in a list of objects, each with a `name` and with its type in `type_field`.
pub fn columns_in(list: &Value, type_field: &str) -> Vec<Column> {
    items(list)
        .iter()
        .map(|column| Column {
            name: text_of(&column["name"]),
            data_type: text_of(&column[type_field]),
        })
        .collect()
}

/// The waits between the polls for one query: brief at first, never longer than two seconds.
pub struct Polling {
    next_wait: Duration,
}

impl Polling {
    pub fn start() -> Self {
        Self {
            next_wait: Duration::from_millis(50),
        }
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(self.next_wait).await;
        self.next_wait = (self.next_wait * 2).min(Duration::from_secs(2));
    }
}

pub fn refused(message: &Value) -> QueryError {
    QueryError::Refused(text_of(message))
}

pub fn unexpected(status: u16, message: &Value) -> QueryError {
    QueryError::other(format!("it answered {status} {}", text_of(message)).trim())
}

impl Rest {
    pub fn new(host: &str, token: SecretString) -> Result<Self> {
        let address = if host.contains("://") {
            host.to_owned()
        } else {
            format!("https://{host}")
        };
        let base = http::secure_url(&address, "the warehouse's address")?;
        if !http::is_token(token.expose_secret()) {
            return Err(Error::input(
                "the warehouse's token is empty, or is more than one word",
            ));
        }
        // A statement is answered, or handed back for polling, within 45 seconds.
        let client = http::client(&base, http::timeout() * 3)?;
        Ok(Self {
            client,
            base,
            token,
        })
    }

    pub fn url(&self, segments: &[&str]) -> Result<Url, QueryError> {
        http::join(&self.base, segments)
            .ok_or_else(|| QueryError::other("an id cannot be part of a URL"))
    }

    /// What a refusal says, without the token, which may not be the secret that it was made from.
    fn own_words(&self, body: &Value) -> String {
        let message = body["message"]
            .as_str()
            .or(body["error"]["message"].as_str());
        scrub(message.unwrap_or_default(), &[self.token.expose_secret()])
    }

    /// Every request only reads, so a busy server is asked again.
    pub async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Reply, QueryError> {
        let with_token = || Ok::<_, Broken>(request().bearer_auth(self.token.expose_secret()));
        let reply = http::send(Route::Public, with_token)
            .await
            .map_err(QueryError::other)?;
        let status = reply.status;
        if matches!(status, 429 | 502..=504) {
            return Err(QueryError::other(format!(
                "it answered {status} {}",
                self.own_words(reply.body())
            )));
        }
        if status == 401 {
            let words = self.own_words(reply.body());
            let hint = if words.to_lowercase().contains("network policy") {
                "A new token will not help. Put the user under a network policy, or use a key pair."
            } else {
                "Replace it with `fivekeep warehouse`."
            };
            let error = Error::input(format!("it does not accept this credential. {words}").trim())
                .hint(hint);
            return Err(QueryError::Other(error));
        }
        let Some(body) = reply.json else {
            return Err(QueryError::other(format!(
                "it answered {status} with something other than JSON; is a proxy in the way?"
            )));
        };
        Ok(Reply { status, body })
    }
}
