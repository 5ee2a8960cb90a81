//! One event, and how it is read from a log row or an audit row.

use std::fmt;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Log events that are changes even when they name no actor.
pub const AUDITED: &[&str] = &[
    "create_connector",
    "edit_connector",
    "pause_connector",
    "resume_connector",
    "delete_connector",
    "force_update_connector",
    "resync_connector",
    "resync_table",
    "change_schema_config",
    "change_schema_config_via_api",
    "create_connection",
    "edit_connection",
    "delete_connection",
    "create_user",
    "edit_user",
    "delete_user",
    "create_team",
    "edit_team",
    "delete_team",
    "create_destination",
    "edit_destination",
    "edit_account",
    "generate_api_secret",
];

/// The longest value or payload that is kept.
const LONGEST: usize = 300;
const MOST_EDITS: usize = 40;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    Log,
    AuditTrail,
    LogService,
    Journal,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub field: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.old, &self.new) {
            (None, new) => write!(f, "{}: {}", self.field, new.as_deref().unwrap_or_default()),
            (Some(old), new) => write!(
                f,
                "{}: {old} → {}",
                self.field,
                new.as_deref().unwrap_or("(none)")
            ),
        }
    }
}

/// Ordered by time. Two rows are the same event only if all of this is the same.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Event {
    pub time: Timestamp,
    /// Fivetran's name for it.
    pub name: String,
    /// An address or an id, as the source has it.
    pub actor: Option<String>,
    pub connection: Option<String>,
    /// The connection's name, where the source gives it.
    pub connection_name: Option<String>,
    pub destination: Option<String>,
    /// What else it is about: a kind and an id.
    pub subjects: Vec<(String, String)>,
    pub edits: Vec<Edit>,
    pub note: Option<String>,
    pub origin: Origin,
}

fn shortened(text: &str) -> String {
    text.char_indices()
        .nth(LONGEST)
        .map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Fivetran masks secrets as a rule. Should one slip through, it must not reach the cache or a report.
fn is_secret(name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', '-'], "");
    [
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
    ]
    .iter()
    .any(|word| name.contains(word))
        || ["key", "pwd", "auth"].iter().any(|word| {
            name.trim_end_matches(|c: char| !c.is_alphanumeric())
                .ends_with(word)
        })
        || name
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| matches!(word, "pat" | "pass"))
}

/// The leaves of a value under dotted names.
fn leaves(name: String, value: &Value, out: &mut Vec<(String, String)>) {
    let inner = |field: &dyn fmt::Display| {
        if name.is_empty() {
            field.to_string()
        } else {
            format!("{name}.{field}")
        }
    };
    match value {
        Value::Null => {}
        Value::Object(fields) => fields
            .iter()
            .for_each(|(field, value)| leaves(inner(field), value, out)),
        Value::Array(items) if items.iter().any(Value::is_object) => items
            .iter()
            .enumerate()
            .for_each(|(at, value)| leaves(inner(&at), value, out)),
        Value::String(text) => out.push((name, shortened(text))),
        other => out.push((name, shortened(&other.to_string()))),
    }
}

fn edits(old: &Value, new: &Value) -> Vec<Edit> {
    let (mut had, mut has) = (Vec::new(), Vec::new());
    leaves(String::new(), old, &mut had);
    leaves(String::new(), new, &mut has);
    let find = |side: &[(String, String)], field: &String| {
        side.iter()
            .find(|(name, _)| name == field)
            .map(|(_, value)| value.clone())
    };
    let fields = has.iter().chain(&had).map(|(field, _)| field).unique();
    let edits = fields.map(|field| Edit {
        field: field.clone(),
        old: find(&had, field),
        new: find(&has, field),
    });
    let masked = |edit: Edit| {
        let mask = |value: Option<String>| {
            value.map(|value| {
                if is_secret(&edit.field) || (value.contains("://") && value.contains(['@', '?'])) {
                    "[hidden]".into()
                } else {
                    value
                }
            })
        };
        Edit {
            old: mask(edit.old),
            new: mask(edit.new),
            field: edit.field,
        }
    };
    edits
        .filter(|edit| edit.old != edit.new)
        .take(MOST_EDITS)
        .map(masked)
        .collect()
}

/// A JSON object, even one that was encoded twice.
fn object(payload: &str) -> Option<Value> {
    match serde_json::from_str(payload).ok()? {
        Value::String(inner) => serde_json::from_str(&inner).ok().filter(Value::is_object),
        other => Some(other).filter(Value::is_object),
    }
}

/// A payload that could not be parsed, as far as it is safe to keep.
fn unparsed(payload: &str) -> Option<String> {
    let words =
        || payload.split_inclusive(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '-')));
    let safe: String = words().take_while(|word| !is_secret(word)).collect();
    let safe = safe.split("://").next().unwrap_or_default();
    let cut = if safe.len() < payload.len() {
        "…"
    } else {
        ""
    };
    (!matches!(payload.trim(), "" | "null"))
        .then(|| format!("unparsed: {}{cut}", shortened(safe.trim())))
}

