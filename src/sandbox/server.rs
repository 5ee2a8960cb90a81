//! The sandbox's HTTP server: quota headers, a file to persist to, and faults on demand.

use std::{
    collections::HashMap,
    io,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde_json::Value;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    World,
    world::{Reply, refusal},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// The connection breaks.
    Drop,
    ServerError,
    /// A 429 with this `Retry-After`.
    RateLimit(u64),
    /// No answer ever comes.
    Stall,
}

/// A mishap for one request to come.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub mishap: Mishap,
    /// It strikes a write, and not a read.
    pub on_write: bool,
    /// How many such requests pass first.
    pub skip: usize,
    /// The request takes effect before the mishap.
    pub after_effect: bool,
}

/// A request that arrived.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    /// JSON, or the fields of a form.
    pub body: Value,
}

type Watcher = Box<dyn FnMut(&mut World, &Seen) + Send>;

#[derive(Default)]
pub struct Inner {
    pub world: World,
    pub seen: Vec<Seen>,
    /// It is gone once it has struck.
    pub fault: Option<Fault>,
    /// Called after each write that took effect, to observe it or to play a colleague.
    pub watcher: Option<Watcher>,
    pub most_in_flight: usize,
    in_flight: usize,
    file: Option<(PathBuf, Option<SystemTime>)>,
}

/// Stops when dropped.
pub struct Sandbox {
    /// The API's base address.
    pub url: String,
    inner: Arc<Mutex<Inner>>,
    _running: DropGuard,
}

fn lock(inner: &Mutex<Inner>) -> MutexGuard<'_, Inner> {
    inner.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sandbox {
    /// With `file`, the world in it replaces `world`, and every write is saved there.
    pub fn start(world: World, file: Option<PathBuf>) -> io::Result<Self> {
        let mut inner = Inner {
            world,
            file: file.map(|path| (path, None)),
            ..Inner::default()
        };
        if !inner.reload() || inner.world.catch_up(Timestamp::now()) {
            inner.save()?;
        }
        let inner = Arc::new(Mutex::new(inner));
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}/v1", listener.local_addr()?);
        let (router, stop) = (
            Router::new().fallback(serve).with_state(inner.clone()),
            CancellationToken::new(),
        );
        let (runtime, stopped) = (
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?,
            stop.clone(),
        );
        let server =
            async move { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await };
        std::thread::spawn(move || runtime.block_on(stopped.run_until_cancelled(server)));
        Ok(Self {
            url,
            inner,
            _running: stop.drop_guard(),
        })
    }

    pub fn state(&self) -> MutexGuard<'_, Inner> {
        lock(&self.inner)
    }
}

impl Inner {
    /// Picks up what another process saved. False if there is nothing usable to pick up.
    fn reload(&mut self) -> bool {
        let Some((path, known)) = &mut self.file else {
            return false;
        };
        let Ok(modified) = path.metadata().and_then(|found| found.modified()) else {
            return false;
        };
        if known.replace(modified) == Some(modified) {
            return true;
        }
        let saved = std::fs::read(path)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        saved.map(|world| self.world = world).is_some()
    }

    fn save(&mut self) -> io::Result<()> {
        let Some((path, known)) = &mut self.file else {
            return Ok(());
        };
        let mut world = self.world.clone();
        world.habits.quota_used = 0;
        crate::store::files::write(path, serde_json::to_vec(&world)?).map_err(io::Error::other)?;
        *known = path.metadata()?.modified().ok();
        Ok(())
    }

    fn strike(&mut self, writing: bool) -> Option<Fault> {
        let fault = self
            .fault
            .as_mut()
            .filter(|fault| fault.on_write == writing)?;
        match fault.skip.checked_sub(1) {
            Some(left) => fault.skip = left,
            None => return self.fault.take(),
        }
        None
    }

