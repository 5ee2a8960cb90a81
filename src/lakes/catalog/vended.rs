//! The storage credentials that a catalog vends with a table: what they are for, and never what
//! they are.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Whether to ask a catalog for storage credentials, which mints live ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vending {
    Ask,
    Skip,
}

/// A vended storage credential, without the credential.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Vended {
    pub store: &'static str,
    /// The location under which it is good.
    pub prefix: Option<String>,
    pub expires_at: Option<Timestamp>,
    /// Only an ADLS signature shows this.
    pub can_write: Option<bool>,
}

/// An object store, and how the names of its properties start.
struct Store {
    name: &'static str,
    credential: &'static str,
    expiry: &'static str,
}

const STORES: [Store; 3] = [
    Store {
        name: "S3",
        credential: "s3.access-key-id",
        expiry: "s3.session-token-expires-at-ms",
    },
    Store {
        name: "ADLS",
        credential: "adls.sas-token",
        expiry: "adls.sas-token-expires-at-ms",
    },
    Store {
        name: "GCS",
        credential: "gcs.oauth2.token",
        expiry: "gcs.oauth2.token-expires-at",
    },
];

type Properties = BTreeMap<String, Value>;

/// It holds live credentials, so it has no `Debug`, and [`Self::into_vended`] is its end.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct LoadedTable {
    config: Option<Properties>,
    storage_credentials: Option<Vec<StorageCredential>>,
}

#[derive(Deserialize)]
struct StorageCredential {
    prefix: Option<String>,
    config: Option<Properties>,
}

impl LoadedTable {
    /// The listed credentials or, if there are none, the one in the table's own config.
    pub fn into_vended(self) -> Vec<Vended> {
        let listed: Vec<_> = self
            .storage_credentials
            .into_iter()
            .flatten()
            .filter_map(|credential| describe(credential.prefix, &credential.config?))
            .collect();
        if listed.is_empty()
            && let Some(config) = &self.config
            && let Some(vended) = describe(None, config)
        {
            return vec![vended];
        }
        listed
    }
}

/// Only the start of a name is known, since ADLS appends the storage account.
fn property<'a>(properties: &'a Properties, start: &str) -> Option<&'a Value> {
    let (_, value) = properties
        .iter()
        .find(|(name, _)| name.starts_with(start))?;
    Some(value)
}

/// From milliseconds, as a number or as text.
fn timestamp(value: &Value) -> Option<Timestamp> {
    let milliseconds = match value {
        Value::String(text) => text.parse().ok()?,
        number => number.as_i64()?,
    };
    Timestamp::from_millisecond(milliseconds).ok()
}

/// Whether an ADLS signature permits writing, adding or deleting.
fn permits_writing(signature: &Value) -> Option<bool> {
    let mut parameters = signature.as_str()?.split(['?', '&']);
    let permissions = parameters.find_map(|parameter| parameter.strip_prefix("sp="))?;
    Some(permissions.contains(['w', 'a', 'd']))
}

fn describe(prefix: Option<String>, properties: &Properties) -> Option<Vended> {
    let has = |start| property(properties, start).is_some();
    let store = STORES
        .iter()
        .find(|store| has(store.credential) || has(store.expiry))?;
    Some(Vended {
        store: store.name,
        prefix,
        expires_at: property(properties, store.expiry).and_then(timestamp),
        can_write: property(properties, "adls.sas-token.").and_then(permits_writing),
    })
}
