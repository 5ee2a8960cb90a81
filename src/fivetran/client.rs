//! One account's HTTP client: paging, retries for reads, and care for a quota that production shares.

use std::{collections::HashSet, sync::Arc, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use jiff::{SignedDuration, Timestamp};
use reqwest::{Method, Url, header};
use secrecy::ExposeSecret;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::{Failure, Receipt, Request};
use crate::{
    error::Result,
    http::{self, Broken},
    store::credentials::Credentials,
};

pub const DEFAULT_URL: &str = "https://api.fivetran.com/v1";
pub const IN_FLIGHT: usize = 16;
const MAX_PAGES: usize = 500;
/// How often one request waits out a 429 before it gives up.
const MAX_WAITS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    pub limit: u64,
    pub remaining: u64,
}

impl Quota {
    /// What fivekeep may use: all but a tenth of the limit.
    pub fn spare(self) -> u64 {
        self.remaining.saturating_sub(self.limit.div_ceil(10))
    }
}

/// What the client is doing, for a progress line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    pub quota: Option<Quota>,
    /// Reads finished, and known to be needed, in the current load.
    pub done: usize,
    pub total: usize,
    /// Fivetran asked for silence until then.
    pub waiting_until: Option<Timestamp>,
    sent: u64,
}

/// A request's place among all that were sent.
#[derive(Clone, Copy)]
struct Ticket {
    number: u64,
    /// No other request was in flight when it left.
    left_alone: bool,
}

impl Traffic {
    /// Counts a request as it is sent, so that requests in flight cannot overshoot the reserve together.
    fn count(&mut self, others: u64) -> Ticket {
        self.sent += 1;
        self.quota
            .iter_mut()
            .for_each(|quota| quota.remaining = quota.remaining.saturating_sub(1));
        Ticket {
            number: self.sent,
            left_alone: others == 0,
        }
    }

    /// Takes in a reply's quota headers. They do not count the `others` still in flight, nor a request that overtook
    /// this one, so only the reply to a request that overlapped no other may raise the count.
    fn hear(&mut self, ticket: Ticket, told: Quota, others: u64) {
        let remaining = match self.quota {
            _ if ticket.left_alone && ticket.number == self.sent => told.remaining,
            Some(known) => known.remaining.min(told.remaining),
            None => told.remaining.saturating_sub(others),
        };
        self.quota = Some(Quota { remaining, ..told });
    }
}

struct Shared {
    http: reqwest::Client,
    base: Url,
    credentials: Credentials,
    read_only: bool,
    slots: Semaphore,
    traffic: watch::Sender<Traffic>,
}

#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    /// Ends waits. It never cuts off a write that is on its way.
    pub stop: CancellationToken,
    /// The longest `Retry-After` worth waiting for.
    pub patience: Duration,
    /// Whether to stop at the reserve. A run that has been judged affordable must be able to read back.
    pub keeps_reserve: bool,
}

#[derive(Deserialize)]
struct Envelope<T> {
    data: T,
}

#[derive(Deserialize)]
struct Page<T> {
    items: Vec<T>,
    next_cursor: Option<String>,
}

fn number(response: &reqwest::Response, name: &str) -> Option<u64> {
    response
        .headers()
        .get(name)?
        .to_str()
        .ok()?
        .trim()
        .parse()
        .ok()
}

fn from_now(seconds: u64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_secs(seconds.min(86_400).cast_signed())
}

/// Whether a client may write at all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    ReadWrite,
    ReadOnly,
}

impl Client {
    pub fn new(url: &str, credentials: Credentials, mode: Mode) -> Result<Self> {
        let mut base = http::secure_url(url, "the API address")?;
        if base.path() == "/" {
            base.set_path("/v1");
        }
        let (slots, traffic) = (Semaphore::new(IN_FLIGHT), watch::Sender::default());
        let shared = Shared {
            http: http::client(&base, http::timeout())?,
            base,
            credentials,
            read_only: mode == Mode::ReadOnly,
            slots,
            traffic,
        };
        Ok(Self {
            shared: Arc::new(shared),
            stop: CancellationToken::new(),
            patience: Duration::from_secs(3_600),
            keeps_reserve: true,
        })
    }

