//! The documents that fivekeep saves beside the policy, and how the policy notes each.

use serde::{Deserialize, Serialize};

use super::{Operation, PolicyEdit};
use crate::checks::{CHANGE_REVIEW, SCHEDULED_CHECK};
use crate::facts::Facts;
use crate::policy::{Day, Edit, Policy, Setting};
use crate::text;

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
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Document {
    ChangeReview,
    ScheduledCheck,
    ScheduledExpiry,
    AccessWorkflow,
    Rules,
}

impl Document {
    pub fn file_names(self) -> &'static [&'static str] {
        match self {
            Self::ChangeReview => &["fivetran-change-review.sql"],
            Self::ScheduledCheck => &["fivetran-check.yml", "fivetran-check.cron"],
            Self::ScheduledExpiry => &["fivetran-expiry.yml", "fivetran-expiry.cron"],
            Self::AccessWorkflow => &["fivetran-access.yml"],
            Self::Rules => &["fivetran-rules.md"],
        }
    }

    /// The rules have none: saving them sets the day on which the policy was adopted.
    pub(super) fn attestation(self) -> Option<&'static str> {
        match self {
            Self::ChangeReview => Some(CHANGE_REVIEW),
            Self::ScheduledCheck => Some(SCHEDULED_CHECK),
            Self::ScheduledExpiry => Some("scheduled-expiry"),
            Self::AccessWorkflow => Some("access-workflow"),
            Self::Rules => None,
        }
    }

    /// The edits by which the policy shows that it was saved.
    pub fn noted_in(self, policy: &Policy, by: &str, day: Day) -> Vec<Edit> {
        let Some(name) = self.attestation() else {
            let adopted = policy.adopted.unwrap_or(day);
            return vec![Edit::set(&["adopted"], Setting::Day(adopted))];
        };
        let note = format!("saved as {}", text::list(self.file_names()));
        Edit::attest(name, by, day, &note)
    }

    /// The operation that saves it with the run.
    pub fn saving(self, facts: Facts) -> Operation {
        let edit = PolicyEdit::Document {
            document: self,
            by: facts.account.caller_name(),
            day: Day(facts.today()),
        };
        Operation::Record {
            edit: Box::new(edit),
        }
    }
}
