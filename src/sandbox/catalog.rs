//! The Iceberg REST catalog of the sandbox's lake: two namespaces and three tables.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::reply::Reply;
use super::world::text;
use super::{Seen, World};

const TOKEN: &str = "sandbox-catalog-token";
/// Namespace and name.
const TABLES: [(&str, &str); 3] = [
    ("clickstream", "click"),
    ("clickstream", "page_view"),
    ("reference", "country"),
];

impl World {
    /// `path` is what follows `/api/catalog/v1`.
    pub(super) fn catalog(&self, path: &[&str], request: &Seen) -> Reply {
        if path == ["oauth", "tokens"] {
            return self.issue_token(&request.body);
        }
        if request.writes() {
            return error(405, "MethodNotAllowedException");
        }
        if request.header("authorization") != Some(&format!("Bearer {TOKEN}")) {
            return error(401, "NotAuthorizedException");
        }
        let body = match *path {
            ["config"] => json!({
                "defaults": {},
                "overrides": {"prefix": request.query.get("warehouse")},
            }),
            [_, "namespaces"] => list_namespaces(request),
            [_, "namespaces", namespace, "tables"] => list_tables(namespace),
            [_, "namespaces", namespace, "tables", table]
                if TABLES.contains(&(namespace, table)) =>
            {
                load_table(namespace, table, request)
            }
            _ => return error(404, "NoSuchTableException"),
        };
        Reply::new(200, body)
    }

    fn issue_token(&self, form: &Value) -> Reply {
        let secret = self.lake_pairs.get(text(form, "client_id"));
        if secret.is_none_or(|secret| secret != text(form, "client_secret")) {
            let refusal = json!({
                "error": "unauthorized_client",
                "error_description": "The client is not authorized",
            });
            return Reply::new(401, refusal);
        }
        let token = json!({"access_token": TOKEN, "token_type": "bearer", "expires_in": 3600});
        Reply::new(200, token)
    }
}

fn error(status: u16, kind: &str) -> Reply {
    let body = json!({"error": {"message": kind, "type": kind, "code": status}});
    Reply::new(status, body)
}

/// One namespace a page, so that a client has to follow the token.
fn list_namespaces(request: &Seen) -> Value {
    if request.query.contains_key("parent") {
        json!({"namespaces": []})
    } else if request.query.get("pageToken").is_none_or(String::is_empty) {
        json!({"namespaces": [["clickstream"]], "next-page-token": "more"})
    } else {
        json!({"namespaces": [["reference"]], "next-page-token": null})
    }
}

fn list_tables(wanted: &str) -> Value {
    let identifiers: Vec<_> = TABLES
        .iter()
        .filter(|(namespace, _)| *namespace == wanted)
        .map(|(namespace, name)| json!({"namespace": [namespace], "name": name}))
        .collect();
    json!({"identifiers": identifiers})
}

fn load_table(namespace: &str, table: &str, request: &Seen) -> Value {
    let location = format!("s3://acme-events/lake/{namespace}/{table}");
    let mut credentials = Vec::new();
    if request.header("x-iceberg-access-delegation").is_some() {
        let expiry = Timestamp::now() + SignedDuration::from_mins(59);
        credentials.push(json!({
            "prefix": location,
            "config": {
                "s3.access-key-id": "sandbox-vended-id",
                "s3.secret-access-key": "sandbox-vended-secret",
                "s3.session-token-expires-at-ms": expiry.as_millisecond().to_string(),
            },
        }));
    }
    json!({
        "metadata": {
            "format-version": 2,
            "table-uuid": "00000000-0000-4000-8000-000000000000",
            "location": location,
        },
        "storage-credentials": credentials,
    })
}