    pub fn traffic(&self) -> watch::Receiver<Traffic> {
        self.shared.traffic.subscribe()
    }

    pub fn quota(&self) -> Option<Quota> {
        self.shared.traffic.borrow().quota
    }

    pub(super) fn report(&self, change: impl FnOnce(&mut Traffic)) {
        self.shared.traffic.send_modify(change);
    }

    pub fn fingerprint(&self) -> String {
        self.shared.credentials.fingerprint()
    }

    pub fn base(&self) -> &Url {
        &self.shared.base
    }

    pub fn is_read_only(&self) -> bool {
        self.shared.read_only
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T, Failure> {
        self.read(http::join(&self.shared.base, path).ok_or(Failure::BadId)?)
            .await
    }

    /// Every page of a list. Cursors are offsets, so an item can come twice: callers key them by id.
    pub(super) async fn list<T: DeserializeOwned>(&self, path: &[&str]) -> Result<Vec<T>, Failure> {
        let (mut items, mut cursors, mut cursor) = (Vec::new(), HashSet::new(), None::<String>);
        while cursors.len() < MAX_PAGES {
            let mut url = http::join(&self.shared.base, path).ok_or(Failure::BadId)?;
            url.query_pairs_mut()
                .append_pair("limit", "1000")
                .extend_pairs(cursor.iter().map(|cursor| ("cursor", cursor)));
            let page: Page<T> = self.read(url).await?;
            items.extend(page.items);
            cursor = page.next_cursor.filter(|next| !next.is_empty());
            match &cursor {
                None => return Ok(items),
                Some(next) if !cursors.insert(next.clone()) => {
                    return Err(Failure::Garbled("the list repeats a cursor".into()));
                }
                Some(_) => {}
            }
        }
        Err(Failure::Garbled(format!(
            "the list has more than {MAX_PAGES} pages"
        )))
    }

    async fn read<T: DeserializeOwned>(&self, url: Url) -> Result<T, Failure> {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(150))
            .with_max_times(3)
            .with_jitter();
        let mut timeouts = 0;
        let worth_retrying = |failure: &Failure| match failure {
            Failure::Broken(Broken::TimedOut) => std::mem::replace(&mut timeouts, 1) == 0,
            Failure::Broken(Broken::TooLarge) => false,
            Failure::Broken(_) => true,
            other => other.leaves_doubt(),
        };
        let bytes = (|| self.send(Method::GET, &url, None))
            .retry(backoff)
            .when(worth_retrying)
            .await?;
        let parsed = serde_json::from_slice::<Envelope<T>>(&bytes);
        parsed
            .map(|envelope| envelope.data)
            .map_err(|error| match error.is_data() {
                true => Failure::Garbled(self.shared.credentials.scrub(&error.to_string())),
                false => Failure::Garbled(
                    "it is not JSON; is a proxy or a login page in the way?".into(),
                ),
            })
    }

    /// Sends a write exactly once, apart from waiting out a 429, which means that it was not taken.
    pub async fn write(&self, request: &Request) -> Result<Receipt, Failure> {
        let url = http::join(&self.shared.base, &request.path).ok_or(Failure::BadId)?;
        let bytes = self
            .send(request.method.clone(), &url, request.body.as_ref())
            .await?;
        Ok(Receipt::read(&bytes))
    }

