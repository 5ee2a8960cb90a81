//! What people did to connections, as far as it may account for a change in cost.

use jiff::ToSpan;
use jiff::civil::Date;

use super::{Cause, CauseKind, Cents, Stream};
use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub struct ConnectionChange {
    pub connection: String,
    /// An id, if the log tells.
    pub destination: Option<String>,
    pub day: Date,
    /// Fivetran's name for the event.
    pub event: String,
    pub actor: String,
    /// Who did what to it.
    pub sentence: String,
    /// The fields that it changed, each with its new value.
    pub edits: Vec<(String, String)>,
}

impl ConnectionChange {
    fn is_about(&self, stream: &Stream) -> bool {
        self.connection == stream.connection
            && self
                .destination
                .as_ref()
                .is_none_or(|id| id == stream.destination.as_str())
    }

    /// A pause cannot raise a cost, nor a re-sync lower it.
    fn could_lead_to(&self, change: Cents) -> bool {
        let is_one_of = |starts: &[&str]| starts.iter().any(|start| self.event.starts_with(start));
        if change > Cents(0) {
            !is_one_of(&["pause_", "delete_"])
        } else {
            !is_one_of(&["create_", "resume_", "resync_", "force_update_"])
        }
    }

    /// The field in whose value a table is named.
    fn field_naming(&self, table: &str) -> Option<&str> {
        let names_it = |value: &str| {
            let mut words = value.split(|c: char| !c.is_alphanumeric() && c != '_');
            words.any(|word| word.eq_ignore_ascii_case(table))
        };
        self.edits
            .iter()
            .find(|(_, value)| names_it(value))
            .map(|(field, _)| field.as_str())
    }
}

/// The change that came just before a cause began, in words. One that names its table comes first.
pub(super) fn likely_cause(changes: &[ConnectionChange], cause: &Cause) -> Option<String> {
    let began = cause.began?;
    let stream = cause.stream()?;
    // A new connection's first fourteen days are free.
    let days = match cause.kind {
        CauseKind::NewConnection | CauseKind::FreeBecamePaid => 16,
        _ => 7,
    };
    let just_before = began.saturating_sub(days.days())..=began;
    let field_of =
        |change: &ConnectionChange| Some(change.field_naming(&cause.table()?.name)?.to_uppercase());
    let candidates = changes.iter().filter(|change| {
        just_before.contains(&change.day)
            && change.is_about(&stream)
            && change.could_lead_to(cause.change)
    });
    let change = candidates.max_by_key(|change| field_of(change).is_some())?;
    let what = match field_of(change) {
        Some(field) if field.starts_with("ENABLED.") => format!("{} switched it on", change.actor),
        Some(field) if field.starts_with("DISABLED.") => {
            format!("{} switched it off", change.actor)
        }
        _ => change.sentence.clone(),
    };
    Some(format!("{what}, {}", text::day_and_month(change.day)))
}
