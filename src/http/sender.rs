//! Sending a request. Every request is logged here. Those to directories, warehouses, catalogs and
//! webhooks share one rule for trying again; Fivetran's client has its own, for its quota.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;

use super::Broken;

/// How often a request is sent again after a server's error.
const RETRIES_AFTER_ERRORS: u32 = 3;
const MOST_RETRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(200);

/// How the log names where a request went.
#[derive(Clone, Copy)]
pub enum Route {
    /// By its host and path, and never its query.
    Public,
    /// A webhook's address is its secret.
    Secret,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// `None` if it is not JSON.
    pub json: Option<Value>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Null if it is not JSON.
    pub fn body(&self) -> &Value {
        self.json.as_ref().unwrap_or(&Value::Null)
    }

    fn is_throttled(&self) -> bool {
        self.status == 429 || is_googles_throttling(self.body())
    }

    /// How long the server asks to be left alone. Okta gives the end of the wait, in epoch seconds.
    fn asked_wait(&self) -> Option<Duration> {
        let until = |end: i64| {
            end.saturating_sub(Timestamp::now().as_second())
                .saturating_add(1)
        };
        let number = |name| self.header(name)?.parse::<i64>().ok();
        let as_date = || {
            let date = jiff::fmt::rfc2822::parse(self.header("retry-after")?).ok()?;
            Some(until(date.timestamp().as_second()))
        };
        let reset = || {
            number("x-rate-limit-reset")
                .filter(|_| self.status == 429)
                .map(until)
        };
        let seconds = number("retry-after").or_else(as_date).or_else(reset)?;
        Some(Duration::from_secs(seconds.max(0).unsigned_abs()))
    }

    /// How long to wait before sending the request again. `None` if it is not to be sent again.
    fn pause_before_retry(&self, retries: u32) -> Option<Duration> {
        let is_passing_error =
            matches!(self.status, 500 | 502..=504) && retries < RETRIES_AFTER_ERRORS;
        let is_worth_it = (self.is_throttled() || is_passing_error) && retries < MOST_RETRIES;
        is_worth_it.then(|| {
            self.asked_wait()
                .unwrap_or(FIRST_PAUSE * 2_u32.pow(retries))
        })
    }
}

/// Google throttles with a 403, and says so in the body.
pub fn is_googles_throttling(body: &Value) -> bool {
    let reason = body["error"]["errors"][0]["reason"].as_str();
    matches!(
        reason,
        Some("userRateLimitExceeded" | "rateLimitExceeded" | "quotaExceeded")
    )
}

pub async fn send_once(request: RequestBuilder, route: Route) -> Result<Response, Broken> {
    let (client, request) = request.build_split();
    let request = request?;
    let method = request.method().clone();
    let url = request.url();
    let route = match route {
        Route::Public => format!("{}{}", url.host_str().unwrap_or_default(), url.path()),
        Route::Secret => "the webhook".into(),
    };
    let start = Instant::now();
    let outcome = client.execute(request).await.map_err(Broken::from);
    let time = start.elapsed().as_millis();
    match &outcome {
        Ok(response) => tracing::info!("{method} {route} {} {time} ms", response.status().as_u16()),
        Err(broken) => tracing::warn!("{method} {route} failed after {time} ms: {broken}"),
    }
    outcome
}

/// Asks a busy server again. Limits are counted by the minute, so it waits a little over two
/// time-outs in all. `request` is called for each attempt, since a signed proof works only once.
pub async fn send<E: From<Broken>>(
    route: Route,
    request: impl Fn() -> Result<RequestBuilder, E>,
) -> Result<Reply, E> {
    let mut patience = super::timeout()
        .saturating_mul(2)
        .saturating_add(Duration::from_secs(5));
    let mut retries = 0;
    loop {
        let response = send_once(request()?.header("accept", "application/json"), route).await?;
        let reply = Reply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            json: serde_json::from_slice(&super::body(response).await?).ok(),
        };
        let Some(pause) = reply
            .pause_before_retry(retries)
            .filter(|pause| *pause <= patience)
        else {
            return Ok(reply);
        };
        tokio::time::sleep(pause).await;
        patience -= pause;
        retries += 1;
    }
}
