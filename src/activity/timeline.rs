//! Events in order, with names for their ids, and the periods for which there is any data.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp, civil::Date};
use serde::{Deserialize, Serialize};

use super::{Event, Origin};
use crate::{account::Account, text};

/// Beyond this, the oldest are dropped and the timeline says so.
pub const MOST_EVENTS: usize = 100_000;
/// One action in both `log` and `audit_trail` is at most this far apart.
const SAME_ACTION: SignedDuration = SignedDuration::from_secs(5);

/// Names by id, for things that still exist and for those that only the Platform Connector remembers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    /// Users, keys, teams and destinations.
    pub others: BTreeMap<String, String>,
    /// Each with its destination's id, where that is known.
    pub connections: BTreeMap<String, (String, Option<String>)>,
}

impl Names {
    pub fn learn(&mut self, account: &Account) {
        self.others.extend(itertools::chain!(
            account
                .users
                .values()
                .map(|user| (user.id.to_string(), user.email.clone())),
            account
                .keys
                .values()
                .map(|key| (key.id.to_string(), format!("key {}", key.name))),
            account
                .teams
                .values()
                .map(|team| (team.id.to_string(), team.name.clone())),
            account
                .destinations
                .values()
                .map(|found| (found.id.to_string(), found.name.clone())),
        ));
        let connections = account.connections.values();
        self.connections.extend(connections.map(|found| {
            (
                found.id.to_string(),
                (found.name.clone(), Some(found.destination.to_string())),
            )
        }));
    }

    fn of<'a>(&'a self, id: &'a str) -> &'a str {
        self.others.get(id).map_or(id, String::as_str)
    }

    pub fn actor<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        event.actor.as_deref().map(|actor| {
            if actor == "_fivetran_system" {
                "Fivetran"
            } else {
                self.of(actor)
            }
        })
    }

    pub fn connection<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        let known = event
            .connection
            .as_ref()
            .and_then(|id| self.connections.get(id))
            .map(|(name, _)| name);
        known
            .or(event.connection_name.as_ref())
            .or(event.connection.as_ref())
            .map(String::as_str)
    }

    pub fn destination_id<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        event.destination.as_deref().or_else(|| {
            self.connections
                .get(event.connection.as_ref()?)?
                .1
                .as_deref()
        })
    }

    pub fn destination<'a>(&'a self, event: &'a Event) -> Option<&'a str> {
        self.destination_id(event).map(|id| self.of(id))
    }

    /// `destination/connection`, or as much of it as is known.
    pub fn place(&self, event: &Event) -> String {
        self.destination(event)
            .into_iter()
            .chain(self.connection(event))
            .join("/")
    }

    /// "user ann@example, team growth".
    pub fn subjects(&self, event: &Event) -> String {
        event
            .subjects
            .iter()
            .map(|(kind, id)| format!("{kind} {}", self.of(id).trim_start_matches("key ")))
            .join(", ")
    }

    /// Everything about an event but its time, name, actor and place.
    pub fn details(&self, event: &Event) -> String {
        let parts = [self.subjects(event)]
            .into_iter()
            .chain(event.edits.iter().map(ToString::to_string))
            .chain(event.note.clone());
        parts.filter(|part| !part.is_empty()).join("; ")
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub since: Option<Date>,
    /// The last day that is included.
    pub until: Option<Date>,
    /// Each of these is an id, or part of a name in any letter case.
    pub actor: Option<String>,
    pub connection: Option<String>,
    pub destination: Option<String>,
    pub event: Option<String>,
}

impl Filter {
    pub fn covers(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| text::day(time) >= since)
            && self.until.is_none_or(|until| text::day(time) <= until)
    }

    fn finds(wanted: &Option<String>, id: Option<&str>, name: Option<&str>) -> bool {
        wanted.as_deref().is_none_or(|wanted| {
            id == Some(wanted)
                || name.is_some_and(|name| name.to_lowercase().contains(&wanted.to_lowercase()))
        })
    }

    /// All but the event's name, which two rows of one action spell differently.
    fn concerns(&self, event: &Event, names: &Names) -> bool {
        let slashed = self
            .connection
            .as_ref()
            .is_some_and(|wanted| wanted.contains('/'))
            .then(|| names.place(event));
        self.covers(event.time)
            && Self::finds(&self.actor, event.actor.as_deref(), names.actor(event))
            && Self::finds(
                &self.connection,
                event.connection.as_deref(),
                slashed.as_deref().or(names.connection(event)),
            )
            && Self::finds(
                &self.destination,
                names.destination_id(event),
                names.destination(event),
            )
    }

    /// "actor ann, since 2026-01-01", or nothing.
    pub fn describe(&self) -> String {
        let texts = [
            ("actor", &self.actor),
            ("connection", &self.connection),
            ("destination", &self.destination),
            ("event", &self.event),
        ];
        let texts = texts
            .into_iter()
            .filter_map(|(label, text)| Some(format!("{label} {}", text.as_ref()?)));
        let days = [("since", self.since), ("until", self.until)]
            .into_iter()
            .filter_map(|(label, day)| Some(format!("{label} {}", day?)));
        texts.chain(days).join(", ")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// Where it came from, in words. Empty when there is no source but the journal.
    pub origin: String,
    pub read_at: Timestamp,
    pub names: Names,
    pub warnings: Vec<String>,
    events: BTreeSet<Event>,
    /// The first and last row of each kind, noise included: noise is what shows that the log was running.
    spans: BTreeMap<Origin, (Timestamp, Timestamp)>,
    overflowed: bool,
}

