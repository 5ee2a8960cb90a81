//! A request, as the sandbox answers it and as tests look at it afterwards.

use std::collections::HashMap;

use axum::extract::Query;
use axum::http::{HeaderMap, Uri};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::Value;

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

impl Seen {
    pub(super) fn writes(&self) -> bool {
        self.method != "GET"
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The `key:secret` that it was sent with.
    pub(super) fn login(&self) -> Option<String> {
        let encoded = self.header("authorization")?.strip_prefix("Basic ")?;
        let decoded = BASE64_STANDARD.decode(encoded).ok()?;
        String::from_utf8(decoded).ok()
    }

    /// The path's segments after the first, which is `v1` or the catalog's `api`.
    pub(super) fn segments(&self) -> Vec<String> {
        self.path
            .split('/')
            .skip(2)
            .map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned())
            .collect()
    }
}

/// JSON, else the fields of a form, else null.
pub fn parse_body(body: &[u8]) -> Value {
    let json = serde_json::from_slice(body).ok();
    json.or_else(|| parse_form(body)).unwrap_or_default()
}

fn parse_form(body: &[u8]) -> Option<Value> {
    if body.is_empty() {
        return None;
    }
    // A form is spelled as a query is.
    let uri = Uri::try_from([b"/?", body].concat()).ok()?;
    let Query(fields) = Query::try_from_uri(&uri).ok()?;
    Some(fields)
}
