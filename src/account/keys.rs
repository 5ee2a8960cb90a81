//! System keys, their rules, and which rule decides for an object.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ids::Role;
use super::{Account, Connection, DestinationId, KeyId, Object};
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
    /// The objects of that type to which the rule is limited.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub ids: BTreeSet<String>,
    /// The destinations to whose contents the rule is limited.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub destinations: BTreeSet<DestinationId>,
}

pub(super) const DESTINATION: &str = "DESTINATION";
pub(super) const CONNECTOR: &str = "CONNECTOR";

/// How closely a rule aims at an object, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Specificity {
    General,
    NamesItsDestination,
    NamesIt,
}

impl Rule {
    pub fn new(resource: &str, permit: Permit) -> Self {
        Self {
            resource: resource.into(),
            permit,
            ids: BTreeSet::new(),
            destinations: BTreeSet::new(),
        }
    }

    /// A key has no roles, so its rule stands in for one on a path into a destination.
    pub fn as_role(&self) -> Role {
        self.to_string().into()
    }

    /// Whether it applies to every object of its type.
    pub fn is_general(&self) -> bool {
        self.ids.is_empty() && self.destinations.is_empty()
    }

    /// The rule that takes one destination out of this general one.
    pub fn barring(&self, destination: &DestinationId) -> Self {
        let mut rule = Self::new(&self.resource, Permit::None);
        if self.resource == DESTINATION {
            rule.ids.insert(destination.to_string());
        } else {
            rule.destinations.insert(destination.clone());
        }
        rule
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

    /// Whether two lists of rules say the same, in any order.
    pub fn same(a: &[Rule], b: &[Rule]) -> bool {
        Self::effective(a) == Self::effective(b)
    }

    /// Leaves out each general NONE, which is the same as no rule.
    fn effective(rules: &[Rule]) -> BTreeSet<&Rule> {
        rules
            .iter()
            .filter(|rule| rule.permit != Permit::None || !rule.is_general())
            .collect()
    }

    /// The rule with the objects of its filter named.
    pub fn describe(&self, account: &Account) -> String {
        if self.is_general() {
            return self.to_string();
        }
        let by_id = self.ids.iter().map(|id| match self.resource.as_str() {
            CONNECTOR => Object::Connection(id.into()),
            _ => Object::Destination(id.into()),
        });
        let destinations = self.destinations.iter().cloned().map(Object::Destination);
        let names = by_id
            .chain(destinations)
            .map(|object| account.name_of(&object));
        format!("{self} on {}", text::list(names))
    }

    /// `None` if the rule does not apply to the object.
    fn specificity(&self, id: Option<&str>, destination: &DestinationId) -> Option<Specificity> {
        if id.is_some_and(|id| self.ids.contains(id)) {
            return Some(Specificity::NamesIt);
        }
        if self.destinations.contains(destination) {
            return Some(Specificity::NamesItsDestination);
        }
        self.is_general().then_some(Specificity::General)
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

    pub(super) fn rules_for(&self, resource: &str) -> impl Iterator<Item = &Rule> {
        self.rules()
            .iter()
            .filter(move |rule| rule.resource == resource)
    }

    /// Whether its rules hide no destination and no connection from it.
    pub fn reads_every_place(&self) -> bool {
        [DESTINATION, CONNECTOR].into_iter().all(|resource| {
            let allows = |rule: &Rule| rule.permit != Permit::None;
            let mut narrow = self.rules_for(resource).filter(|rule| !rule.is_general());
            self.rules_for(resource)
                .any(|rule| rule.is_general() && allows(rule))
                && narrow.all(allows)
        })
    }

    /// Whether its rules are known, and allow nothing.
    pub fn is_quarantined(&self) -> bool {
        self.rules
            .as_ref()
            .is_some_and(|rules| rules.iter().all(|rule| rule.permit == Permit::None))
    }

    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|deadline| deadline <= now)
    }

    pub fn last_use(&self, now: Timestamp) -> String {
        text::days_ago(self.last_used_at, now)
    }

    pub fn expiry(&self) -> String {
        self.expires_at
            .map_or("never".into(), |deadline| text::day(deadline).to_string())
    }

    /// What sets this key apart from an ordinary working one.
    pub fn marks(&self, now: Timestamp) -> Vec<&'static str> {
        let mut marks = Vec::new();
        if self.is_expired(now) {
            marks.push("expired");
        }
        if self.is_quarantined() {
            marks.push("quarantined");
        }
        if self.rules().iter().any(Rule::appoints) {
            marks.push("can appoint administrators");
        }
        if self.rules.is_none() {
            marks.push("permissions unknown");
        }
        marks
    }

    /// The most specific rule for one object. Among equals, the one that allows most is assumed.
    pub(super) fn deciding_rule(
        &self,
        resource: &str,
        id: Option<&str>,
        destination: &DestinationId,
    ) -> Option<&Rule> {
        self.rules_for(resource)
            .filter_map(|rule| Some((rule.specificity(id, destination)?, rule)))
            .max_by_key(|(specificity, rule)| (*specificity, &rule.permit))
            .map(|(_, rule)| rule)
    }

    /// Whether a rule keeps the key out of one connection of a destination that it otherwise
    /// reaches.
    pub fn is_barred_from(&self, connection: &Connection) -> bool {
        let id = connection.id.as_str();
        let rule = self.deciding_rule(CONNECTOR, Some(id), &connection.destination);
        rule.is_none_or(|rule| rule.permit == Permit::None)
    }
}
