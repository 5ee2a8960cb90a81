//! One person on several rows of a file: a history of their statuses, or several tabs.

use std::collections::HashMap;

use itertools::Itertools;
use jiff::civil::Date;

use crate::roster::{RosterRow, Status};

/// Keeps each person's latest rows. One that is dated ahead does not count yet, unless all are.
pub fn keep_latest(entries: &mut Vec<RosterRow>, today: Date) {
    let rank = |entry: &RosterRow| entry.status_since.map(|day| (day <= today, day));
    let mut latest = HashMap::new();
    for (address, theirs) in entries
        .iter()
        .into_group_map_by(|entry| entry.addresses.first().cloned())
    {
        let ranks: Option<Vec<_>> = theirs.into_iter().map(rank).collect();
        latest.insert(address, ranks.and_then(|ranks| ranks.into_iter().max()));
    }
    entries.retain(|entry| {
        let theirs = latest[&entry.addresses.first().cloned()];
        theirs.is_none() || theirs == rank(entry)
    });
}

/// Someone whom one tab has here and another has gone may be a rehire, or may not be struck off.
pub fn doubt_where_tabs_differ(tabs: &mut [(String, Vec<RosterRow>)], today: Date) {
    let mut gone = HashMap::new();
    for (name, entries) in tabs.iter() {
        for entry in entries
            .iter()
            .filter(|entry| entry.departure(today).is_some())
        {
            gone.extend(
                entry
                    .addresses
                    .iter()
                    .map(|address| (address.clone(), name.clone())),
            );
        }
    }
    for (name, entries) in tabs {
        for entry in entries
            .iter_mut()
            .filter(|entry| entry.departure(today).is_none())
        {
            if let Some(other) = entry
                .addresses
                .iter()
                .find_map(|address| gone.get(address))
                .filter(|other| *other != name)
            {
                entry.status = Status::Unclear(format!(
                    "the tab {name} has them here, and the tab {other} has them gone"
                ));
            }
        }
    }
}
