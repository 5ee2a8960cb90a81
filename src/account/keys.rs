//! System keys, and what their rules let them reach.

use std::{collections::BTreeSet, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Account, Connection, DestinationId, KeyId, Level, Object, Path, Reach, Scope};
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub id: KeyId,
    pub name: String,
    /// `None` when they could not be read.
    pub rules: Option<Vec<Rule>>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    /// `None` for a key that never expires.
    pub expires_at: Option<Timestamp>,
    pub last_used_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Permit {
    None,
    Read,
    Manage,
    /// A level that Fivetran added later. Kept as it came, so that it can be written back.
    #[serde(untagged)]
    #[strum(to_string = "{0}")]
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rule {
    /// Fivetran's resource type, an open set.
    pub resource: String,
    pub permit: Permit,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub ids: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub destinations: BTreeSet<DestinationId>,
}

const DESTINATION: &str = "DESTINATION";
const CONNECTOR: &str = "CONNECTOR";

impl Rule {
    pub fn new(resource: &str, permit: Permit) -> Self {
        Self {
            resource: resource.into(),
            permit,
            ids: BTreeSet::new(),
            destinations: BTreeSet::new(),
        }
    }

    pub fn is_general(&self) -> bool {
        self.ids.is_empty() && self.destinations.is_empty()
    }

    /// Whether it lets the key change people or teams, and so probably appoint administrators.
    pub fn appoints(&self) -> bool {
        self.permit >= Permit::Manage && matches!(self.resource.as_str(), "USER" | "TEAM")
    }

    /// Whether it lets the key change every destination or every connection.
    pub fn manages_all(&self) -> bool {
        self.permit >= Permit::Manage
            && self.is_general()
            && matches!(self.resource.as_str(), DESTINATION | CONNECTOR)
    }

    /// Whether two lists of rules say the same, in any order. A general NONE is the same as no rule.
    pub fn same(a: &[Rule], b: &[Rule]) -> bool {
        let effective = |rule: &&Rule| rule.permit != Permit::None || !rule.is_general();
        a.iter().filter(effective).collect::<BTreeSet<_>>() == b.iter().filter(effective).collect()
    }

    /// The rule with the objects of its filter named.
    pub fn describe(&self, account: &Account) -> String {
        if self.is_general() {
            return self.to_string();
        }
        let named = self.ids.iter().map(|id| match self.resource.as_str() {
            CONNECTOR => Object::Connection(id.into()),
            _ => Object::Destination(id.into()),
        });
        let objects = named.chain(self.destinations.iter().cloned().map(Object::Destination));
        format!(
            "{self} on {}",
            text::list(objects.map(|object| account.name_of(&object)))
        )
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.resource, self.permit)
    }
}

impl Key {
    pub fn rules(&self) -> &[Rule] {
        self.rules.as_deref().unwrap_or_default()
    }

    pub fn is_quarantined(&self) -> bool {
        self.rules
            .as_ref()
            .is_some_and(|rules| rules.iter().all(|rule| rule.permit == Permit::None))
    }

    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|deadline| deadline <= now)
    }

    pub fn last_use(&self, now: Timestamp) -> String {
        self.last_used_at.map_or("never".into(), |then| {
            format!("{} d ago", text::days(then, now).max(0))
        })
    }

    pub fn expiry(&self) -> String {
        self.expires_at
            .map_or("never".into(), |deadline| text::day(deadline).to_string())
    }

    pub fn marks(&self, now: Timestamp) -> Vec<&'static str> {
        let marks = [
            (self.is_expired(now), "expired"),
            (self.is_quarantined(), "quarantined"),
            (
                self.rules().iter().any(Rule::appoints),
                "can appoint administrators",
            ),
            (self.rules.is_none(), "permissions unknown"),
        ];
        marks
            .into_iter()
            .filter_map(|(applies, mark)| applies.then_some(mark))
            .collect()
    }

    /// The rule that decides for one object: a rule naming it beats one naming its destination, which beats a
    /// general one. Among equals the wider one is assumed.
    fn deciding(
        &self,
        resource: &str,
        id: Option<&str>,
        destination: &DestinationId,
    ) -> Option<&Rule> {
        let rank = |rule: &Rule| match () {
            () if id.is_some_and(|id| rule.ids.contains(id)) => Some(2),
            () if rule.destinations.contains(destination) => Some(1),
            () => rule.is_general().then_some(0),
        };
        let rules = self.rules().iter().filter(|rule| rule.resource == resource);
        rules
            .filter_map(|rule| Some((rank(rule)?, rule)))
            .max_by_key(|(rank, rule)| (*rank, &rule.permit))
            .map(|(_, rule)| rule)
    }

    /// Whether a rule keeps the key out of one connection of a destination that it otherwise reaches.
    pub fn is_barred_from(&self, connection: &Connection) -> bool {
        let rule = self.deciding(
            CONNECTOR,
            Some(connection.id.as_str()),
            &connection.destination,
        );
        rule.is_none_or(|rule| rule.permit == Permit::None)
    }
}

impl Account {
    /// What a key can do in one destination.
    pub fn key_reach(&self, key: &Key, destination: &DestinationId) -> Option<Reach> {
        let mut reach = Reach::default();
        if key.rules.is_none() {
            reach.custom.insert("unreadable permissions".into());
            return Some(reach);
        }
        let path = |rule: &Rule, scope| Path {
            role: rule.to_string().into(),
            scope,
            team: None,
        };
        for (resource, id, most) in [
            (DESTINATION, Some(destination.as_str()), Level::Manage),
            (CONNECTOR, None, Level::Edit),
        ] {
            let Some(rule) = key.deciding(resource, id, destination) else {
                continue;
            };
            let before = reach.known;
            match rule.permit {
                Permit::None => continue,
                Permit::Read => reach.known = reach.known.max(Some(Level::View)),
                Permit::Manage => reach.known = reach.known.max(Some(most)),
                Permit::Other(_) => drop(reach.custom.insert(rule.to_string().into())),
            }
            let scope = if rule.is_general() {
                Scope::Account
            } else {
                Scope::Destination(destination.clone())
            };
            // The path that gives the level comes first.
            reach.paths.insert(
                if reach.known > before {
                    0
                } else {
                    reach.paths.len()
                },
                path(rule, scope),
            );
        }
        for rule in key.rules().iter().filter(|rule| rule.resource == CONNECTOR) {
            let level = match rule.permit {
                Permit::None => continue,
                Permit::Read => Level::View,
                Permit::Manage => Level::Manage,
                Permit::Other(_) => Level::Unknown,
            };
            let named = rule
                .ids
                .iter()
                .filter_map(|id| self.connections.get(&id.into()));
            for connection in named.filter(|connection| connection.destination == *destination) {
                reach.raise_connection(&connection.id, level);
                reach
                    .paths
                    .push(path(rule, Scope::Connection(connection.id.clone())));
            }
        }
        reach.settled()
    }
}
