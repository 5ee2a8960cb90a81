//! What the sandbox answers, in Fivetran's envelopes.

use serde_json::{Value, json};

pub struct Reply {
    pub status: u16,
    /// Null for an empty body.
    pub body: Value,
}

impl Reply {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, body }
    }

    pub fn success(status: u16, data: Value) -> Self {
        Self::new(status, json!({"code": "Success", "data": data}))
    }

    /// Many writes answer without `data`.
    pub fn done() -> Self {
        let body = json!({"code": "Success", "message": "Operation performed."});
        Self::new(200, body)
    }

    pub fn refusal(status: u16, code: &str, message: &str) -> Self {
        Self::new(status, json!({"code": code, "message": message}))
    }

    pub fn invalid(message: &str) -> Self {
        Self::refusal(400, "InvalidInput", message)
    }

    pub fn conflict(message: &str) -> Self {
        Self::refusal(409, "Conflict", message)
    }

    pub fn no_such_route() -> Self {
        Self::refusal(404, "NotFound", "Not found")
    }
}
