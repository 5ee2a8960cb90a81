//! Who changed something in each destination, and on which days the log was running there.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::event::{Event, Origin};
use super::names::Names;
use crate::text;

/// Fivetran's own name for itself as an actor.
const SYSTEM_ACTOR: &str = "_fivetran_system";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub last: Date,
    pub count: u64,
}

impl Changes {
    pub fn and(self, other: Self) -> Self {
        Self {
            last: self.last.max(other.last),
            count: self.count + other.count,
        }
    }
}

/// Everything is by destination id. Changes that belong to no known destination are under "".
type ByActor = BTreeMap<String, BTreeMap<String, Changes>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uses {
    /// The first day that was asked for.
    pub since: Date,
    /// The days with any row at all, syncs included.
    pub days: BTreeMap<String, BTreeSet<Date>>,
    /// Actors are ids or addresses, in lower case.
    pub in_log: ByActor,
    pub in_audit_trail: ByActor,
    /// The day of its oldest row.
    pub audit_trail_begins: Option<Date>,
}

/// Some rows of one day that are alike.
pub struct Tally<'a> {
    pub origin: Origin,
    pub day: Date,
    pub destination: Option<&'a str>,
    /// `None` for sync noise, and empty for a change that names nobody.
    pub actor: Option<&'a str>,
    pub count: u64,
}

impl Uses {
    pub fn since(since: Date) -> Self {
        Self {
            since,
            days: BTreeMap::new(),
            in_log: ByActor::new(),
            in_audit_trail: ByActor::new(),
            audit_trail_begins: None,
        }
    }

    pub fn add(&mut self, tally: &Tally) {
        let day = tally.day;
        let is_audit = tally.origin == Origin::AuditTrail;
        if is_audit {
            self.audit_trail_begins =
                Some(self.audit_trail_begins.map_or(day, |other| other.min(day)));
        }
        if day < self.since {
            return;
        }
        if let Some(destination) = tally.destination.filter(|_| !is_audit) {
            self.days
                .entry(destination.to_owned())
                .or_default()
                .insert(day);
        }
        let Some(actor) = tally
            .actor
            .filter(|actor| ![SYSTEM_ACTOR, "Fivetran"].contains(actor))
        else {
            return;
        };
        let table = if is_audit {
            &mut self.in_audit_trail
        } else {
            &mut self.in_log
        };
        let changes = Changes {
            last: day,
            count: tally.count,
        };
        let theirs = table.entry(actor.to_lowercase()).or_default();
        theirs
            .entry(tally.destination.unwrap_or_default().to_owned())
            .and_modify(|so_far| *so_far = so_far.and(changes))
            .or_insert(changes);
    }

    /// `actor` is as in [`Tally`].
    pub(super) fn add_event(&mut self, event: &Event, actor: Option<&str>, names: &Names) {
        self.add(&Tally {
            origin: event.origin,
            day: text::day(event.time),
            destination: names.destination_id(event),
            actor,
            count: 1,
        });
    }
}
