//! The seven steps of the hardening pass, to which checks belong.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

/// Files, flags and the screen give a step by its number.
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
    strum::EnumIter,
    strum::FromRepr,
)]
#[serde(into = "u8", try_from = "u8")]
#[repr(u8)]
pub enum Step {
    People = 1,
    Admins,
    Keys,
    Teams,
    Environments,
    Evidence,
    Rules,
}

impl Step {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    pub fn number(self) -> u8 {
        self as u8
    }
}

impl From<Step> for u8 {
    fn from(step: Step) -> Self {
        step.number()
    }
}

impl TryFrom<u8> for Step {
    type Error = String;

    fn try_from(number: u8) -> Result<Self, String> {
        Self::from_repr(number).ok_or_else(|| format!("the pass has no step {number}"))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}
