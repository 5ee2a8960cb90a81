//! Findings as people read them: one line for one cause, the worst first.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Check, Finding, Severity, Status};
use crate::account::{Account, Object};
use crate::text;

/// What the findings on one line have in common. The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CauseKey {
    pub status: Status,
    severity: Reverse<Severity>,
    pub check: Check,
}

impl CauseKey {
    pub fn of(finding: &Finding) -> Self {
        Self {
            status: finding.status,
            severity: Reverse(finding.severity),
            check: finding.check,
        }
    }

    /// A check's findings share a line whatever their severities, apart from those that only
    /// inform.
    pub fn covers(self, finding: &Finding) -> bool {
        self.line() == Self::of(finding).line()
    }

    fn line(self) -> (Status, Check, bool) {
        (self.status, self.check, self.severity() == Severity::Info)
    }

    pub fn severity(self) -> Severity {
        self.severity.0
    }
}

pub struct CommonCause<'a> {
    pub key: CauseKey,
    /// Never empty.
    pub findings: Vec<&'a Finding>,
}

impl CommonCause<'_> {
    /// "26 people can spend money and cannot see the bill", or a single finding's own words.
    pub fn summary(&self, account: &Account) -> String {
        if let [only] = self.findings[..] {
            return only.sentence(account);
        }
        let count = text::thousands(self.findings.len() as u64);
        let about = self.key.check.about();
        match self.key.status {
            Status::Unknown => format!("{count} could not be checked: {}", about.title),
            Status::Open | Status::Excepted => format!("{count} {}", about.several),
        }
    }
}

impl Finding {
    /// The subject's short name, and the message.
    pub fn sentence(&self, account: &Account) -> String {
        let name = match &self.object {
            // The subject also names the place, which the message does anyway.
            Object::Team(_) if self.mismatch.is_some() => account.name_of(&self.object),
            _ => self.short_subject(account),
        };
        match &self.object {
            Object::Account if self.subject == account.name_of(&self.object) => {
                text::capitalised(&self.message)
            }
            Object::Key(_) => format!("Key {name}: {}", self.message),
            Object::Team(_) => format!("Team {name}: {}", self.message),
            _ => format!("{name}: {}", self.message),
        }
    }

    pub fn short_subject(&self, account: &Account) -> String {
        match &self.object {
            Object::User(_) if account.contains(&self.object) => account.short_name(&self.object),
            _ => self.subject.clone(),
        }
    }
}

pub fn by_cause<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<CommonCause<'a>> {
    let worst_first = findings
        .into_iter()
        .sorted_by_key(|finding| CauseKey::of(finding));
    let mut causes: Vec<CommonCause> = Vec::new();
    for finding in worst_first {
        match causes.iter_mut().rfind(|cause| cause.key.covers(finding)) {
            Some(cause) => cause.findings.push(finding),
            None => causes.push(CommonCause {
                key: CauseKey::of(finding),
                findings: vec![finding],
            }),
        }
    }
    causes
}
