//! What the policy records about single people, destinations, keys and findings.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::Error};

use super::Day;
use crate::account::{Level, Role};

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
        if self.0.is_empty() {
            None
        } else {
            self.0.get(&name.to_lowercase())
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &T)> {
        self.0.iter()
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByName<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut table = BTreeMap::new();
        for (name, note) in BTreeMap::<String, T>::deserialize(deserializer)? {
            if table.insert(name.trim().to_lowercase(), note).is_some() {
                return Err(D::Error::custom(format!(
                    "\"{name}\" appears twice, in different letter case"
                )));
            }
        }
        Ok(Self(table))
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Environment {
    #[serde(alias = "production")]
    Prod,
    Staging,
    #[serde(alias = "development")]
    Dev,
}

impl Environment {
    /// What a name such as `finance_prod` suggests. A name that suggests two things suggests nothing.
    pub fn guess(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let mut hints = name
            .split(|c: char| !c.is_alphabetic())
            .filter_map(|word| match word {
                "prod" | "production" | "prd" | "live" => Some(Self::Prod),
                "staging" | "stage" | "stg" | "uat" | "qa" | "preprod" => Some(Self::Staging),
                "dev" | "development" | "test" | "sandbox" | "scratch" | "nonprod" | "non" => {
                    Some(Self::Dev)
                }
                _ => None,
            });
        hints
            .next()
            .filter(|first| hints.all(|other| other == *first))
    }
}

/// A destination's environment, and whether a person said so or its name did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Confirmed(Environment),
    Guessed(Environment),
    Unlabelled,
}

impl Label {
    pub fn environment(self) -> Option<Environment> {
        match self {
            Self::Confirmed(environment) | Self::Guessed(environment) => Some(environment),
            Self::Unlabelled => None,
        }
    }

    pub fn is_prod(self) -> bool {
        self.environment() == Some(Environment::Prod)
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Confirmed(environment) => write!(f, "{environment}"),
            Self::Guessed(environment) => write!(f, "{environment}?"),
            Self::Unlabelled => Ok(()),
        }
    }
}

/// What is recorded about a destination or a connection. The first four apply to destinations only.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlaceNote {
    pub environment: Option<Environment>,
    pub domain: Option<String>,
    #[serde(alias = "cost_center")]
    pub cost_centre: Option<String>,
    /// Dollars a month.
    pub budget: Option<super::Exact>,
    pub owner: Option<String>,
    pub approver: Option<String>,
    pub ticket: Option<String>,
    pub approved: Option<Day>,
}

impl PlaceNote {
    /// "owner dana, approved by omar on 2026-03-01, DATA-12", or nothing.
    pub fn approval(&self) -> Option<String> {
        let date = self
            .approved
            .map(|day| format!(" on {day}"))
            .unwrap_or_default();
        let parts = [
            self.owner.as_ref().map(|owner| format!("owner {owner}")),
            self.approver
                .as_ref()
                .map(|approver| format!("approved by {approver}{date}")),
            self.ticket.clone(),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
            .filter(|text| !text.is_empty())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PersonNote {
    pub job: Option<String>,
    pub domain: Option<String>,
    pub end_date: Option<Day>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyNote {
    /// The system that uses the key. Several are separated by commas.
    pub system: Option<String>,
    pub owner: Option<String>,
    pub stored_in: Option<String>,
}

impl KeyNote {
    pub fn systems(&self) -> Vec<&str> {
        self.system
            .iter()
            .flat_map(|names| names.split(','))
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
        let parts = [
            self.account_role.as_ref().map(ToString::to_string),
            self.in_own_domain
                .map(|level| format!("{level} in their own domain")),
            self.on_dev.map(|level| format!("{level} on dev")),
            self.level
                .map(|level| format!("{level} on any destination")),
            self.needs_end_date.then(|| "with an end date".to_owned()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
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
    pub check: String,
    pub subject: String,
    pub reason: String,
    /// The last day on which it holds.
    pub expires: Day,
    pub by: Option<String>,
}
