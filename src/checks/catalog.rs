//! The list of checks. Their words and severities are in `assets/checks.toml`.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::Step;
use crate::account::Source;
use crate::asset;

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
    strum::VariantNames,
    strum::EnumIter,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Check {
    LeaverHasAccess,
    RosterLeft,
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
    AdminPersonalKey,
    DirectGrant,
    DirectConnectionGrant,
    TeamSpansDestinations,
    DestinationUnlabelled,
    SharedEnvironment,
    AccountRoleEditsProd,
    AnalystEditsProd,
    AccessUnused,
    PlatformConnectorOff,
    LogExportOff,
    ChangeReviewMissing,
    ScheduledCheckMissing,
    NoWrittenRule,
    CanCreateConnections,
    RosterUnknown,
    RosterGroups,
    JobExceeded,
    EndDate,
    SpenderUnapproved,
    ManagerAppointsAdmins,
    EmptyTeam,
    TeamHoldsNothing,
    DeprecatedRole,
    KeyShared,
    KeyRotationOverdue,
    KeyExpiring,
    TerraformKeyMissing,
    ApprovalMissing,
    CreatorGone,
    OwnerGone,
    GrantOverdue,
    ConnectionBroken,
    ExceptionExpired,
    ReviewOverdue,
    LakeUnrecorded,
    LakeOverdue,
    LakeExposed,
    CostDominant,
    CostJump,
    DuplicateSync,
    CostUnowned,
    BudgetPassed,
    CommitmentRunsOut,
    DriftConnection,
    DriftDirectGrant,
    DriftTeam,
    DriftAdmin,
    DriftKey,
    DriftSchema,
    AccessDiffers,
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

/// Something besides the account without which a check is not run.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "lowercase")]
pub enum Input {
    #[strum(to_string = "usage data (fivekeep warehouse)")]
    Usage,
    #[strum(to_string = "Fivetran's log (fivekeep warehouse)")]
    Log,
    #[strum(to_string = "a roster (--roster or --directory)")]
    Roster,
    #[strum(to_string = "a baseline (--baseline)")]
    Baseline,
    #[strum(to_string = "an access file (--access)")]
    Access,
}

/// A check's entry in the catalog.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct About {
    /// The input without which it is not run.
    pub asks: Option<Input>,
    /// The step of the hardening pass that shows it, if any does.
    pub step: Option<Step>,
    pub severity: Severity,
    /// The parts of the account without which it can say nothing.
    #[serde(default)]
    pub needs: Vec<Source>,
    /// The parts of the account without which it may miss something.
    #[serde(default)]
    pub uses: Vec<Source>,
    pub title: String,
    /// Follows a number, for several findings together: "people have not logged in".
    pub several: String,
    /// For a check that makes someone's access a risk: a word or two to put beside their name.
    pub flag: Option<String>,
    pub why: String,
    pub fix: String,
}

static CATALOG: LazyLock<HashMap<Check, About>> =
    LazyLock::new(|| asset::table(include_str!("../../assets/checks.toml"), "checks"));

impl Check {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    pub fn about(self) -> &'static About {
        &CATALOG[&self]
    }

    /// Its reason and its fix, as `explain` and the docs give them.
    pub fn explanation(self) -> [String; 3] {
        let about = self.about();
        let mut summary = format!("Severity: {}.", about.severity);
        if let Some(step) = about.step {
            summary += &format!(" Step {step} of the hardening pass.");
        }
        if let Some(input) = about.asks {
            summary += &format!(" Runs only with {input}.");
        }
        [
            summary,
            format!("Why: {}", about.why),
            format!("Fix: {}", about.fix),
        ]
    }

    /// Whether it goes by the roles that are held now. All others go by the standing roles.
    pub fn sees_temporary_roles(self) -> bool {
        matches!(
            self,
            Self::GrantOverdue
                | Self::AccessDiffers
                | Self::LeaverHasAccess
                | Self::TeamHoldsNothing
        )
    }

    pub fn id(self) -> &'static str {
        self.into()
    }
}
