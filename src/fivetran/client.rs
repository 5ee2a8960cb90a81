//! One account's HTTP client: paging, retries for reads, and care for a quota that production
//! shares.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url, header};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::traffic::{Quota, Ticket, Traffic};
use super::{Failure, Receipt, Request};
use crate::account::ClockLead;
use crate::error::Result;
use crate::http::{
    Broken, Route, {self},
};
use crate::log::OrLog;
use crate::secret::Credentials;

pub const DEFAULT_URL: &str = "https://api.fivetran.com/v1";
/// The most requests that are on their way at once.
pub const MAX_IN_FLIGHT: usize = 16;
/// The only ones in Fivetran's specification. Any other leaves a write in doubt, whatever its
/// status.
const SUCCESS_CODES: [&str; 2] = ["Success", "Created"];
const MAX_PAGES: usize = 500;
/// How often a list is read before giving up on it holding still.
const MAX_PASSES: usize = 3;
/// How often one read waits out a 429 before it gives up.
const MAX_WAITS: usize = 4;

/// The pauses between two looks at the quota double, from a second up to this.
const LONGEST_QUOTA_PAUSE: Duration = Duration::from_mins(5);

/// What a client does when only the tenth of the quota that is kept for pipelines is left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtReserve {
    Stop,
    /// Until more can be spared.
    Wait,
    /// A write that was judged affordable must be read back.
    GoOn,
}

/// Whether a client may write at all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    ReadWrite,
    ReadOnly,
}

/// What every clone of a client has in common.
struct Shared {
    http: reqwest::Client,
    base: Url,
    credentials: Credentials,
    mode: Mode,
    /// A permit for each request in flight.
    slots: Semaphore,
    traffic: watch::Sender<Traffic>,
    /// Held by the one request that watches the quota refill, while the others wait behind it.
    quota_watch: tokio::sync::Mutex<()>,
    /// How many requests each list took, by its path.
    list_costs: Mutex<HashMap<String, usize>>,
}

#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    /// Ends waits. It never cuts off a write that is on its way.
    pub stop: CancellationToken,
    /// The longest `Retry-After` worth waiting for.
    pub patience: Duration,
    pub at_reserve: AtReserve,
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

/// What tells an item of any list from the others.
#[derive(Deserialize, PartialEq)]
struct ItemId {
    id: Option<Value>,
    user_id: Option<Value>,
    /// A role has no id.
    name: Option<Value>,
}

struct SeenPage {
    url: Url,
    ids: Vec<ItemId>,
}

impl Client {
    pub fn new(url: &str, credentials: Credentials, mode: Mode) -> Result<Self> {
        let mut base = http::secure_url(url, "the API address")?;
        if base.path() == "/" {
            base.set_path("/v1");
        }
        let shared = Shared {
            http: http::client(&base, http::timeout())?,
            base,
            credentials,
            mode,
            slots: Semaphore::new(MAX_IN_FLIGHT),
            traffic: watch::Sender::default(),
            quota_watch: tokio::sync::Mutex::default(),
            list_costs: Mutex::default(),
        };
        Ok(Self {
            shared: Arc::new(shared),
            stop: CancellationToken::new(),
            patience: Duration::from_secs(3_600),
            at_reserve: AtReserve::Stop,
        })
    }

    pub fn traffic(&self) -> watch::Receiver<Traffic> {
        self.shared.traffic.subscribe()
    }

    pub fn quota(&self) -> Option<Quota> {
        self.shared.traffic.borrow().quota
    }

    pub(super) fn update_traffic(&self, change: impl FnOnce(&mut Traffic)) {
        self.shared.traffic.send_modify(change);
    }

    pub fn fingerprint(&self) -> String {
        self.shared.credentials.fingerprint()
    }

    pub fn base(&self) -> &Url {
        &self.shared.base
    }

