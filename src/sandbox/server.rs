//! The sandbox's HTTP server: latency, quota headers, and what each mishap looks like to a client.

use std::collections::HashMap;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{future, io, thread};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures::stream;
use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use tokio::runtime;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::reply::Reply;
use super::request::parse_body;
use super::state::SandboxState;
use super::{Mishap, Seen, World};

/// Stops when dropped.
pub struct Sandbox {
    /// The API's base address.
    pub url: String,
    state: Arc<Mutex<SandboxState>>,
    _running: DropGuard,
}

impl Sandbox {
    /// With `file`, the world in it replaces `world`, and every write is saved there.
    pub fn start(world: World, file: Option<PathBuf>) -> io::Result<Self> {
        let state = Arc::new(Mutex::new(SandboxState::new(world, file)?));
        let listener = TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}/v1", listener.local_addr()?);

        let router = Router::new().fallback(serve).with_state(state.clone());
        let server = async move {
            let async_listener = tokio::net::TcpListener::from_std(listener)?;
            axum::serve(async_listener, router).await
        };
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let stop = CancellationToken::new();
        let running = stop.clone().drop_guard();
        thread::spawn(move || runtime.block_on(stop.run_until_cancelled(server)));
        Ok(Self {
            url,
            state,
            _running: running,
        })
    }

    pub fn state(&self) -> MutexGuard<'_, SandboxState> {
        lock(&self.state)
    }
}

fn lock(state: &Mutex<SandboxState>) -> MutexGuard<'_, SandboxState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn serve(
    State(state): State<Arc<Mutex<SandboxState>>>,
    method: Method,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    lock(&state).note_arrival();
    let latency_ms = lock(&state).world.habits.latency_ms;
    if latency_ms > 0 {
        tokio::time::sleep(Duration::from_millis(latency_ms)).await;
    }

    let request = Seen {
        method: method.to_string(),
        path: uri.path().to_owned(),
        query,
        headers,
        body: parse_body(&body),
    };
    let origin = format!("http://{}", request.header("host").unwrap_or_default());
    let (outcome, reply_headers) = {
        let mut state = lock(&state);
        let outcome = state.handle(request);
        (outcome, reply_headers(&state.world))
    };

    let mut retry_after = None;
    let reply = match outcome {
        Ok(reply) => reply,
        Err(Mishap::Stall) => return future::pending().await,
        Err(Mishap::Drop) => return broken_connection(),
        Err(Mishap::Refusal) => Reply::refusal(400, "InvalidInput", "That is not allowed"),
        Err(Mishap::ErrorBody) => Reply::refusal(200, "InternalError", "Something went wrong"),
        Err(Mishap::ServerError | Mishap::ServerErrorAndLag | Mishap::ShiftingLists) => {
            Reply::refusal(500, "InternalError", "Something went wrong")
        }
        Err(Mishap::RateLimit(seconds)) => {
            retry_after = Some([("retry-after", seconds.to_string())]);
            Reply::refusal(429, "TooManyRequests", "Rate limit exceeded")
        }
    };
    let status = StatusCode::from_u16(reply.status).unwrap_or_default();
    let text = body_text(&reply, &origin);
    (status, retry_after, reply_headers, text).into_response()
}

fn reply_headers(world: &World) -> [(&'static str, String); 4] {
    let now = Timestamp::now() - SignedDuration::from_hours(24 * world.habits.days_behind);
    let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&now);
    let quota = world.habits.quota;
    let remaining = quota.saturating_sub(world.habits.quota_used);
    [
        ("content-type", "application/json".into()),
        ("date", date.unwrap_or_default()),
        ("x-rate-limit", quota.to_string()),
        ("x-rate-limit-remaining", remaining.to_string()),
    ]
}

/// A story cannot know the server's address, and writes `{sandbox}` for it.
fn body_text(reply: &Reply, origin: &str) -> String {
    if reply.body.is_null() {
        return String::new();
    }
    reply.body.to_string().replace("{sandbox}", origin)
}

fn broken_connection() -> Response {
    let chunk: io::Result<Bytes> = Err(io::Error::other("dropped"));
    Body::from_stream(stream::iter([chunk])).into_response()
}
