//! Prod, staging and dev, and telling them from a name.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Ordered from prod outwards.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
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
    /// What a name such as `finance_prod` suggests. A name that suggests two things suggests
    /// nothing.
    pub fn guess(name: &str) -> Option<Self> {
        name.to_lowercase()
            .split(|c: char| !c.is_alphabetic())
            .filter_map(Self::of_word)
            .all_equal_value()
            .ok()
    }

    fn of_word(word: &str) -> Option<Self> {
        match word {
            "prod" | "production" | "prd" | "live" => Some(Self::Prod),
            "staging" | "stage" | "stg" | "uat" | "qa" | "preprod" => Some(Self::Staging),
            "dev" | "development" | "test" | "sandbox" | "scratch" | "nonprod" | "non" => {
                Some(Self::Dev)
            }
            _ => None,
        }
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

    /// Staging or dev. A destination without a label is neither this nor prod.
    pub fn is_non_prod(self) -> bool {
        matches!(
            self.environment(),
            Some(Environment::Staging | Environment::Dev)
        )
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Confirmed(environment) => write!(f, "{environment}"),
            Self::Guessed(environment) => write!(f, "{environment}?"),
            Self::Unlabelled => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn environments_are_guessed_from_whole_words() {
        assert_eq!(Environment::guess("Finance-PROD"), Some(Environment::Prod));
        assert_eq!(Environment::guess("product_dev"), Some(Environment::Dev));
        assert_eq!(Environment::guess("product"), None);
        assert_eq!(Environment::guess("non_prod"), None);
    }
}