    fn answer(&mut self, login: &str, seen: &Seen) -> Reply {
        let segments: Vec<_> = seen
            .path
            .split('/')
            .skip(2)
            .map(|segment| percent_encoding::percent_decode_str(segment).decode_utf8_lossy())
            .collect();
        let path: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
        if let ["catalog", "v1", rest @ ..] = path.as_slice() {
            return self.world.catalog(rest, seen);
        }
        let writing = seen.method != "GET";
        let reply = self
            .world
            .admit(login, writing, &path)
            .and_then(|who| match writing {
                true => self.world.write(&who, &seen.method, &path, &seen.body),
                false => self.world.get(&who, &path, &seen.query),
            });
        if writing && reply.is_ok() {
            self.watcher
                .iter_mut()
                .for_each(|watcher| watcher(&mut self.world, seen));
            if let Err(error) = self.save() {
                return refusal(500, "InternalError", &error.to_string());
            }
        }
        reply.unwrap_or_else(|refusal| refusal)
    }
}

fn form(body: &[u8]) -> Value {
    let uri = Uri::try_from([b"/?", body].concat())
        .ok()
        .filter(|_| !body.is_empty());
    uri.and_then(|uri| Query::<Value>::try_from_uri(&uri).ok())
        .map(|Query(fields)| fields)
        .unwrap_or_default()
}

async fn serve(
    State(inner): State<Arc<Mutex<Inner>>>,
    method: Method,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let latency = {
        let mut inner = lock(&inner);
        inner.in_flight += 1;
        inner.most_in_flight = inner.most_in_flight.max(inner.in_flight);
        inner.world.habits.latency_ms
    };
    if latency > 0 {
        tokio::time::sleep(Duration::from_millis(latency)).await;
    }
    let basic = headers
        .get("authorization")
        .and_then(|value| value.to_str().ok()?.strip_prefix("Basic "));
    let login = basic
        .and_then(|encoded| String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok())
        .unwrap_or_default();
    let origin = format!(
        "http://{}",
        headers
            .get("host")
            .and_then(|host| host.to_str().ok())
            .unwrap_or_default()
    );
    let seen = Seen {
        method: method.to_string(),
        path: uri.path().to_owned(),
        query,
        body: serde_json::from_slice(&body).unwrap_or_else(|_| form(&body)),
        headers,
    };

    let (mishap, reply, quota, left) = {
        let mut inner = lock(&inner);
        inner.in_flight -= 1;
        inner.reload();
        inner.world.habits.quota_used += 1;
        let (quota, used) = (inner.world.habits.quota, inner.world.habits.quota_used);
        let spent = Fault {
            mishap: Mishap::RateLimit(3_600),
            on_write: false,
            skip: 0,
            after_effect: false,
        };
        let fault = inner
            .strike(method != Method::GET)
            .or((used > quota).then_some(spent));
        let reply = fault
            .is_none_or(|fault| fault.after_effect)
            .then(|| inner.answer(&login, &seen));
        inner.seen.push(seen);
        (
            fault.map(|fault| fault.mishap),
            reply.unwrap_or_default(),
            quota,
            quota.saturating_sub(used),
        )
    };
    let (mut wait, mut reply) = (None, reply);
    match mishap {
        None => {}
        Some(Mishap::Stall) => std::future::pending().await,
        Some(Mishap::Drop) => {
            return Body::from_stream(futures::stream::iter([Err::<Bytes, _>(io::Error::other(
                "dropped",
            ))]))
            .into_response();
        }
        Some(Mishap::ServerError) => reply = refusal(500, "InternalError", "Something went wrong"),
        Some(Mishap::RateLimit(seconds)) => {
            (wait, reply) = (
                Some([("retry-after", seconds.to_string())]),
                refusal(429, "TooManyRequests", "Rate limit exceeded"),
            )
        }
    }
    let headers = [
        ("content-type", "application/json".into()),
        ("x-rate-limit", quota.to_string()),
        ("x-rate-limit-remaining", left.to_string()),
    ];
    let body = if reply.1.is_null() {
        String::new()
    } else {
        reply.1.to_string().replace("{sandbox}", &origin)
    };
    (
        StatusCode::from_u16(reply.0).unwrap_or_default(),
        wait,
        headers,
        body,
    )
        .into_response()
}
