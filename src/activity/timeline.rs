//! Events in order, and the periods for which there is any data.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::event::{Event, Origin};
use super::filter::Filter;
use super::merge::merge_twins;
use super::names::Names;
use crate::text;

/// Beyond this, the oldest are dropped and the timeline says so.
pub const MOST_EVENTS: usize = 100_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// Where it came from, in words. Empty when there is no source but the journal.
    pub origin: String,
    pub read_at: Timestamp,
    pub names: Names,
    pub warnings: Vec<String>,
    events: BTreeSet<Event>,
    /// Those of another name than was asked for, which may be the twin of one that matches.
    #[serde(skip)]
    possible_twins: BTreeSet<Event>,
    /// The first and last row of each kind, noise included: noise is what shows that the log was
    /// running.
    spans: BTreeMap<Origin, (Timestamp, Timestamp)>,
    /// Events were dropped to stay within [`MOST_EVENTS`].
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

    /// Notes that `origin` has a row at this time, whether or not it is an event.
    pub fn saw(&mut self, origin: Origin, time: Timestamp) {
        let (first, last) = self.spans.entry(origin).or_insert((time, time));
        *first = time.min(*first);
        *last = time.max(*last);
    }

    /// Keeps an event if `filter` could show it, so that memory goes only to what was asked for.
    pub fn add(&mut self, event: Event, filter: &Filter) {
        self.saw(event.origin, event.time);
        if !filter.concerns(&event, &self.names) {
            return;
        }
        if filter.matches_name(&event) {
            self.events.insert(event);
        } else if event.connection.is_some() {
            self.possible_twins.insert(event);
        }
        if self.possible_twins.len() > MOST_EVENTS {
            self.possible_twins.pop_first();
        }
        if self.events.len() > MOST_EVENTS {
            self.events.pop_first();
            self.overflowed = true;
        }
    }

    /// Whether older events were left out.
    pub fn is_cut(&self) -> bool {
        self.overflowed
    }

    pub fn note_cut(&mut self) {
        self.overflowed = true;
    }

    /// The matching events, newest first. An action that is in both of Fivetran's tables is there
    /// once.
    pub fn events(&self, filter: &Filter) -> Vec<Event> {
        let candidates = self
            .events
            .union(&self.possible_twins)
            .filter(|event| filter.concerns(event, &self.names))
            .cloned()
            .collect();
        let mut events = merge_twins(candidates, &self.names);
        events.retain(|event| filter.matches_name(event));
        events.reverse();
        events
    }

    /// For which periods there is data, so that no changes is never taken for no data.
    pub fn coverage(&self) -> Vec<String> {
        let minute = |time: &Timestamp| time.strftime("%Y-%m-%d %H:%M");
        self.spans
            .iter()
            .map(|(origin, (first, last))| {
                format!("{origin} covers {} to {} UTC", minute(first), minute(last))
            })
            .collect()
    }

    /// What a reader should know about the answer to `filter`.
    pub fn caveats(&self, filter: &Filter) -> Vec<String> {
        let mut caveats = self.warnings.clone();
        let logs = self
            .spans
            .iter()
            .filter(|(origin, _)| **origin != Origin::Journal)
            .collect_vec();
        if logs.is_empty() {
            caveats.push(self.why_no_log());
        }
        for (origin, (start, end)) in logs {
            let first = text::day(*start);
            let last = text::day(*end);
            let is_outside = |day| day < first || day > last;
            if filter.since.is_some_and(is_outside) || filter.until.is_some_and(is_outside) {
                caveats.push(format!(
                    "{origin} runs from {first} to {last}; outside that, it tells nothing"
                ));
            }
        }
        if self.overflowed {
            caveats.push(format!(
                "only the newest {} are shown; narrow the period for the rest",
                text::count(MOST_EVENTS, "event")
            ));
        }
        caveats
    }

    fn why_no_log(&self) -> String {
        if self.origin.is_empty() {
            "there is no source for Fivetran's log, so only fivekeep's own changes are known".into()
        } else {
            let source = &self.origin;
            format!("{source} has no log rows for this period: that is no data, not no changes")
        }
    }
}
