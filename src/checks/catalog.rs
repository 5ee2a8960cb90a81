//! The list of checks. Their words and severities are in `assets/checks.toml`.

use std::{collections::HashMap, sync::LazyLock};

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::account::Source;

/// A check's id. These are part of the contract: add, never rename.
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
    strum::EnumString,
    strum::EnumIter,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Check {
    DormantUser,
    StaleInvitation,
    SuspendedUser,
    TooManyAdmins,
    TooFewAdmins,
    BreakGlassUnfit,
    KeyUnowned,
    KeyPersonal,
    KeyTooBroad,
    KeyUnused,
    KeyNeverExpires,
    DirectGrant,
    DirectConnectionGrant,
    TeamSpansDestinations,
    DestinationUnlabelled,
    SharedEnvironment,
    AnalystEditsProd,
    PlatformConnectorOff,
    LogExportOff,
    ChangeReviewMissing,
    ScheduledCheckMissing,
    NoWrittenRule,
    CanCreateConnections,
}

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
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Info,
    Low,
    Medium,
    High,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct About {
    /// The step of the hardening pass that shows it, if any does.
    pub step: Option<u8>,
    pub severity: Severity,
    #[serde(default)]
    pub needs: Vec<Source>,
    #[serde(default)]
    pub uses: Vec<Source>,
    pub title: String,
    pub why: String,
    pub fix: String,
}

static CATALOG: LazyLock<HashMap<Check, About>> =
    LazyLock::new(|| crate::asset::table(include_str!("../../assets/checks.toml"), "checks"));

impl Check {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    pub fn about(self) -> &'static About {
        &CATALOG[&self]
    }

    pub fn id(self) -> &'static str {
        self.into()
    }
}
