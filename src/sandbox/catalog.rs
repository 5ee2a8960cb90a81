//! The Iceberg REST catalog of the sandbox's lake: two namespaces and three tables.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{
    server::Seen,
    world::{Reply, World, text},
};

const TOKEN: &str = "sandbox-catalog-token";
const TABLES: [(&str, &str); 3] = [
    ("clickstream", "click"),
    ("clickstream", "page_view"),
    ("reference", "country"),
];

fn error(status: u16, kind: &str) -> Reply {
    (
        status,
        json!({"error": {"message": kind, "type": kind, "code": status}}),
    )
}

impl World {
    /// `path` is what follows `/api/catalog/v1`.
    pub(super) fn catalog(&self, path: &[&str], seen: &Seen) -> Reply {
        let header = |name: &str| seen.headers.get(name).and_then(|value| value.to_str().ok());
        match path {
            ["oauth", "tokens"] => match self.lake_pairs.get(text(&seen.body, "client_id")) {
                Some(secret) if secret == text(&seen.body, "client_secret") => (
                    200,
                    json!({"access_token": TOKEN, "token_type": "bearer", "expires_in": 3600}),
                ),
                _ => (
                    401,
                    json!({"error": "unauthorized_client", "error_description": "The client is not authorized"}),
                ),
            },
            _ if seen.method != "GET" => error(405, "MethodNotAllowedException"),
            _ if header("authorization") != Some(&format!("Bearer {TOKEN}")) => {
                error(401, "NotAuthorizedException")
            }
            ["config"] => (
                200,
                json!({"defaults": {}, "overrides": {"prefix": seen.query.get("warehouse")}}),
            ),
            [_, "namespaces"] if seen.query.contains_key("parent") => {
                (200, json!({"namespaces": []}))
            }
            [_, "namespaces"] if seen.query.get("pageToken").is_none_or(String::is_empty) => (
                200,
                json!({"namespaces": [["clickstream"]], "next-page-token": "more"}),
            ),
            [_, "namespaces"] => (
                200,
                json!({"namespaces": [["reference"]], "next-page-token": null}),
            ),
            [_, "namespaces", wanted, "tables"] => {
                let tables = TABLES
                    .iter()
                    .filter(|(namespace, _)| namespace == wanted)
                    .map(|(namespace, name)| json!({"namespace": [namespace], "name": name}));
                (200, json!({"identifiers": tables.collect::<Vec<_>>()}))
            }
            [_, "namespaces", namespace, "tables", table]
                if TABLES.contains(&(namespace, table)) =>
            {
                let (location, expiry) = (
                    format!("s3://acme-events/lake/{namespace}/{table}"),
                    Timestamp::now() + SignedDuration::from_mins(59),
                );
                let config = json!({"s3.access-key-id": "sandbox-vended-id", "s3.secret-access-key": "sandbox-vended-secret", "s3.session-token-expires-at-ms": expiry.as_millisecond().to_string()});
                let vended: Vec<_> = header("x-iceberg-access-delegation")
                    .map(|_| json!({"prefix": location, "config": config}))
                    .into_iter()
                    .collect();
                (
                    200,
                    json!({"metadata": {"format-version": 2, "table-uuid": "00000000-0000-4000-8000-000000000000", "location": location}, "storage-credentials": vended}),
                )
            }
            _ => error(404, "NoSuchTableException"),
        }
    }
}
