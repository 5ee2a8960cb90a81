//! One event, and how it is read from a row of the log.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::Display;

use super::payload::{Edit, edits_between, parse_object, shortened, unparsed_note};

/// Log events that are changes even when they name no actor.
pub const CHANGE_EVENTS: &[&str] = &[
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

/// The name of the actor's field, as it stands in a payload.
const ACTOR_KEY: &str = "\"actor\"";

/// Where an event was recorded.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    Log,
    AuditTrail,
    LogService,
    Journal,
}

/// Ordered by time. Two rows are the same event only if all of this is the same.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Event {
    pub time: Timestamp,
    /// Fivetran's name for it.
    pub name: String,
    /// An address or an id, as the source has it.
    pub actor: Option<String>,
    /// An id, as is the destination.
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

fn is_change(name: &str) -> bool {
    CHANGE_EVENTS
        .iter()
        .any(|change| change.eq_ignore_ascii_case(name))
}

/// A payload that was cut off may still say who acted.
fn actor_in_broken(payload: &str) -> Option<&str> {
    let (_, after_key) = payload.split_once(ACTOR_KEY)?;
    let value = after_key.trim_start().strip_prefix(':')?.trim_start();
    let (actor, _) = value.strip_prefix('"')?.split_once('"')?;
    Some(actor)
}

impl Event {
    pub fn new(time: Timestamp, name: &str, origin: Origin) -> Self {
        Self {
            time,
            name: name.to_owned(),
            actor: None,
            connection: None,
            connection_name: None,
            destination: None,
            subjects: Vec::new(),
            edits: Vec::new(),
            note: None,
            origin,
        }
    }

    /// A quick test that passes every log row that [`Self::with_payload`] would keep.
    pub fn may_matter(name: &str, payload: &str) -> bool {
        payload.contains("actor") || is_change(name)
    }

    /// Completes a log event from its payload. `None` for sync noise.
    pub fn with_payload(mut self, payload: &str) -> Option<Self> {
        if let Some(fields) = parse_object(payload) {
            self.read_fields(fields);
        } else {
            self.actor = actor_in_broken(payload).map(shortened);
            self.note = unparsed_note(payload);
        }
        let is_cut_in_actor = self.note.is_some() && payload.contains(ACTOR_KEY);
        let matters = self.actor.is_some() || is_cut_in_actor || is_change(&self.name);
        matters.then_some(self)
    }

    fn read_fields(&mut self, mut fields: Map<String, Value>) {
        let actor = fields.shift_remove("actor").unwrap_or_default();
        let old = fields.shift_remove("oldProperties").unwrap_or_default();
        let new = fields.shift_remove("properties").unwrap_or_default();
        self.actor = actor
            .as_str()
            .filter(|actor| !actor.is_empty())
            .map(shortened);
        self.edits = edits_between(&old, &new);
        // Any other field is shown as a value that had none before.
        self.edits
            .extend(edits_between(&Value::Null, &Value::Object(fields)));
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn logged(name: &str, payload: &str) -> Option<Event> {
        Event::new(Timestamp::UNIX_EPOCH, name, Origin::Log).with_payload(payload)
    }

    #[test]
    fn noise_goes_and_anything_with_an_actor_stays() {
        let noise = logged("sync_end", r#"{"status":"SUCCESSFUL","extractor":"x"}"#);
        assert_eq!(noise, None);

        let unknown = logged("something_new", r#"{"actor":"u1"}"#).unwrap();
        assert_eq!(unknown.actor.unwrap(), "u1");

        let anonymous = logged("pause_connector", "").unwrap();
        assert_eq!(anonymous.actor, None);
    }

    #[test]
    fn a_broken_payload_keeps_its_row_and_no_secret() {
        let payload = r#"{"actor": "a@t.example","properties":{"password":"hunter2"#;
        let cut = logged("edit_connector", payload).unwrap();
        assert_eq!(cut.actor.unwrap(), "a@t.example");
        assert!(!cut.note.unwrap().contains("hunter2"));

        let prose = logged("pause_connector", "plain text").unwrap();
        assert_eq!(prose.note.unwrap(), "unparsed: plain text");
    }

    #[test]
    fn old_and_new_values_are_paired_and_secrets_hidden() {
        let payload = r#"{
            "actor": "u",
            "oldProperties": {"a": 1, "same": 2, "api_key": "x"},
            "properties": {"a": 5, "same": 2, "api_key": "y"}
        }"#;
        let event = logged("edit_connector", payload).unwrap();
        let shown = event.edits.iter().join("; ");
        assert_eq!(shown, "a: 1 → 5; api_key: [hidden] → [hidden]");
    }
}
