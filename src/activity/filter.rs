//! Which events were asked for.

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;

use super::event::Event;
use super::names::Names;
use crate::text;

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

/// Whether `wanted` is the id or part of the name. Wanting nothing matches everything.
fn is_match(wanted: Option<&str>, id: Option<&str>, name: Option<&str>) -> bool {
    let Some(wanted) = wanted else {
        return true;
    };
    let is_in = |name: &str| name.to_lowercase().contains(&wanted.to_lowercase());
    id == Some(wanted) || name.is_some_and(is_in)
}

impl Filter {
    /// The same days, and every event in them.
    pub fn period(&self) -> Self {
        Self {
            since: self.since,
            until: self.until,
            ..Self::default()
        }
    }

    pub fn covers(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| text::day(time) >= since)
            && self.until.is_none_or(|until| text::day(time) <= until)
    }

    /// Tests all but the event's name, which two rows of one action spell differently.
    pub(super) fn concerns(&self, event: &Event, names: &Names) -> bool {
        self.covers(event.time)
            && self.matches_actor(event, names)
            && self.matches_connection(event, names)
            && self.matches_destination(event, names)
    }

    pub(super) fn matches_name(&self, event: &Event) -> bool {
        is_match(self.event.as_deref(), None, Some(&event.name))
    }

    fn matches_actor(&self, event: &Event, names: &Names) -> bool {
        is_match(
            self.actor.as_deref(),
            event.actor.as_deref(),
            names.actor(event),
        )
    }

    /// A connection may be asked for as `destination/connection`.
    fn matches_connection(&self, event: &Event, names: &Names) -> bool {
        let wanted = self.connection.as_deref();
        let id = event.connection.as_deref();
        if wanted.is_some_and(|wanted| wanted.contains('/')) {
            is_match(wanted, id, Some(&names.place(event)))
        } else {
            is_match(wanted, id, names.connection(event))
        }
    }

    fn matches_destination(&self, event: &Event, names: &Names) -> bool {
        let id = names.destination_id(event);
        is_match(self.destination.as_deref(), id, names.destination(event))
    }

    /// "actor ann, since 2026-01-01", or nothing.
    pub fn describe(&self) -> String {
        let parts = [
            ("actor", self.actor.clone()),
            ("connection", self.connection.clone()),
            ("destination", self.destination.clone()),
            ("event", self.event.clone()),
            ("since", self.since.map(|day| day.to_string())),
            ("until", self.until.map(|day| day.to_string())),
        ];
        parts
            .into_iter()
            .filter_map(|(label, value)| Some(format!("{label} {}", value?)))
            .join(", ")
    }
}
