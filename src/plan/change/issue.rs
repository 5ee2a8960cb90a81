//! What must be settled before Fivetran issues a key's secret.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::EnumIter,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Expiry {
    SixMonths,
    ThreeMonths,
    OneMonth,
    OneWeek,
    Never,
}

impl Expiry {
    /// Roughly when a key made at `start` expires. Fivetran sets the exact time.
    pub fn deadline(self, start: Timestamp) -> Option<Timestamp> {
        let days = match self {
            Self::OneWeek => 7,
            Self::OneMonth => 30,
            Self::ThreeMonths => 91,
            Self::SixMonths => 182,
            Self::Never => return None,
        };
        start
            .checked_add(SignedDuration::from_hours(24 * days))
            .ok()
    }
}

impl fmt::Display for Expiry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OneWeek => "expires in a week",
            Self::OneMonth => "expires in a month",
            Self::ThreeMonths => "expires in three months",
            Self::SixMonths => "expires in six months",
            Self::Never => "never expires",
        })
    }
}

/// Where a new secret goes. It is chosen before the request is sent, because Fivetran gives the
/// secret only once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sink {
    Show,
    Keyring,
    /// A command line, run without a shell, that reads `key:secret` from its standard input.
    Command(String),
}

impl fmt::Display for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Show => f.write_str("the secret is shown once"),
            Self::Keyring => f.write_str("the secret goes to the keyring"),
            Self::Command(command) => write!(f, "the secret is piped to `{command}`"),
        }
    }
}
