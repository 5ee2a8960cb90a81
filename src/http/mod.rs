//! What every outgoing request has in common: HTTPS except on loopback, no redirects, and limits on
//! time and size.

mod sender;

use std::env;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::{Client, Response, Url, redirect, retry};
pub use sender::{Reply, Route, is_googles_throttling, send, send_once};

use crate::error::{Error, Result, root_cause};

/// Far above any real reply.
const MAX_REPLY: usize = 128 << 20;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const USER_AGENT: &str = concat!("fivekeep/", env!("CARGO_PKG_VERSION"));

/// The host, without the brackets around an IPv6 address.
pub fn bare_host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}

pub fn is_loopback(url: &Url) -> bool {
    let host = bare_host(url);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// An address that secrets may be sent to. Errors name it as `what` and never repeat it, as it may
/// hold a token.
pub fn secure_url(text: &str, what: &str) -> Result<Url> {
    let url = Url::parse(text.trim())
        .map_err(|error| Error::input(format!("{what} is not a URL: {error}")))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::input(format!(
            "{what} must not hold a user name or password"
        )));
    }
    match url.scheme() {
        "https" => Ok(url),
        "http" if is_loopback(&url) => Ok(url),
        _ => Err(Error::input(format!("{what} must start with https://"))
            .hint("Plain HTTP is allowed only to this machine.")),
    }
}

/// Whether it can stand in an `Authorization` header.
pub fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())
}

/// False for a path segment that would silently change the route, even when escaped.
pub fn is_plain_segment(segment: &str) -> bool {
    !matches!(segment, "" | "." | "..") && !segment.contains(char::is_control)
}

/// `base` with more path segments, each of which stays one segment whatever is in it.
pub fn join<S: AsRef<str>>(base: &Url, segments: impl IntoIterator<Item = S>) -> Option<Url> {
    let mut url = base.clone();
    url.path_segments_mut().ok()?.pop_if_empty();
    for segment in segments {
        if !is_plain_segment(segment.as_ref()) {
            return None;
        }
        url.path_segments_mut().ok()?.push(segment.as_ref());
    }
    Some(url)
}

/// How long one request may take: `FIVEKEEP_TIMEOUT` seconds, or 30.
pub fn timeout() -> Duration {
    timeout_from_environment().unwrap_or(DEFAULT_TIMEOUT)
}

fn timeout_from_environment() -> Option<Duration> {
    let seconds = env::var("FIVEKEEP_TIMEOUT").ok()?.parse().ok()?;
    Duration::try_from_secs_f64(seconds).ok()
}

pub fn client(url: &Url, timeout: Duration) -> Result<Client> {
    let mut builder = Client::builder()
        .user_agent(USER_AGENT)
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .timeout(timeout)
        .connect_timeout(timeout.min(CONNECT_TIMEOUT));
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    // Plain HTTP needs no trust store, so the demo starts at once and on a machine that has none.
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder
        .build()
        .map_err(|error| Error::unfinished(format!("cannot set up HTTPS: {}", root_cause(&error))))
}

/// Why a reply could not be had.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Broken {
    /// The request was never sent.
    #[error("cannot connect: {0}")]
    Unreachable(String),
    #[error("no reply in time")]
    TimedOut,
    #[error("the reply was cut off: {0}")]
    Lost(String),
    #[error("the reply is larger than 128 MiB")]
    TooLarge,
}

impl From<reqwest::Error> for Broken {
    fn from(error: reqwest::Error) -> Self {
        // The address may hold a token.
        let error = error.without_url();
        if error.is_connect() {
            let mut cause = root_cause(&error);
            if cause.contains("UnknownIssuer") {
                cause += ". If your company has its own certificate authority, add it to \
                 the system's store or, on Linux, set SSL_CERT_FILE";
            }
            Self::Unreachable(cause)
        } else if error.is_timeout() {
            Self::TimedOut
        } else {
            Self::Lost(root_cause(&error))
        }
    }
}

pub async fn body(mut response: Response) -> Result<Vec<u8>, Broken> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > MAX_REPLY {
            return Err(Broken::TooLarge);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

impl From<Broken> for Error {
    fn from(broken: Broken) -> Self {
        Self::unfinished(broken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_goes_only_to_loopback() {
        for allowed in [
            "https://api.example/v1",
            "http://127.0.0.1:9/v1",
            "http://[::1]/",
            "http://localhost:1",
        ] {
            assert!(secure_url(allowed, "it").is_ok(), "{allowed}");
        }
        for refused in [
            "http://api.example",
            "http://127.0.0.1.example",
            "ftp://127.0.0.1",
            "https://a:b@api.example",
            "api.example",
        ] {
            assert!(secure_url(refused, "it").is_err(), "{refused}");
        }
    }

    #[test]
    fn an_id_cannot_change_the_route() {
        let base = Url::parse("https://api.example/v1/").unwrap();
        let escaped = join(&base, ["users", "a/../b?c"]).unwrap();
        assert_eq!(escaped.path(), "/v1/users/a%2F..%2Fb%3Fc");
        assert_eq!(join(&base, ["users", "..", "role"]), None);
        assert_eq!(join(&base, ["users", ""]), None);
    }
}
