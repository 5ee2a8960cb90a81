//! What the three providers' APIs have in common: a token, pages, waits and refusals.

use std::collections::HashSet;

use reqwest::{Client, RequestBuilder, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::signing::Prover;
use crate::error::{Error, Result};
use crate::http;
use crate::http::{Reply, Route};
use crate::secret::scrub;

const MOST_PAGES: usize = 10_000;

/// In the provider's own words, wherever it puts them.
fn refusal(reply: &Reply, url: &Url) -> String {
    let places = [
        "/errorSummary",
        "/error/message",
        "/error_description",
        "/error",
    ];
    let words = places
        .iter()
        .find_map(|place| reply.body().pointer(place)?.as_str());
    let sentence = format!(
        "{} answered {} {}",
        url.path(),
        reply.status,
        words.unwrap_or_default()
    );
    sentence.trim().to_owned()
}

pub async fn send(request: impl Fn() -> Result<RequestBuilder>) -> Result<Reply> {
    http::send(Route::Public, request).await
}

/// The access token in the reply of a token endpoint.
pub fn access_token(url: &Url, reply: &Reply) -> Result<SecretString> {
    match reply.body()["access_token"].as_str() {
        Some(token) if reply.status == 200 => Ok(token.into()),
        _ => Err(Error::unfinished(format!(
            "no token was given: {}",
            refusal(reply, url)
        ))),
    }
}

/// Posts a form to a token endpoint.
pub async fn exchange(url: &Url, form: &[(&str, &str)]) -> Result<SecretString> {
    let client = http::client(url, http::timeout())?;
    let reply = send(|| Ok(client.post(url.clone()).form(form))).await?;
    access_token(url, &reply)
}

/// An address with the API's own path at its end, whether or not that was typed.
pub fn base_url(address: &str, path: &str) -> Result<Url> {
    let scheme = if address.contains("://") {
        ""
    } else {
        "https://"
    };
    let root = address.trim().trim_end_matches('/').trim_end_matches(path);
    http::secure_url(&format!("{scheme}{root}{path}"), "the directory's address")
}

pub fn url(base: &Url, segments: &[&str], query: &[(&str, &str)]) -> Result<Url> {
    let mut url = http::join(base, segments)
        .ok_or_else(|| Error::unfinished("an id cannot be part of a URL"))?;
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    Ok(url)
}

pub enum Scheme {
    Bearer,
    /// With the Google project whose quota is used.
    BearerForProject(String),
    /// Okta's API token.
    Ssws,
    Dpop(Box<Prover>),
}

/// A list's items, and the address of its next page.
pub type Page = (Value, Option<String>);

pub struct Api {
    pub base: Url,
    client: Client,
    scheme: Scheme,
    token: SecretString,
}

/// Why a list could not be read.
pub struct Failure {
    /// Of the reply that refused it, with its body.
    pub reply: Option<(u16, Value)>,
    pub error: Error,
}

impl Failure {
    /// Refused for good, and not for now.
    pub fn is_forbidden(&self) -> bool {
        matches!(&self.reply, Some((403, body)) if !http::is_googles_throttling(body))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { reply: None, error }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

/// A group that has been deleted since it was listed has no members to read.
pub fn unless_deleted<T>(members: Result<T, Failure>) -> Result<Option<T>> {
    match members {
        Err(Failure {
            reply: Some((404, _)),
            ..
        }) => Ok(None),
        other => Ok(Some(other?)),
    }
}

impl Api {
    pub fn new(base: Url, scheme: Scheme, token: SecretString) -> Result<Self> {
        if !http::is_token(token.expose_secret()) {
            let error = Error::input("the credential is not a token");
            return Err(
                error.hint("A key or a client secret needs --client-id, or for Google --admin.")
            );
        }
        Ok(Self {
            client: http::client(&base, http::timeout())?,
            base,
            scheme,
            token,
        })
    }

    fn request(&self, url: &Url) -> Result<RequestBuilder> {
        let request = self.client.get(url.clone());
        let token = self.token.expose_secret();
        Ok(match &self.scheme {
            Scheme::Bearer => request.bearer_auth(token),
            Scheme::BearerForProject(project) => request
                .bearer_auth(token)
                .header("x-goog-user-project", project),
            Scheme::Ssws => request.header("authorization", format!("SSWS {token}")),
            Scheme::Dpop(prover) => request
                .header("authorization", format!("DPoP {token}"))
                .header("dpop", prover.proof("GET", url, Some(token))?),
        })
    }

    pub async fn get(&self, url: &Url) -> Result<Reply, Failure> {
        let mut reply = send(|| self.request(url)).await?;
        if let Scheme::Dpop(prover) = &self.scheme
            && prover.takes_nonce(&reply)
        {
            reply = send(|| self.request(url)).await?;
        }
        if reply.status == 200 {
            return Ok(reply);
        }
        let error = Error::unfinished(scrub(&refusal(&reply, url), &[self.token.expose_secret()]));
        let error = match reply.status {
            403 if error.message.contains("quota project") => {
                error.hint("Set GOOGLE_CLOUD_QUOTA_PROJECT to a project with the Admin SDK on.")
            }
            401 | 403 => error.hint("`fivekeep directory` names the permissions that it needs."),
            _ => error,
        };
        Err(Failure {
            reply: Some((reply.status, reply.json.unwrap_or_default())),
            error,
        })
    }

    /// Every page of a list. `unwrap_page` is given each page's address and its reply.
    pub async fn list<T: DeserializeOwned>(
        &self,
        mut url: Url,
        unwrap_page: fn(&Url, Reply) -> Page,
    ) -> Result<Vec<T>, Failure> {
        let mut all = Vec::new();
        let mut followed = HashSet::new();
        loop {
            let (items, next) = unwrap_page(&url, self.get(&url).await?);
            // The parser's own message would quote what was sent.
            let not_a_list = |_| {
                Error::unfinished(format!(
                    "{} did not answer with the list that was expected",
                    url.path()
                ))
            };
            all.extend(serde_json::from_value::<Vec<T>>(items).map_err(not_a_list)?);
            let Some(next) = next else {
                return Ok(all);
            };
            let same_host = |next: &Url| next.origin() == self.base.origin();
            let Some(next) = url.join(&next).ok().filter(same_host) else {
                return Err(Error::unfinished(
                    "the next page is on another host, to which the token is not sent",
                )
                .into());
            };
            if !followed.insert(next.clone()) || followed.len() > MOST_PAGES {
                return Err(
                    Error::unfinished(format!("the pages of {} never end", url.path())).into(),
                );
            }
            url = next;
        }
    }
}
