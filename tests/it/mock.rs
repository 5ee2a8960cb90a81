//! A loopback server that answers as a test tells it to, and keeps what it was asked.

use std::sync::{Arc, Mutex};

use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use fivekeep::testing::Seen;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

pub struct Mock {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    /// The server stops when this is dropped.
    _runtime: Runtime,
}

pub fn reply(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

impl Mock {
    /// A body that is not JSON arrives as a string.
    pub fn new(answer: impl FnMut(&Seen) -> Response + Send + 'static) -> Self {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let seen = Arc::new(Mutex::new(Vec::new()));

        let shared_answer = Arc::new(Mutex::new(answer));
        let log = seen.clone();
        let handler = move |method: Method,
                            uri: Uri,
                            Query(query),
                            headers: HeaderMap,
                            body: String| async move {
            let request = Seen {
                method: method.to_string(),
                path: uri.path().into(),
                query,
                headers,
                body: serde_json::from_str(&body).unwrap_or(Value::String(body)),
            };
            let response = shared_answer.lock().unwrap()(&request);
            log.lock().unwrap().push(request);
            response
        };
        runtime.spawn(async { axum::serve(listener, Router::new().fallback(handler)).await });
        Self {
            url,
            seen,
            _runtime: runtime,
        }
    }

    /// The requests so far, the oldest first.
    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}