    pub fn is_read_only(&self) -> bool {
        self.shared.mode == Mode::ReadOnly
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T, Failure> {
        self.read(self.url(path)?).await
    }

    /// Every page of a list, as it was at one moment. Cursors are offsets, so a deletion between
    /// two pages hides an item that nobody touched. Each page but the last is therefore read again,
    /// and if one has changed, so is the list.
    pub(super) async fn list<T: DeserializeOwned>(&self, path: &[&str]) -> Result<Vec<T>, Failure> {
        for _ in 0..MAX_PASSES {
            let (items, earlier_pages) = self.read_pages(path).await?;
            self.note_cost(path, 1 + 2 * earlier_pages.len());
            if self.are_unchanged(earlier_pages).await? {
                return Ok(items);
            }
        }
        Err(Failure::Garbled(
            "the list keeps changing while it is read".into(),
        ))
    }

    /// The items, and what was on each page but the last.
    async fn read_pages<T: DeserializeOwned>(
        &self,
        path: &[&str],
    ) -> Result<(Vec<T>, Vec<SeenPage>), Failure> {
        let mut items = Vec::new();
        let mut earlier_pages = Vec::new();
        let mut seen_cursors = HashSet::new();
        let mut cursor: Option<String> = None;
        for _ in 0..MAX_PAGES {
            let mut url = self.url(path)?;
            url.query_pairs_mut().append_pair("limit", "1000");
            if let Some(cursor) = &cursor {
                url.query_pairs_mut().append_pair("cursor", cursor);
            }
            let bytes = self.read_bytes(&url).await?;
            let page: Page<T> = self.parse(&bytes)?;
            items.extend(page.items);

            let Some(next) = page.next_cursor.filter(|next| !next.is_empty()) else {
                return Ok((items, earlier_pages));
            };
            if !seen_cursors.insert(next.clone()) {
                return Err(Failure::Garbled("the list repeats a cursor".into()));
            }
            cursor = Some(next);
            let ids = self.parse::<Page<ItemId>>(&bytes)?.items;
            earlier_pages.push(SeenPage { url, ids });
        }
        Err(Failure::Garbled(format!(
            "the list has more than {MAX_PAGES} pages"
        )))
    }

    async fn are_unchanged(&self, pages: Vec<SeenPage>) -> Result<bool, Failure> {
        for SeenPage { url, ids } in pages {
            let again: Page<ItemId> = self.read(url).await?;
            if again.items != ids {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn list_costs(&self) -> MutexGuard<'_, HashMap<String, usize>> {
        self.shared
            .list_costs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn note_cost(&self, path: &[&str], requests: usize) {
        self.list_costs().insert(path.join("/"), requests);
    }

    /// How many requests a list took when it was last read.
    pub(super) fn cost_of_list(&self, path: &[&str]) -> usize {
        self.list_costs().get(&path.join("/")).copied().unwrap_or(1)
    }

    /// Sends a write at most once. `Failure::Limited` means that it was not taken.
    pub async fn write(&self, request: &Request) -> Result<Receipt, Failure> {
        let url = self.url(&request.path)?;
        let bytes = self
            .send(request.method.clone(), &url, request.body.as_ref())
            .await?;
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let is_error = reply["code"]
            .as_str()
            .is_some_and(|code| !SUCCESS_CODES.contains(&code));
        if is_error && reply["data"].is_null() {
            return Err(Failure::Garbled(
                self.refusal(StatusCode::OK, &bytes).to_string(),
            ));
        }
        Ok(Receipt::read(&reply))
    }

    fn url(&self, path: &[impl AsRef<str>]) -> Result<Url, Failure> {
        http::join(&self.shared.base, path).ok_or(Failure::BadId)
    }

    async fn read<T: DeserializeOwned>(&self, url: Url) -> Result<T, Failure> {
        self.parse(&self.read_bytes(&url).await?)
    }

    /// A client that sits out a short quota or a `Retry-After`, however long that takes.
    pub fn waiting(&self) -> Self {
        Self {
            at_reserve: AtReserve::Wait,
            patience: Duration::MAX,
            ..self.clone()
        }
    }

    /// Returns once this many requests can be spared. No header says when that will be, so it asks
    /// now and then.
    pub async fn wait_for_quota(&self, requests: u64) -> Result<(), Failure> {
        let _watch = self.shared.quota_watch.lock().await;
        let asker = Self {
            at_reserve: AtReserve::GoOn,
            ..self.clone()
        };
        let mut pause = Duration::from_secs(1);
        while self
            .quota()
            .is_some_and(|quota| quota.calls_for_a_wait(requests))
        {
            let next_look = seconds_from_now(pause.as_secs());
            self.update_traffic(|traffic| traffic.next_look_at_quota = Some(next_look));
            let slept = self
                .stop
                .run_until_cancelled(tokio::time::sleep(pause))
                .await;
            self.update_traffic(|traffic| traffic.next_look_at_quota = None);
            slept.ok_or(Failure::Stopped)?;
            // Any reply states the quota, and one that does not come is asked for again.
            let url = self.url(&["account", "info"])?;
            asker
                .send(Method::GET, &url, None)
                .await
                .or_log("the quota could not be asked for");
            pause = LONGEST_QUOTA_PAUSE.min(pause * 2);
        }
        Ok(())
    }

    async fn read_bytes(&self, url: &Url) -> Result<Vec<u8>, Failure> {
        if self.at_reserve == AtReserve::Wait {
            self.wait_for_quota(1).await?;
        }
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(150))
            .with_max_times(3)
            .with_jitter();
        let mut timeouts = 0;
        let worth_retrying = |failure: &Failure| match failure {
            Failure::Broken(Broken::TimedOut) => {
                timeouts += 1;
                timeouts == 1
            }
            Failure::Broken(Broken::TooLarge) => false,
            Failure::Broken(_) => true,
            other => other.leaves_doubt(),
        };
        let attempt = || self.send(Method::GET, url, None);
        attempt.retry(backoff).when(worth_retrying).await
    }

    fn parse<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, Failure> {
        match serde_json::from_slice::<Envelope<T>>(bytes) {
            Ok(envelope) => Ok(envelope.data),
            Err(error) => Err(self.garbled(&error)),
        }
    }

    async fn send(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Vec<u8>, Failure> {
        if self.is_read_only() && method != Method::GET {
            return Err(Failure::ReadOnly);
        }
        let slots = &self.shared.slots;
        let _slot = slots.acquire().await.map_err(|_| Failure::Stopped)?;
        let mut limited_until = Timestamp::now();
        for _ in 0..=MAX_WAITS {
            // A write never waits: what it rests on would be out of date after the pause.
            if let Some(until) = self.paused_until().filter(|_| method != Method::GET) {
                return Err(Failure::Limited(until));
            }
            self.wait_out_rate_limit().await?;
            let ticket = self.take_ticket()?;
            let request = self.build_request(method.clone(), url, body)?;
            let response = http::send_once(request, Route::Public).await?;

            let status = response.status();
            if status == StatusCode::TOO_MANY_REQUESTS {
                let seconds = header_number(&response, "retry-after").unwrap_or(60);
                limited_until = seconds_from_now(seconds);
                self.update_traffic(|traffic| traffic.note_rate_limit(limited_until));
                if method != Method::GET {
                    break;
                }
                continue;
            }
            if let Some(time) = stated_time(&response) {
                let lead = ClockLead::between(Timestamp::now(), time);
                self.update_traffic(|traffic| traffic.clock_lead = lead);
            }
            if let Some(quota) = stated_quota(&response) {
                self.update_traffic(|traffic| {
                    traffic.note_reply(ticket, quota, self.others_in_flight());
                });
            }
            let bytes = http::body(response).await?;
            if !status.is_success() {
                return Err(self.refusal(status, &bytes));
            }
            return Ok(bytes);
        }
        Err(Failure::Limited(limited_until))
    }

    /// Only for a request that holds a slot itself.
    fn others_in_flight(&self) -> u64 {
        (MAX_IN_FLIGHT - self.shared.slots.available_permits() - 1) as u64
    }

    /// Counts a request against the quota, unless it would eat into the reserve.
    fn take_ticket(&self) -> Result<Ticket, Failure> {
        let mut ticket = None;
        self.update_traffic(|traffic| {
            let has_spare = traffic.quota.is_none_or(|quota| quota.spare() > 0);
            if has_spare || self.at_reserve != AtReserve::Stop {
                ticket = Some(traffic.count_request(self.others_in_flight()));
            }
        });
        ticket.ok_or_else(|| Failure::Reserve(seconds_from_now(3_600)))
    }

    fn build_request(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<RequestBuilder, Failure> {
        let basic = format!("Basic {}", self.shared.credentials.basic().expose_secret());
        let mut authorization = header::HeaderValue::try_from(basic).map_err(|_| Failure::BadId)?;
        authorization.set_sensitive(true);
        let request = self
            .shared
            .http
            .request(method, url.clone())
            .header(header::AUTHORIZATION, authorization)
            .header(header::ACCEPT, "application/json");
        Ok(match body {
            Some(body) => request.json(body),
            None => request,
        })
    }

    fn paused_until(&self) -> Option<Timestamp> {
        let until = self.shared.traffic.borrow().waiting_until;
        until.filter(|until| *until > Timestamp::now())
    }

    /// Sits out a `Retry-After`, which applies to every request of the account.
    pub async fn wait_out_rate_limit(&self) -> Result<(), Failure> {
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
        // Another request may have been told to wait longer meanwhile.
        self.update_traffic(|traffic| {
            traffic.waiting_until = traffic.waiting_until.filter(|latest| *latest > until);
        });
        Ok(())
    }

    fn garbled(&self, error: &serde_json::Error) -> Failure {
        if error.is_data() {
            Failure::Garbled(self.shared.credentials.scrub(&error.to_string()))
        } else {
            Failure::Garbled("it is not JSON; is a proxy or a login page in the way?".into())
        }
    }

    fn refusal(&self, status: StatusCode, bytes: &[u8]) -> Failure {
        let reply: Value = serde_json::from_slice(bytes).unwrap_or_default();
        let field = |name: &str| -> String {
            let text = reply[name].as_str().unwrap_or_default();
            let scrubbed = self.shared.credentials.scrub(text);
            scrubbed.chars().take(300).collect()
        };
        let message = if reply.is_object() {
            field("message")
        } else {
            "with something other than JSON; is a proxy in the way?".into()
        };
        Failure::Answered {
            status: status.as_u16(),
            code: field("code"),
            message,
        }
    }
}

fn stated_quota(response: &Response) -> Option<Quota> {
    Some(Quota {
        limit: header_number(response, "x-rate-limit")?,
        remaining: header_number(response, "x-rate-limit-remaining")?,
    })
}

fn stated_time(response: &Response) -> Option<Timestamp> {
    let date = response.headers().get(header::DATE)?;
    DateTimeParser::new().parse_timestamp(date.as_bytes()).ok()
}

fn header_number(response: &Response, name: &str) -> Option<u64> {
    let text = response.headers().get(name)?.to_str().ok()?;
    text.trim().parse().ok()
}

/// At most a day ahead, whatever a header says.
fn seconds_from_now(seconds: u64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_secs(seconds.min(86_400).cast_signed())
}