impl Timeline {
    pub fn new(origin: String, read_at: Timestamp) -> Self {
        Self {
            origin,
            read_at,
            ..Self::default()
        }
    }

    pub fn saw(&mut self, origin: Origin, time: Timestamp) {
        let span = self.spans.entry(origin).or_insert((time, time));
        *span = (span.0.min(time), span.1.max(time));
    }

    /// Keeps an event if `filter` could show it, so that memory goes only to what was asked for.
    pub fn add(&mut self, event: Event, filter: &Filter) {
        self.saw(event.origin, event.time);
        if filter.concerns(&event, &self.names) {
            self.events.insert(event);
        }
        if self.events.len() > MOST_EVENTS {
            self.events.pop_first();
            self.overflowed = true;
        }
    }

    /// The matching events, newest first. An action that is in both of Fivetran's tables is there once.
    pub fn events(&self, filter: &Filter) -> Vec<Event> {
        let mut events = self
            .events
            .iter()
            .filter(|event| filter.concerns(event, &self.names))
            .cloned()
            .collect_vec();
        let mut merged = vec![false; events.len()];
        for at in 0..events.len() {
            let audit = &events[at];
            if audit.origin != Origin::AuditTrail
                || audit.connection.is_none()
                || !audit.subjects.is_empty()
            {
                continue;
            }
            let near =
                |other: &usize| events[*other].time.duration_since(audit.time).abs() <= SAME_ACTION;
            let verb = |event: &Event| {
                ["create", "delete"]
                    .iter()
                    .position(|verb| event.name.starts_with(verb))
            };
            let is_twin = |other: &usize| {
                let log = &events[*other];
                log.origin == Origin::Log
                    && log.connection == audit.connection
                    && verb(log) == verb(audit)
                    && self.names.actor(log) == self.names.actor(audit)
            };
            let around = (0..at)
                .rev()
                .take_while(near)
                .take(50)
                .chain((at + 1..events.len()).take_while(near).take(50));
            if let Some(twin) = around
                .filter(is_twin)
                .min_by_key(|other| other.abs_diff(at))
            {
                let Event { edits, note, .. } = audit.clone();
                let log = &mut events[twin];
                log.edits = log.edits.drain(..).chain(edits).unique().collect();
                log.note = log.note.take().or(note);
                merged[at] = true;
            }
        }
        let kept = events.into_iter().zip(merged).filter(|(event, merged)| {
            !merged && Filter::finds(&filter.event, None, Some(&event.name))
        });
        kept.map(|(event, _)| event).rev().collect()
    }

    /// For which periods there is data, so that no changes is never taken for no data.
    pub fn coverage(&self) -> Vec<String> {
        let minute = |time: &Timestamp| time.strftime("%Y-%m-%d %H:%M");
        let spans = self.spans.iter().map(|(origin, (first, last))| {
            format!("{origin} covers {} to {} UTC", minute(first), minute(last))
        });
        spans.collect()
    }

    /// What a reader should know about the answer to `filter`.
    pub fn caveats(&self, filter: &Filter) -> Vec<String> {
        let logs = self
            .spans
            .iter()
            .filter(|(origin, _)| **origin != Origin::Journal);
        let none = logs.clone().next().is_none().then(|| match self.origin.is_empty() {
            true => "there is no source for Fivetran's log, so only fivekeep's own changes are known".into(),
            false => format!("{} has no log rows for this period: that is no data, not no changes", self.origin),
        });
        let gaps = logs.filter_map(|(origin, (first, last))| {
            let (first, last) = (text::day(*first), text::day(*last));
            let outside = [filter.since, filter.until]
                .into_iter()
                .flatten()
                .any(|day| day < first || day > last);
            outside.then(|| {
                format!("{origin} runs from {first} to {last}; outside that, it tells nothing")
            })
        });
        let overflow = self.overflowed.then(|| {
            format!(
                "only the newest {} are shown; narrow the period for the rest",
                text::count(MOST_EVENTS, "event")
            )
        });
        self.warnings
            .iter()
            .cloned()
            .chain(none)
            .chain(gaps)
            .chain(overflow)
            .collect()
    }
}
