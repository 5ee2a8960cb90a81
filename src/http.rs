//! What every outgoing request has in common: HTTPS except on loopback, no redirects, and limits on time and size.

use std::time::Duration;

use reqwest::{Client, Response, Url, redirect};

use crate::error::{Error, Result, root_cause};

/// Far above any real reply.
const MAX_REPLY: usize = 128 << 20;

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

/// An address that secrets may be sent to. Errors name it as `what` and never repeat it, as it may hold a token.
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

/// `base` with more path segments, each of which stays one segment whatever is in it.
pub fn join<S: AsRef<str>>(base: &Url, segments: impl IntoIterator<Item = S>) -> Option<Url> {
    let mut url = base.clone();
    let mut path = url.path_segments_mut().ok()?;
    path.pop_if_empty();
    for segment in segments {
        // These would silently change the route.
        path.push(Some(segment.as_ref()).filter(|segment| {
            !matches!(*segment, "" | "." | "..") && !segment.contains(char::is_control)
        })?);
    }
    drop(path);
    Some(url)
}

/// How long one request may take: `FIVEKEEP_TIMEOUT` seconds, or 30.
pub fn timeout() -> Duration {
    let seconds = std::env::var("FIVEKEEP_TIMEOUT")
        .ok()
        .and_then(|text| text.parse().ok());
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .unwrap_or(Duration::from_secs(30))
}

pub fn client(url: &Url, timeout: Duration) -> Result<Client> {
    let agent = concat!("fivekeep/", env!("CARGO_PKG_VERSION"));
    let builder = Client::builder()
        .user_agent(agent)
        .redirect(redirect::Policy::none())
        .retry(reqwest::retry::never());
    let builder = builder
        .timeout(timeout)
        .connect_timeout(timeout.min(Duration::from_secs(10)));
    let builder = if is_loopback(url) {
        builder.no_proxy()
    } else {
        builder
    };
    // Plain HTTP needs no trust store, so the demo starts at once and on a machine that has none.
    let builder = if url.scheme() == "http" {
        builder.tls_certs_only([])
    } else {
        builder
    };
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
        let error = error.without_url();
        match () {
            () if error.is_connect() => Self::Unreachable(root_cause(&error)),
            () if error.is_timeout() => Self::TimedOut,
            () => Self::Lost(root_cause(&error)),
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
        assert_eq!(
            join(&base, ["users", "a/../b?c"]).unwrap().path(),
            "/v1/users/a%2F..%2Fb%3Fc"
        );
        assert_eq!(join(&base, ["users", "..", "role"]), None);
        assert_eq!(join(&base, ["users", ""]), None);
    }
}
