//! The JSON that comes with an event, as old and new values that are short and hold no secret.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The longest value or payload that is kept, in characters.
const LONGEST_VALUE: usize = 300;
const MOST_EDITS: usize = 40;

/// These mark a secret anywhere in a field's name.
const SECRET_PARTS: &[&str] = &[
    "password",
    "passphrase",
    "secret",
    "token",
    "credential",
    "privatekey",
    "apikey",
    "accesskey",
    "connectionstring",
    "authorization",
    "header",
];
/// These do so only at its end: `account_key`, but not `keyspace`.
const SECRET_ENDINGS: &[&str] = &["key", "pwd", "auth"];
/// These do so only on their own: `pat`, but not `path`.
const SECRET_WORDS: &[&str] = &["pat", "pass"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edit {
    /// With a dot between the levels of a nested value.
    pub field: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = &self.field;
        let new = self.new.as_deref();
        match &self.old {
            Some(old) => write!(f, "{field}: {old} → {}", new.unwrap_or("(none)")),
            None => write!(f, "{field}: {}", new.unwrap_or_default()),
        }
    }
}

pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Fivetran masks secrets as a rule. Should one slip through, it must not reach the cache or a
/// report.
fn is_secret(field: &str) -> bool {
    let is_punctuation = |c: char| !c.is_alphanumeric();
    let name = field.to_lowercase().replace(['_', '-'], "");
    let trimmed = name.trim_end_matches(is_punctuation);
    SECRET_PARTS.iter().any(|part| name.contains(part))
        || SECRET_ENDINGS.iter().any(|end| trimmed.ends_with(end))
        || name
            .split(is_punctuation)
            .any(|word| SECRET_WORDS.contains(&word))
}

/// The value, unless it is a secret or an address whose login or query could hold one.
fn masked(field: &str, value: &str) -> String {
    let is_risky_url = value.contains("://") && value.contains(['@', '?']);
    if is_secret(field) || is_risky_url {
        "[hidden]".into()
    } else {
        value.to_owned()
    }
}

/// The innermost values of some JSON, each under its dotted name.
struct Leaves(Vec<(String, String)>);

impl Leaves {
    fn of(value: &Value) -> Self {
        let mut leaves = Self(Vec::new());
        leaves.add(String::new(), value);
        leaves
    }

    fn add(&mut self, name: String, value: &Value) {
        let prefix = if name.is_empty() {
            String::new()
        } else {
            format!("{name}.")
        };
        match value {
            Value::Null => {}
            Value::Object(fields) => {
                for (field, inner) in fields {
                    self.add(format!("{prefix}{field}"), inner);
                }
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                for (index, item) in items.iter().enumerate() {
                    self.add(format!("{prefix}{index}"), item);
                }
            }
            Value::String(text) => self.0.push((name, shortened(text))),
            other => self.0.push((name, shortened(&other.to_string()))),
        }
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(name, _)| name)
    }

    fn get(&self, wanted: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(name, _)| name == wanted)?;
        Some(value)
    }
}

/// The fields in which two values differ.
pub fn edits_between(old: &Value, new: &Value) -> Vec<Edit> {
    let before = Leaves::of(old);
    let after = Leaves::of(new);
    let changed = after
        .names()
        .chain(before.names())
        .unique()
        .filter(|field| before.get(field) != after.get(field));
    let mut edits = Vec::new();
    for field in changed.take(MOST_EDITS) {
        edits.push(Edit {
            field: field.clone(),
            old: before.get(field).map(|value| masked(field, value)),
            new: after.get(field).map(|value| masked(field, value)),
        });
    }
    edits
}

/// A JSON object, even one that was encoded twice.
pub fn parse_object(payload: &str) -> Option<Map<String, Value>> {
    let value = match serde_json::from_str(payload).ok()? {
        Value::String(inner) => serde_json::from_str(&inner).ok()?,
        other => other,
    };
    match value {
        Value::Object(fields) => Some(fields),
        _ => None,
    }
}

/// A note with a payload that could not be parsed, up to the first sign of a secret or an address.
pub fn unparsed_note(payload: &str) -> Option<String> {
    if matches!(payload.trim(), "" | "null") {
        return None;
    }
    let ends_word = |c: char| !(c.is_alphanumeric() || matches!(c, '_' | '-'));
    let before_secret: String = payload
        .split_inclusive(ends_word)
        .take_while(|word| !is_secret(word))
        .collect();
    let safe = before_secret.split("://").next().unwrap_or_default();
    let ellipsis = if safe.len() < payload.len() {
        "…"
    } else {
        ""
    };
    Some(format!("unparsed: {}{ellipsis}", shortened(safe.trim())))
}
