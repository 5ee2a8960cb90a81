//! Trying an OAuth2 pair against a lake's Iceberg REST catalog. Apart from the token request, it
//! only ever reads.

mod survey;
mod vended;

use reqwest::{Client, RequestBuilder, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use survey::Survey;
pub use vended::{Vended, Vending};

use crate::error::Result;
use crate::http;
use crate::http::{Broken, Route};
use crate::secret::Credentials;

/// What the token route made of a pair.
#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    Accepted,
    /// A wrong secret and an unknown id look alike.
    Refused,
    /// Anything else proves nothing about the pair.
    Unclear(String),
}

impl Admission {
    /// What a reply without a token means. `error` is OAuth's code for what went wrong.
    fn without_token(status: u16, error: Option<&str>) -> Self {
        // Only OAuth's own refusal counts. A bare 401 could come from a proxy.
        let names_the_client = matches!(error, Some("unauthorized_client" | "invalid_client"));
        if matches!(status, 400 | 401) && names_the_client {
            return Self::Refused;
        }
        if error == Some("invalid_scope") {
            let why = "the scope was refused, which says nothing about the secret";
            return Self::Unclear(why.into());
        }
        let detail = match status {
            300..400 => "and redirects are not followed",
            _ => "with neither a token nor a refusal of the pair",
        };
        Self::Unclear(format!("the token route answered {status}, {detail}"))
    }
}

pub struct Catalog {
    client: Client,
    endpoint: Url,
    /// The catalog's name, which the protocol calls a warehouse.
    name: String,
    /// Empty until a pair is accepted.
    token: SecretString,
}

/// A reply's own words never go into an error: they could repeat a secret, a token or a vended
/// credential.
async fn fetch(request: impl Fn() -> RequestBuilder) -> Result<(u16, Value), Broken> {
    let reply = http::send(Route::Public, || Ok::<_, Broken>(request())).await?;
    Ok((reply.status, reply.json.unwrap_or_default()))
}

impl Catalog {
    pub fn new(address: &str, name: &str) -> Result<Self> {
        let endpoint = http::secure_url(address, "the catalog's endpoint")?;
        Ok(Self {
            client: http::client(&endpoint, http::timeout())?,
            endpoint,
            name: name.to_owned(),
            token: "".into(),
        })
    }

    /// Whether `url` has the catalog's scheme, host and port.
    pub fn is_beside(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| url.origin() == self.endpoint.origin())
    }

    pub fn host(&self) -> &str {
        self.endpoint.host_str().unwrap_or_default()
    }

    pub fn is_fivetrans(&self) -> bool {
        let host = self.host();
        host == "polaris.fivetran.com" || host.ends_with(".polaris.fivetran.com")
    }

    pub async fn log_in(&mut self, pair: &Credentials) -> Admission {
        let Some(url) = http::join(&self.endpoint, ["v1", "oauth", "tokens"]) else {
            return Admission::Unclear("the endpoint has no path".into());
        };
        let (id, secret) = pair.parts();
        let form = [
            ("grant_type", "client_credentials"),
            ("client_id", id),
            ("client_secret", secret),
            ("scope", "PRINCIPAL_ROLE:ALL"),
        ];
        let (status, reply) = match fetch(|| self.client.post(url.clone()).form(&form)).await {
            Ok(reply) => reply,
            Err(broken) => return Admission::Unclear(broken.to_string()),
        };
        if status == 200
            && let Some(token) = reply["access_token"].as_str()
        {
            self.token = token.into();
            return Admission::Accepted;
        }
        Admission::without_token(status, reply["error"].as_str())
    }

    /// An error starts with `step`. `url` is `None` where a name could not be made part of it.
    async fn get<T: DeserializeOwned>(
        &self,
        step: &str,
        url: Option<Url>,
        complete: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<T, String> {
        let Some(url) = url else {
            return Err(format!("{step}: a name cannot be part of a URL"));
        };
        let request = || {
            self.client
                .get(url.clone())
                .bearer_auth(self.token.expose_secret())
        };
        match fetch(|| complete(request())).await {
            Ok((200, body)) => serde_json::from_value(body)
                .map_err(|_| format!("{step}: the reply is not what the protocol says")),
            Ok((status, _)) => Err(format!("{step}: the catalog answered {status}")),
            Err(broken) => Err(format!("{step}: {broken}")),
        }
    }
}