impl Event {
    pub fn new(time: Timestamp, name: &str, origin: Origin) -> Self {
        let (actor, connection, connection_name, destination, subjects, edits, note) =
            Default::default();
        Self {
            time,
            name: name.to_owned(),
            actor,
            connection,
            connection_name,
            destination,
            subjects,
            edits,
            note,
            origin,
        }
    }

    /// A quick test that passes every log row that [`Self::with_payload`] would keep.
    pub fn may_matter(name: &str, payload: &str) -> bool {
        payload.contains("actor") || AUDITED.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// Completes a log event from its payload. `None` for sync noise.
    pub fn with_payload(mut self, payload: &str) -> Option<Self> {
        match object(payload) {
            Some(mut data) => {
                let mut take = |field| {
                    data.as_object_mut()
                        .and_then(|fields| fields.shift_remove(field))
                        .unwrap_or_default()
                };
                self.actor = take("actor")
                    .as_str()
                    .filter(|actor| !actor.is_empty())
                    .map(shortened);
                let (old, new) = (take("oldProperties"), take("properties"));
                self.edits = [edits(&old, &new), edits(&Value::Null, &data)].concat();
            }
            // A payload that was cut off may still say who acted.
            None => {
                let after = payload
                    .split_once("\"actor\"")
                    .and_then(|(_, rest)| rest.trim_start().strip_prefix(':'));
                let quoted =
                    after.and_then(|rest| rest.trim_start().strip_prefix('"')?.split_once('"'));
                (self.actor, self.note) =
                    (quoted.map(|(actor, _)| shortened(actor)), unparsed(payload));
            }
        }
        let cut_in_actor = self.note.is_some() && payload.contains("\"actor\"");
        (self.actor.is_some() || cut_in_actor || Self::may_matter(&self.name, "")).then_some(self)
    }

    /// A row of `audit_trail`. Its subject may be either of its resources, each a type and an id.
    pub fn audited(
        time: Timestamp,
        [user, action, method]: [&str; 3],
        resources: [(&str, &str); 2],
        old: &str,
        new: &str,
    ) -> Self {
        let present = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let mut event = Self::new(
            time,
            &format!("{action}_{}", resources[0].0).to_lowercase(),
            Origin::AuditTrail,
        );
        event.actor = present(user).or(method
            .eq_ignore_ascii_case("SYSTEM")
            .then(|| "Fivetran".into()));
        for (kind, id) in resources.into_iter().filter(|(_, id)| !id.is_empty()) {
            match kind.to_lowercase().as_str() {
                "connector" | "connection" => event.connection = present(id),
                "destination" => event.destination = present(id),
                kind => event.subjects.push((kind.to_owned(), id.to_owned())),
            }
        }
        let parsed = [old, new].map(object);
        let broken = [old, new]
            .into_iter()
            .zip(&parsed)
            .filter(|(_, parsed)| parsed.is_none())
            .filter_map(|(text, _)| unparsed(text));
        event.note = present(
            &present(method)
                .map(|method| format!("by {method}"))
                .into_iter()
                .chain(broken)
                .join("; "),
        );
        let [old, new] = parsed.map(Option::unwrap_or_default);
        Self {
            edits: edits(&old, &new),
            ..event
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn logged(name: &str, payload: &str) -> Option<Event> {
        Event::new(Timestamp::UNIX_EPOCH, name, Origin::Log).with_payload(payload)
    }

    #[test]
    fn noise_goes_and_anything_with_an_actor_stays() {
        assert_eq!(
            logged("sync_end", r#"{"status":"SUCCESSFUL","extractor":"x"}"#),
            None
        );
        assert_eq!(
            logged("something_new", r#"{"actor":"u1"}"#)
                .unwrap()
                .actor
                .unwrap(),
            "u1"
        );
        assert_eq!(logged("pause_connector", "").unwrap().actor, None);
    }

    #[test]
    fn a_broken_payload_keeps_its_row_and_no_secret() {
        let cut = logged(
            "edit_connector",
            r#"{"actor": "a@t.example","properties":{"password":"hunter2"#,
        )
        .unwrap();
        assert_eq!(cut.actor.unwrap(), "a@t.example");
        assert!(!cut.note.unwrap().contains("hunter2"));
        assert_eq!(
            logged("pause_connector", "plain text")
                .unwrap()
                .note
                .unwrap(),
            "unparsed: plain text"
        );
    }

    #[test]
    fn old_and_new_values_are_paired_and_secrets_hidden() {
        let payload = r#"{"actor":"u","oldProperties":{"a":1,"same":2,"api_key":"x"},"properties":{"a":5,"same":2,"api_key":"y"}}"#;
        let shown = logged("edit_connector", payload)
            .unwrap()
            .edits
            .iter()
            .join("; ");
        assert_eq!(shown, "a: 1 → 5; api_key: [hidden] → [hidden]");
    }
}
