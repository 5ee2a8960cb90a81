//! From an account, its policy and the time to findings.
//!
//! `catalog` lists the checks and `run` runs them. Each family of checks has a file.

mod access;
mod admins;
mod catalog;
mod causes;
mod connections;
mod cost;
mod drift;
mod duplicates;
mod environments;
pub mod evidence;
mod jobs;
mod kept_roles;
mod keys;
pub mod lakes;
mod people;
mod problem;
mod records;
mod roster;
mod rules;
mod run;
mod savings;
mod step;
mod teams;
mod temporary;
#[cfg(test)]
mod tests;
mod unused;

pub use environments::editing_account_paths;
use serde::{Deserialize, Serialize};
use strum::Display;
pub use unused::unused_roles;

pub use self::catalog::{Check, Input, Severity};
pub use self::causes::{CauseKey, CommonCause, by_cause};
pub use self::evidence::{CHANGE_REVIEW, SCHEDULED_CHECK};
pub use self::jobs::Allowance;
pub use self::records::ACCESS_REVIEW;
pub use self::savings::{Candidate, Savings, USE_IS_UNKNOWN};
pub use self::step::Step;
use crate::access_file::Mismatch;
use crate::account::{Account, Object};
use crate::policy::Exception;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Open,
    /// The data to decide it is missing.
    Unknown,
    /// An exception in the policy covers it.
    Excepted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub check: Check,
    pub object: Object,
    /// The address or name by which an exception refers to it.
    pub subject: String,
    pub severity: Severity,
    pub status: Status,
    pub message: String,
    /// For drift: what changed, as ids, roles, rules and policies. It stays the same when the
    /// message is reworded or something is renamed. Digests of it are stored, so its form is fixed.
    pub fingerprint: Option<String>,
    /// The exception that covers it.
    pub exception: Option<Box<Exception>>,
    /// For `access-differs`.
    pub mismatch: Option<Box<Mismatch>>,
    /// For `exception-expired`: the exception that has run out.
    pub expired_exception: Option<Box<Exception>>,
}

/// What tells a finding from all others, the same from one run to the next.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FindingKey {
    pub check: Check,
    pub object: Object,
    /// Tells apart findings about things that the account does not list.
    pub subject: String,
}

impl FindingKey {
    /// Of a check's finding about the account as a whole.
    pub fn of_account(check: Check, account: &Account) -> Self {
        Self {
            check,
            object: Object::Account,
            subject: account.name_of(&Object::Account),
        }
    }
}

impl Finding {
    pub fn key(&self) -> FindingKey {
        FindingKey {
            check: self.check,
            object: self.object.clone(),
            subject: self.subject.clone(),
        }
    }

    /// Whether someone should do something about it.
    pub fn counts(&self) -> bool {
        self.status == Status::Open && self.severity > Severity::Info
    }
}
