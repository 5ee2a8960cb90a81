//! What a system key's rules let it reach, in the same terms as a person's roles.

use std::collections::BTreeMap;

use super::{Path, Reach};
use crate::account::keys::{CONNECTOR, DESTINATION};
use crate::account::{Account, DestinationId, Key, Level, Permit, Rule, Scope};

impl Account {
    /// What a key can do in one destination.
    pub fn key_reach(&self, key: &Key, destination: &DestinationId) -> Option<Reach> {
        let mut reach = Reach::default();
        if key.rules.is_none() {
            reach.custom.insert("unreadable permissions".into());
            return Some(reach);
        }
        if let Some(rule) = key.deciding_rule(DESTINATION, Some(destination.as_str()), destination)
        {
            add_destination_rule(&mut reach, rule, destination, Level::Manage);
        }
        if let Some(rule) = key.deciding_rule(CONNECTOR, None, destination) {
            add_destination_rule(&mut reach, rule, destination, Level::Edit);
        }
        for rule in key.rules_for(CONNECTOR) {
            self.add_connection_rule(&mut reach, rule, destination);
        }
        reach.finish()
    }

    pub fn key_reaches(&self, key: &Key) -> BTreeMap<DestinationId, Reach> {
        self.destinations
            .keys()
            .filter_map(|id| Some((id.clone(), self.key_reach(key, id)?)))
            .collect()
    }

    /// Counts a rule for each connection of `destination` that it names.
    fn add_connection_rule(&self, reach: &mut Reach, rule: &Rule, destination: &DestinationId) {
        let Some(level) = level_given(rule, Level::Manage) else {
            return;
        };
        for id in &rule.ids {
            if let Some(connection) = self.connections.get(&id.into())
                && connection.destination == *destination
            {
                let scope = Scope::Connection(connection.id.clone());
                reach.raise_connection(&connection.id, level);
                reach.paths.push(path_through(rule, scope));
            }
        }
    }
}

/// Counts a rule that applies to a whole destination, or to every connection in it.
fn add_destination_rule(
    reach: &mut Reach,
    rule: &Rule,
    destination: &DestinationId,
    manage_gives: Level,
) {
    let Some(level) = level_given(rule, manage_gives) else {
        return;
    };
    let scope = if rule.is_general() {
        Scope::Account
    } else {
        Scope::Destination(destination.clone())
    };
    let path = path_through(rule, scope);
    let known_before = reach.known;
    reach.raise(&path.role, level);
    // The path that gives the level comes first.
    if reach.known > known_before {
        reach.paths.insert(0, path);
    } else {
        reach.paths.push(path);
    }
}

fn level_given(rule: &Rule, manage_gives: Level) -> Option<Level> {
    match rule.permit {
        Permit::None => None,
        Permit::Read => Some(Level::View),
        Permit::Manage => Some(manage_gives),
        Permit::Other(_) => Some(Level::Unknown),
    }
}

fn path_through(rule: &Rule, scope: Scope) -> Path {
    Path {
        role: rule.as_role(),
        scope,
        team: None,
    }
}
