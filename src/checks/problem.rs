//! What the function of a check reports, before it is given the check's id and severity.

use serde_json::Value;

use super::{Check, Finding, Severity, Status};
use crate::access_file::Mismatch;
use crate::account::{Account, Connection, Destination, Key, Object, Team, User};
use crate::policy::Exception;

pub struct Problem {
    object: Object,
    /// In place of the object's name.
    subject: Option<String>,
    /// In place of the check's own.
    severity: Option<Severity>,
    status: Status,
    message: String,
    fingerprint: Option<String>,
    expired_exception: Option<Box<Exception>>,
    mismatch: Option<Box<Mismatch>>,
}

impl Problem {
    pub fn new(object: Object, message: impl Into<String>) -> Self {
        Self {
            object,
            subject: None,
            severity: None,
            status: Status::Open,
            message: message.into(),
            fingerprint: None,
            expired_exception: None,
            mismatch: None,
        }
    }

    pub fn account(message: impl Into<String>) -> Self {
        Self::new(Object::Account, message)
    }

    pub fn user(user: &User, message: impl Into<String>) -> Self {
        Self::new(Object::User(user.id.clone()), message)
    }

    pub fn team(team: &Team, message: impl Into<String>) -> Self {
        Self::new(Object::Team(team.id.clone()), message)
    }

    pub fn destination(destination: &Destination, message: impl Into<String>) -> Self {
        Self::new(Object::Destination(destination.id.clone()), message)
    }

    pub fn connection(connection: &Connection, message: impl Into<String>) -> Self {
        Self::new(Object::Connection(connection.id.clone()), message)
    }

    pub fn key(key: &Key, message: impl Into<String>) -> Self {
        Self::new(Object::Key(key.id.clone()), message)
    }

    /// About something that the account does not list.
    pub fn unlisted(subject: &str, message: impl Into<String>) -> Self {
        Self {
            subject: Some(subject.to_owned()),
            ..Self::account(message)
        }
    }

    pub fn of_mismatch(mismatch: Mismatch, account: &Account) -> Self {
        let problem = Self::new(mismatch.object(), mismatch.describe(account));
        Self {
            subject: Some(mismatch.subject(account)),
            mismatch: Some(Box::new(mismatch)),
            ..problem
        }
    }

    /// The check could not be made at all.
    pub fn not_checked(why: &str) -> Self {
        Self::account(format!("not checked: {why}")).unknown()
    }

    /// It may or may not be a problem: the data to tell is missing.
    pub fn unknown(self) -> Self {
        Self {
            status: Status::Unknown,
            ..self
        }
    }

    /// About someone who has left. One who is kept for their API key, with no role, can do little.
    pub fn leaver(user: &User, message: String) -> Self {
        if user.grants.is_empty() && user.has_api_key == Some(true) {
            return Self::user(user, message + "; only their user and its API key remain")
                .rated(Severity::Low);
        }
        Self::user(user, message)
    }

    /// Worth knowing, and nothing to act on.
    pub fn info(self) -> Self {
        self.rated(Severity::Info)
    }

    pub fn rated(self, severity: Severity) -> Self {
        Self {
            severity: Some(severity),
            ..self
        }
    }

    /// See [`Finding::fingerprint`].
    pub fn with_fingerprint(self, data: Value) -> Self {
        Self {
            fingerprint: Some(data.to_string()),
            ..self
        }
    }

    pub fn with_expired_exception(self, exception: &Exception) -> Self {
        Self {
            expired_exception: Some(Box::new(exception.clone())),
            ..self
        }
    }

    pub fn into_finding(self, check: Check, account: &Account) -> Finding {
        Finding {
            check,
            subject: self
                .subject
                .unwrap_or_else(|| account.name_of(&self.object)),
            object: self.object,
            severity: self.severity.unwrap_or(check.about().severity),
            status: self.status,
            message: self.message,
            fingerprint: self.fingerprint,
            exception: None,
            expired_exception: self.expired_exception,
            mismatch: self.mismatch,
        }
    }
}

/// A small account is told about teams and environments, and not held to them.
pub fn info_if_small(account: &Account, problems: Vec<Problem>) -> Vec<Problem> {
    if account.is_small() {
        return problems.into_iter().map(Problem::info).collect();
    }
    problems
}
