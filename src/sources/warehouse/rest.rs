//! What the three REST warehouses have in common: a bearer token, JSON, and polling.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::{Client, RequestBuilder, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::Trouble;
use crate::{
    error::{Error, Result},
    http::{self, Broken},
};

pub struct Rest {
    pub client: Client,
    pub base: Url,
    token: SecretString,
}

/// A status and a JSON body.
pub type Reply = (u16, Value);

pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A list of lists of cells.
pub fn grid(value: &Value) -> impl Iterator<Item = Vec<String>> {
    items(value).map(|row| items(row).map(cell).collect())
}

/// Waits before the poll with this number: briefly at first, never longer than two seconds.
pub async fn pause(polls: u32) {
    tokio::time::sleep(Duration::from_millis(50 << polls.min(6)).min(Duration::from_secs(2))).await;
}

pub fn unexpected(status: u16, message: &Value) -> Trouble {
    Trouble::other(format!("it answered {status} {}", cell(message)).trim())
}

impl Rest {
    pub fn new(host: &str, token: SecretString) -> Result<Self> {
        let address = if host.contains("://") {
            host.to_owned()
        } else {
            format!("https://{host}")
        };
        let base = http::secure_url(&address, "the warehouse's address")?;
        if token.expose_secret().is_empty()
            || !token
                .expose_secret()
                .bytes()
                .all(|byte| byte.is_ascii_graphic())
        {
            return Err(Error::input(
                "the warehouse's token is empty, or is more than one word",
            ));
        }
        // A statement is answered, or handed back for polling, within 45 seconds.
        Ok(Self {
            client: http::client(&base, http::timeout() * 3)?,
            base,
            token,
        })
    }

    pub fn url(&self, segments: &[&str]) -> Result<Url, Trouble> {
        http::join(&self.base, segments)
            .ok_or_else(|| Trouble::other("an id cannot be part of a URL"))
    }

    /// Every request only reads, so a busy server is asked again.
    pub async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Reply, Trouble> {
        let attempt = || async {
            let request = request()
                .bearer_auth(self.token.expose_secret())
                .header("accept", "application/json");
            let response = request
                .send()
                .await
                .map_err(|error| (false, Broken::from(error).to_string()))?;
            match response.status().as_u16() {
                status @ (429 | 502..=504) => Err((true, format!("it answered {status}"))),
                status => Ok((
                    status,
                    http::body(response)
                        .await
                        .map_err(|broken| (false, broken.to_string()))?,
                )),
            }
        };
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200));
        let (status, bytes) = attempt
            .retry(backoff)
            .when(|(busy, _)| *busy)
            .await
            .map_err(|(_, why)| Trouble::other(why))?;
        match serde_json::from_slice(&bytes) {
            _ if status == 401 => Err(Trouble::Other(
                Error::input("it does not accept this credential")
                    .hint("Replace it with `fivekeep warehouse`."),
            )),
            Ok(body) => Ok((status, body)),
            Err(_) => Err(Trouble::other(format!(
                "it answered {status} with something other than JSON; is a proxy in the way?"
            ))),
        }
    }
}
