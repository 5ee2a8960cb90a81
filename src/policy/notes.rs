//! What the policy records about single people, destinations, keys and findings.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Day, Environment, Exact};
use crate::account::{Level, Role};
use crate::error::Result;

/// A table whose keys are names or addresses, matched in any letter case.
#[derive(Clone, Debug, PartialEq)]
pub struct ByName<T>(BTreeMap<String, T>);

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> ByName<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        // Spares an allocation for each lookup in the many tables that are empty.
        if self.is_empty() {
            return None;
        }
        self.0.get(&name.to_lowercase())
    }

    /// The note of this name, which is added if there is none.
    pub fn entry(&mut self, name: &str) -> &mut T
    where
        T: Default,
    {
        self.0.entry(name.to_lowercase()).or_default()
    }

    pub fn set(&mut self, name: &str, note: Option<T>) {
        match note {
            Some(note) => self.0.insert(name.to_lowercase(), note),
            None => self.0.remove(&name.to_lowercase()),
        };
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &T)> {
        self.0.iter()
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByName<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut table = BTreeMap::new();
        for (name, note) in BTreeMap::<String, T>::deserialize(deserializer)? {
            let key = name.trim().to_lowercase();
            if table.contains_key(&key) {
                let message = format!("\"{name}\" appears twice, in different letter case");
                return Err(D::Error::custom(message));
            }
            table.insert(key, note);
        }
        Ok(Self(table))
    }
}

/// What is recorded about a destination or a connection. The first four apply to destinations
/// only.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlaceNote {
    pub environment: Option<Environment>,
    pub domain: Option<String>,
    #[serde(alias = "cost_center")]
    pub cost_centre: Option<String>,
    /// Dollars a month.
    pub budget: Option<Exact>,
    pub owner: Option<String>,
    pub approver: Option<String>,
    pub ticket: Option<String>,
    pub approved: Option<Day>,
}

impl PlaceNote {
    /// "owner dana, approved by omar on 2026-03-01, DATA-12", or nothing.
    pub fn approval(&self) -> Option<String> {
        let mut parts = Vec::new();
        if let Some(owner) = &self.owner {
            parts.push(format!("owner {owner}"));
        }
        if let Some(approver) = &self.approver {
            parts.push(match self.approved {
                Some(day) => format!("approved by {approver} on {day}"),
                None => format!("approved by {approver}"),
            });
        }
        if let Some(ticket) = &self.ticket {
            parts.push(ticket.clone());
        }
        let approval = parts.join(", ");
        if approval.is_empty() {
            return None;
        }
        Some(approval)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PersonNote {
    pub job: Option<String>,
    pub domain: Option<String>,
    /// Their last working day.
    pub end_date: Option<Day>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyNote {
    /// The system that uses the key. Several are separated by commas.
    pub system: Option<String>,
    pub owner: Option<String>,
    /// Where its secret is kept.
    pub stored_in: Option<String>,
}

impl KeyNote {
    pub fn systems(&self) -> Vec<&str> {
        let names = self.system.as_deref().unwrap_or_default();
        names
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .collect()
    }
}

/// The register of a managed lake's credentials.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LakeNote {
    pub owner: Option<String>,
    /// The engines that hold the write pair. An empty list says that none does.
    pub write_engines: Option<Vec<String>>,
    /// When the write pair was last regenerated.
    pub regenerated: Option<Day>,
    pub read_engines: Option<Vec<String>>,
    pub read_regenerated: Option<Day>,
}

/// The most that people with one job should hold.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    pub account_role: Option<Role>,
    /// On any destination.
    pub level: Option<Level>,
    pub in_own_domain: Option<Level>,
    pub on_dev: Option<Level>,
    pub needs_end_date: bool,
}

impl Job {
    /// "Account Billing; view", "edit on dev; with an end date".
    pub fn limits(&self) -> String {
        let mut parts = Vec::new();
        if let Some(role) = &self.account_role {
            parts.push(role.to_string());
        }
        if let Some(level) = self.in_own_domain {
            parts.push(format!("{level} in their own domain"));
        }
        if let Some(level) = self.on_dev {
            parts.push(format!("{level} on dev"));
        }
        if let Some(level) = self.level {
            parts.push(format!("{level} on any destination"));
        }
        if self.needs_end_date {
            parts.push("with an end date".to_owned());
        }
        parts.join("; ")
    }
}

/// Someone's dated word for what the API cannot show.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attestation {
    pub by: String,
    pub date: Day,
    pub note: Option<String>,
}

/// A finding that was declined, until a date.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// The check's id.
    pub check: String,
    /// The address or name of what the finding is about.
    pub subject: String,
    /// For `direct-grant`: the only roles that it covers. Without any, it covers all of theirs.
    #[serde(default)]
    pub roles: Vec<String>,
    pub reason: String,
    /// The last day on which it holds.
    pub expires: Day,
    pub by: Option<String>,
}

impl Exception {
    pub fn holds_on(&self, day: Date) -> bool {
        day <= self.expires.0
    }

    pub fn covers_role(&self, role: &str) -> bool {
        let is_it = |listed: &String| listed.trim().eq_ignore_ascii_case(role);
        self.roles.is_empty() || self.roles.iter().any(is_it)
    }

    pub fn is_about(&self, subject: &str) -> bool {
        self.subject.trim().eq_ignore_ascii_case(subject)
    }
}
