//! How many people and teams get into each destination, counted for all destinations at once.

use std::collections::HashMap;

use super::Reach;
use crate::account::{Account, DestinationId, Level};
use crate::text;

/// How many can get into one destination: its blast radius.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AccessCounts {
    /// People who reach it at any level.
    pub people: usize,
    /// People who can, or through a custom role might, change connections.
    pub changers: usize,
    /// Those of them for whom it is certain.
    pub known_changers: usize,
    /// Teams that can or might.
    pub changing_teams: usize,
    /// The connections in it.
    pub connections: usize,
}

impl AccessCounts {
    /// "9 people and 2 teams can change 7 connections".
    pub fn blast_radius(self) -> String {
        let people = text::count(self.changers, "person");
        let teams = text::count(self.changing_teams, "team");
        let connections = text::count(self.connections, "connection");
        let verb = if self.known_changers < self.changers {
            "can or, by a custom role, may"
        } else {
            "can"
        };
        format!("{people} and {teams} {verb} change {connections}")
    }
}

impl Account {
    /// `as_declared` is what the policy makes of a reach.
    pub fn access_counts(
        &self,
        as_declared: impl Fn(Reach) -> Reach,
    ) -> HashMap<DestinationId, AccessCounts> {
        let can_change = |reach: Reach| as_declared(reach).can_change();
        let might_change = |reach: Reach| {
            let reach = as_declared(reach);
            reach.can_change() || reach.level() == Level::Unknown
        };
        let mut counts: HashMap<DestinationId, AccessCounts> = self
            .destinations
            .keys()
            .map(|id| (id.clone(), AccessCounts::default()))
            .collect();
        // Account roles are counted once and added everywhere at the end, which keeps this linear
        // in the grants. A destination itself counts only those whom that leaves out.
        let mut everywhere = AccessCounts::default();

        for user in self.users.values() {
            let (specific, elsewhere) = self.spread(&user.grants);
            let reaches_all = elsewhere.is_some();
            let surely_changes_all = elsewhere.clone().is_some_and(can_change);
            let changes_all = elsewhere.is_some_and(might_change);
            everywhere.known_changers += usize::from(surely_changes_all);
            everywhere.people += usize::from(reaches_all);
            everywhere.changers += usize::from(changes_all);
            for (id, reach) in specific {
                let here = counts.entry(id).or_default();
                here.people += usize::from(!reaches_all);
                here.known_changers +=
                    usize::from(!surely_changes_all && can_change(reach.clone()));
                here.changers += usize::from(!changes_all && might_change(reach));
            }
        }
        for team in self.teams.values() {
            let (specific, elsewhere) = self.spread(&team.grants);
            let changes_all = elsewhere.is_some_and(might_change);
            everywhere.changing_teams += usize::from(changes_all);
            for (id, reach) in specific {
                let here = counts.entry(id).or_default();
                here.changing_teams += usize::from(!changes_all && might_change(reach));
            }
        }
        for connection in self.connections.values() {
            let here = counts.entry(connection.destination.clone()).or_default();
            here.connections += 1;
        }

        for here in counts.values_mut() {
            here.people += everywhere.people;
            here.changers += everywhere.changers;
            here.known_changers += everywhere.known_changers;
            here.changing_teams += everywhere.changing_teams;
        }
        counts
    }
}
