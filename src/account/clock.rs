//! Fivetran's clock against this machine's. Ages go by Fivetran's, which also stamped the logins.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::text;

/// A smaller difference is a slow reply, or does not matter to an age in days.
const TOLERANCE: SignedDuration = SignedDuration::from_mins(10);

/// By how many seconds this machine's clock is ahead. Negative if it is behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ClockLead(i64);

impl ClockLead {
    pub fn between(local: Timestamp, fivetran: Timestamp) -> Self {
        let lead = local.duration_since(fivetran);
        if lead.abs() < TOLERANCE {
            return Self::default();
        }
        Self(lead.as_secs())
    }

    pub fn is_none(&self) -> bool {
        self.0 == 0
    }

    pub fn to_fivetran(self, local: Timestamp) -> Timestamp {
        local
            .checked_sub(SignedDuration::from_secs(self.0))
            .unwrap_or(local)
    }

    pub fn to_local(self, fivetran: Timestamp) -> Timestamp {
        fivetran
            .checked_add(SignedDuration::from_secs(self.0))
            .unwrap_or(fivetran)
    }

    pub fn warning(self) -> Option<String> {
        if self.is_none() {
            return None;
        }
        let minutes = (self.0.unsigned_abs() as usize + 30) / 60;
        let amount = match minutes {
            ..120 => text::count(minutes, "minute"),
            120..2_880 => text::count((minutes + 30) / 60, "hour"),
            _ => text::count((minutes + 720) / 1_440, "day"),
        };
        let side = if self.0 > 0 { "ahead of" } else { "behind" };
        Some(format!(
            "this machine's clock is {amount} {side} Fivetran's, so ages go by Fivetran's"
        ))
    }
}
