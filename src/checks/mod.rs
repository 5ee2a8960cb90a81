//! From an account, its policy and the time to findings. A file per family; `catalog` lists the checks.

mod admins;
mod catalog;
mod environments;
mod evidence;
mod keys;
mod people;
mod rules;
mod teams;
#[cfg(test)]
mod tests;

pub use catalog::{Check, Severity};
pub use evidence::{CHANGE_REVIEW, SCHEDULED_CHECK};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    account::{Account, Object},
    policy::{Exception, Policy},
    text,
};

/// All that a check or a planner may look at.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub account: &'a Account,
    pub policy: &'a Policy,
    pub now: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Open,
    Unknown,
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
    pub exception: Option<Exception>,
}

impl Finding {
    /// The same from one run to the next.
    pub fn key(&self) -> String {
        format!("{} {}", self.check, self.subject)
    }

    /// Whether someone should do something about it.
    pub fn counts(&self) -> bool {
        self.status == Status::Open && self.severity > Severity::Info
    }

    fn unknown(self) -> Self {
        Self { status: Status::Unknown, ..self }
    }

    fn informs_if(self, only_informs: bool) -> Self {
        if only_informs { Self { severity: Severity::Info, ..self } } else { self }
    }
}

/// One check at work.
struct Probe<'a> {
    check: Check,
    account: &'a Account,
    policy: &'a Policy,
    now: Timestamp,
}

impl Probe<'_> {
    fn found(&self, object: Object, message: impl Into<String>) -> Finding {
        let (check, subject) = (self.check, self.account.name_of(&object));
        Finding {
            check,
            object,
            subject,
            severity: check.about().severity,
            status: Status::Open,
            message: message.into(),
            exception: None,
        }
    }

    /// A finding about something that the account does not list.
    fn found_named(&self, subject: &str, message: impl Into<String>) -> Finding {
        Finding { subject: subject.to_owned(), ..self.found(Object::Account, message) }
    }

    fn run(&self) -> Vec<Finding> {
        match self.check {
            Check::DormantUser => people::dormant(self),
            Check::StaleInvitation => people::stale_invitations(self),
            Check::SuspendedUser => people::suspended(self),
            Check::TooManyAdmins => admins::too_many(self),
            Check::TooFewAdmins => admins::too_few(self),
            Check::BreakGlassUnfit => admins::unfit_break_glass(self),
            Check::KeyUnowned => keys::unowned(self),
            Check::KeyPersonal => keys::personal(self),
            Check::KeyTooBroad => keys::too_broad(self),
            Check::KeyUnused => keys::unused(self),
            Check::KeyNeverExpires => keys::never_expiring(self),
            Check::DirectGrant => teams::direct_grants(self),
            Check::DirectConnectionGrant => teams::direct_connection_grants(self),
            Check::TeamSpansDestinations => teams::spanning(self),
            Check::DestinationUnlabelled => environments::unlabelled(self),
            Check::SharedEnvironment => environments::shared(self),
            Check::AnalystEditsProd => environments::analysts_editing_prod(self),
            Check::PlatformConnectorOff => evidence::platform_connector(self),
            Check::LogExportOff => evidence::log_export(self),
            Check::ChangeReviewMissing => {
                evidence::unsaved(self, CHANGE_REVIEW, "no change-review query has been saved")
            }
            Check::ScheduledCheckMissing => {
                evidence::unsaved(self, SCHEDULED_CHECK, "no scheduled check has been saved")
            }
            Check::NoWrittenRule => rules::unwritten(self),
            Check::CanCreateConnections => rules::creators(self),
        }
    }
}

impl<'a> Facts<'a> {
    pub fn new(account: &'a Account, policy: &'a Policy, now: Timestamp) -> Self {
        Self { account, policy, now }
    }

    /// The same facts about another state of the account.
    pub fn with<'b>(self, account: &'b Account) -> Facts<'b>
    where
        'a: 'b,
    {
        Facts { account, ..self }
    }

    pub fn findings(self) -> Vec<Finding> {
        Check::all().flat_map(|check| self.check(check)).collect()
    }

    pub fn check(self, check: Check) -> Vec<Finding> {
        let Self { account, policy, now } = self;
        let probe = Probe { check, account, policy, now };
        let missing = |sources: &[_]| sources.iter().find_map(|source| account.missing(*source));
        if let Some(why) = missing(&check.about().needs) {
            return vec![probe.found(Object::Account, format!("not checked: {why}")).unknown()];
        }
        let mut findings = probe.run();
        findings.sort_by(|a, b| a.subject.cmp(&b.subject));
        let in_force: Vec<_> = policy
            .exceptions
            .iter()
            .filter(|exception| exception.check == check.id() && exception.expires.0 >= text::day(now))
            .collect();
        for finding in &mut findings {
            if let Some(exception) =
                in_force.iter().find(|exception| exception.subject.trim().eq_ignore_ascii_case(&finding.subject))
            {
                finding.status = Status::Excepted;
                finding.exception = Some((*exception).clone());
            }
        }
        findings.extend(
            missing(&check.about().uses)
                .map(|why| probe.found(Object::Account, format!("only partly checked: {why}")).unknown()),
        );
        findings
    }
}
