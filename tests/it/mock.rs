//! A loopback server that answers as a test tells it to, and keeps what it was asked.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::Query,
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use fivekeep::testing::Seen;
use serde_json::Value;
use tokio::runtime::Runtime;

pub struct Mock {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    _runtime: Runtime,
}

pub fn reply(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

impl Mock {
    /// A body that is not JSON arrives as a string.
    pub fn new(answer: impl FnMut(&Seen) -> Response + Send + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let (url, seen) = (
            format!("http://{}", listener.local_addr().unwrap()),
            Arc::new(Mutex::new(Vec::new())),
        );
        let (answer, log) = (Arc::new(Mutex::new(answer)), seen.clone());
        let serve = move |method: Method,
                          uri: Uri,
                          Query(query),
                          headers: HeaderMap,
                          body: String| async move {
            let body = serde_json::from_str(&body).unwrap_or(Value::String(body));
            let request = Seen {
                method: method.to_string(),
                path: uri.path().into(),
                query,
                headers,
                body,
            };
            let response = answer.lock().unwrap()(&request);
            log.lock().unwrap().push(request);
            response
        };
        runtime.spawn(async { axum::serve(listener, Router::new().fallback(serve)).await });
        Self {
            url,
            seen,
            _runtime: runtime,
        }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}
