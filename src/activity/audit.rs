//! How a row of `audit_trail` becomes an event.

use jiff::Timestamp;
use serde_json::Value;

use super::event::{Event, Origin};
use super::payload::{edits_between, parse_object, unparsed_note};

#[derive(Clone, Copy, Debug)]
pub struct Resource<'a> {
    pub kind: &'a str,
    pub id: &'a str,
}

/// A cell that is null is empty.
#[derive(Clone, Copy, Debug)]
pub struct AuditRow<'a> {
    pub time: Timestamp,
    pub user: &'a str,
    pub action: &'a str,
    /// How the change was made, such as `API`, or `SYSTEM` for Fivetran's own.
    pub method: &'a str,
    /// What was changed may be this resource or the secondary one.
    pub primary: Resource<'a>,
    pub secondary: Resource<'a>,
    /// JSON, as are the new values.
    pub old_values: &'a str,
    pub new_values: &'a str,
}

/// An object of values. One that cannot be parsed counts as none, and leaves a note.
fn parse_values(json: &str, notes: &mut Vec<String>) -> Value {
    if let Some(fields) = parse_object(json) {
        return Value::Object(fields);
    }
    if let Some(note) = unparsed_note(json) {
        notes.push(note);
    }
    Value::Null
}

impl AuditRow<'_> {
    fn actor(&self) -> Option<String> {
        if !self.user.is_empty() {
            return Some(self.user.to_owned());
        }
        let is_system = self.method.eq_ignore_ascii_case("SYSTEM");
        is_system.then(|| "Fivetran".into())
    }

    pub fn to_event(self) -> Event {
        let name = format!("{}_{}", self.action, self.primary.kind).to_lowercase();
        let mut event = Event::new(self.time, &name, Origin::AuditTrail);
        event.actor = self.actor();
        for Resource { kind, id } in [self.primary, self.secondary] {
            if id.is_empty() {
                continue;
            }
            match kind.to_lowercase().as_str() {
                "connector" | "connection" => event.connection = Some(id.to_owned()),
                "destination" => event.destination = Some(id.to_owned()),
                other => event.subjects.push((other.to_owned(), id.to_owned())),
            }
        }

        let mut notes = Vec::new();
        if !self.method.is_empty() {
            notes.push(format!("by {}", self.method));
        }
        let old = parse_values(self.old_values, &mut notes);
        let new = parse_values(self.new_values, &mut notes);
        event.edits = edits_between(&old, &new);
        if !notes.is_empty() {
            event.note = Some(notes.join("; "));
        }
        event
    }
}