    async fn send(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Vec<u8>, Failure> {
        let Shared {
            http: client,
            credentials,
            read_only,
            slots,
            traffic,
            ..
        } = &*self.shared;
        if *read_only && method != Method::GET {
            return Err(Failure::ReadOnly);
        }
        let _slot = slots.acquire().await.map_err(|_| Failure::Stopped)?;
        let others = || (IN_FLIGHT - slots.available_permits() - 1) as u64;
        let mut limited_until = Timestamp::now();
        for _ in 0..=MAX_WAITS {
            self.wait_out().await?;
            let mut ticket = None;
            traffic.send_modify(|traffic| {
                let allowed =
                    !self.keeps_reserve || traffic.quota.is_none_or(|quota| quota.spare() > 0);
                ticket = allowed.then(|| traffic.count(others()));
            });
            let ticket = ticket.ok_or_else(|| Failure::Reserve(from_now(3_600)))?;

            let mut authorization = header::HeaderValue::try_from(format!(
                "Basic {}",
                credentials.basic().expose_secret()
            ))
            .map_err(|_| Failure::BadId)?;
            authorization.set_sensitive(true);
            let request = client
                .request(method.clone(), url.clone())
                .header(header::AUTHORIZATION, authorization)
                .header(header::ACCEPT, "application/json");
            let response = body
                .into_iter()
                .fold(request, reqwest::RequestBuilder::json)
                .send()
                .await
                .map_err(Broken::from)?;

            let status = response.status().as_u16();
            if status == 429 {
                limited_until = from_now(number(&response, "retry-after").unwrap_or(60));
                // What is left after the wait is unknown until the next reply says.
                traffic.send_modify(|traffic| {
                    (traffic.quota, traffic.waiting_until) =
                        (None, traffic.waiting_until.max(Some(limited_until)))
                });
                continue;
            }
            if let Some((limit, remaining)) =
                number(&response, "x-rate-limit").zip(number(&response, "x-rate-limit-remaining"))
            {
                traffic.send_modify(|traffic| {
                    traffic.hear(ticket, Quota { limit, remaining }, others())
                });
            }
            let bytes = http::body(response).await?;
            return if (200..300).contains(&status) {
                Ok(bytes)
            } else {
                Err(self.refusal(status, &bytes))
            };
        }
        Err(Failure::Limited(limited_until))
    }

    /// Sits out a `Retry-After`, which applies to every request of the account.
    async fn wait_out(&self) -> Result<(), Failure> {
        let Some(until) = self.shared.traffic.borrow().waiting_until else {
            return Ok(());
        };
        let wait = Duration::try_from(until.duration_since(Timestamp::now())).unwrap_or_default();
        if wait > self.patience {
            return Err(Failure::Limited(until));
        }
        self.stop
            .run_until_cancelled(tokio::time::sleep(wait))
            .await
            .ok_or(Failure::Limited(until))?;
        self.report(|traffic| {
            traffic.waiting_until = traffic.waiting_until.filter(|latest| *latest > until)
        });
        Ok(())
    }

    fn refusal(&self, status: u16, bytes: &[u8]) -> Failure {
        let reply: Value = serde_json::from_slice(bytes).unwrap_or_default();
        let field = |name| {
            reply[name].as_str().map(|text| {
                self.shared
                    .credentials
                    .scrub(text)
                    .chars()
                    .take(300)
                    .collect::<String>()
            })
        };
        let message = field("message").or_else(|| {
            (!reply.is_object())
                .then(|| "with something other than JSON; is a proxy in the way?".into())
        });
        Failure::Answered {
            status,
            code: field("code").unwrap_or_default(),
            message: message.unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(remaining: u64) -> Quota {
        Quota {
            limit: 500,
            remaining,
        }
    }

    #[test]
    fn an_overtaken_reply_does_not_give_quota_back() {
        let mut traffic = Traffic {
            quota: Some(left(100)),
            ..Traffic::default()
        };
        let slow = traffic.count(0);
        for remaining in [98, 97, 96] {
            let quick = traffic.count(1);
            traffic.hear(quick, left(remaining), 1);
        }
        traffic.hear(slow, left(99), 0);
        assert_eq!(traffic.quota, Some(left(96)));

        let (first, last) = (traffic.count(0), traffic.count(1));
        traffic.hear(first, left(94), 1);
        traffic.hear(last, left(95), 0);
        assert_eq!(traffic.quota, Some(left(94)));
    }

    #[test]
    fn a_lone_reply_shows_that_the_quota_has_refilled() {
        let mut traffic = Traffic {
            quota: Some(left(60)),
            ..Traffic::default()
        };
        let lone = traffic.count(0);
        traffic.hear(lone, left(499), 0);
        assert_eq!(traffic.quota, Some(left(499)));
    }
}
