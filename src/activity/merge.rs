//! Fivetran records some actions in both `log` and `audit_trail`. Here the two rows become one
//! event.

use itertools::Itertools;
use jiff::SignedDuration;

use super::event::{Event, Origin};
use super::names::Names;

/// The two rows of one action are at most this far apart.
const LONGEST_GAP: SignedDuration = SignedDuration::from_secs(5);
/// How many events on each side of an audit row are looked at.
const MOST_NEIGHBOURS: usize = 50;

/// As much of an event's name as the two tables agree on.
#[derive(PartialEq)]
enum Verb {
    Create,
    Delete,
    Other,
}

impl Verb {
    fn of(event: &Event) -> Self {
        if event.name.starts_with("create") {
            Self::Create
        } else if event.name.starts_with("delete") {
            Self::Delete
        } else {
            Self::Other
        }
    }
}

/// Only an audit row about a connection and nothing else has a twin. A grant on one does not.
fn may_have_twin(event: &Event) -> bool {
    event.origin == Origin::AuditTrail && event.connection.is_some() && event.subjects.is_empty()
}

fn is_twin(log: &Event, audit: &Event, names: &Names) -> bool {
    log.origin == Origin::Log
        && log.connection == audit.connection
        && Verb::of(log) == Verb::of(audit)
        && names.actor(log) == names.actor(audit)
}

/// The position of the nearest log row of the same action as the audit row at `position`.
fn find_twin(events: &[Event], position: usize, names: &Names) -> Option<usize> {
    let audit = &events[position];
    if !may_have_twin(audit) {
        return None;
    }
    let is_near = |other: &usize| {
        let gap = events[*other].time.duration_since(audit.time);
        gap.abs() <= LONGEST_GAP
    };
    let earlier = (0..position)
        .rev()
        .take_while(is_near)
        .take(MOST_NEIGHBOURS);
    let later = (position + 1..events.len())
        .take_while(is_near)
        .take(MOST_NEIGHBOURS);
    earlier
        .chain(later)
        .filter(|other| is_twin(&events[*other], audit, names))
        .min_by_key(|other| other.abs_diff(position))
}

/// Folds each audit row into its log row, if it has one. `events` are in order of time.
pub fn merge_twins(mut events: Vec<Event>, names: &Names) -> Vec<Event> {
    let mut is_merged = vec![false; events.len()];
    for position in 0..events.len() {
        let Some(twin) = find_twin(&events, position, names) else {
            continue;
        };
        let audit = events[position].clone();
        let log = &mut events[twin];
        log.edits = log.edits.drain(..).chain(audit.edits).unique().collect();
        if log.note.is_none() {
            log.note = audit.note;
        }
        is_merged[position] = true;
    }
    events
        .into_iter()
        .zip(is_merged)
        .filter(|(_, is_merged)| !is_merged)
        .map(|(event, _)| event)
        .collect()
}
