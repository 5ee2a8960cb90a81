//! From an account, its policy and the time to findings. A file per family; `catalog` lists the checks.

mod admins;
mod catalog;
mod cost;
mod drift;
mod environments;
mod evidence;
mod jobs;
mod keys;
mod lakes;
mod people;
mod records;
mod roster;
mod rules;
mod step;
mod teams;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use catalog::{Check, Input, Severity};
pub use evidence::{CHANGE_REVIEW, SCHEDULED_CHECK};
use jiff::Timestamp;
pub use jobs::Allowance;
pub use records::ACCESS_REVIEW;
use serde::{Deserialize, Serialize};
pub use step::Step;

use crate::{
    account::{Account, DestinationId, Object},
    cost::{Curve, Ledger, Usage},
    policy::{Exception, Policy},
    roster::Roster,
    text,
};

/// Some people lost their way to a lake's write pair, and the task to regenerate it is still open.
#[derive(Clone, Debug, PartialEq)]
pub struct LakeLoss {
    pub lake: DestinationId,
    pub people: Vec<String>,
    pub day: jiff::civil::Date,
}

/// What is known besides the account and its policy. A check that asks for something that is not here does not run.
#[derive(Clone, Debug, Default)]
pub struct CheckInputs {
    /// An error is a source that is set up and could not be read.
    pub usage: Option<Result<Arc<Usage>, String>>,
    pub roster: Option<Arc<Roster>>,
    pub baseline: Option<Arc<Account>>,
    pub lake_losses: Vec<LakeLoss>,
}

impl CheckInputs {
    pub fn has(&self, input: Input) -> bool {
        match input {
            Input::Usage => self.usage.is_some(),
            Input::Roster => self.roster.is_some(),
            Input::Baseline => self.baseline.is_some(),
        }
    }
}

static NOTHING: CheckInputs = CheckInputs {
    usage: None,
    roster: None,
    baseline: None,
    lake_losses: Vec::new(),
};

/// All that a check or a planner may look at.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub account: &'a Account,
    pub policy: &'a Policy,
    pub now: Timestamp,
    pub inputs: &'a CheckInputs,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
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
    /// The exception that covers it.
    pub exception: Option<Exception>,
    /// For `exception-expired`: the exception that has run out.
    pub expired_exception: Option<Exception>,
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
        Self {
            status: Status::Unknown,
            ..self
        }
    }

    fn informs_if(self, only_informs: bool) -> Self {
        if only_informs {
            Self {
                severity: Severity::Info,
                ..self
            }
        } else {
            self
        }
    }
}

/// One check at work.
struct Probe<'a> {
    check: Check,
    account: &'a Account,
    policy: &'a Policy,
    now: Timestamp,
    inputs: &'a CheckInputs,
}

impl Probe<'_> {
    fn facts(&self) -> Facts<'_> {
        Facts {
            account: self.account,
            policy: self.policy,
            now: self.now,
            inputs: self.inputs,
        }
    }

    fn unchecked(&self, why: &str) -> Finding {
        self.found(Object::Account, format!("not checked: {why}"))
            .unknown()
    }

    fn with_usage(&self, check: fn(&Probe, &Ledger) -> Vec<Finding>) -> Vec<Finding> {
        match (&self.inputs.usage, self.facts().ledger()) {
            (_, Some(ledger)) if ledger.usage.span.is_some() => check(self, &ledger),
            (Some(Err(why)), _) => vec![self.unchecked(why)],
            (_, ledger) => ledger
                .map(|_| self.unchecked("the usage data has no rows"))
                .into_iter()
                .collect(),
        }
    }

    fn with_roster(
        &self,
        check: fn(&Probe, &crate::roster::Comparison) -> Vec<Finding>,
    ) -> Vec<Finding> {
        self.facts()
            .comparison()
            .map(|comparison| check(self, &comparison))
            .unwrap_or_default()
    }

    fn with_baseline(&self, check: fn(&Probe, &Account) -> Vec<Finding>) -> Vec<Finding> {
        self.inputs
            .baseline
            .as_ref()
            .map(|baseline| check(self, baseline))
            .unwrap_or_default()
    }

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
            expired_exception: None,
        }
    }

    /// A finding about something that the account does not list.
    fn found_named(&self, subject: &str, message: impl Into<String>) -> Finding {
        Finding {
            subject: subject.to_owned(),
            ..self.found(Object::Account, message)
        }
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
            Check::AdminPersonalKey => keys::of_administrators(self),
            Check::KeyShared => keys::shared(self),
            Check::KeyRotationOverdue => keys::overdue(self),
            Check::KeyExpiring => keys::expiring(self),
            Check::TerraformKeyMissing => keys::terraform(self),
            Check::EmptyTeam => teams::empty(self),
            Check::ManagerAppointsAdmins => teams::appointing_managers(self),
            Check::DeprecatedRole => teams::deprecated_roles(self),
            Check::JobExceeded => jobs::exceeded(self),
            Check::EndDate => jobs::end_dates(self),
            Check::SpenderUnapproved => jobs::unapproved_spenders(self),
            Check::ApprovalMissing => records::approvals(self),
            Check::CreatorGone => records::orphans(self),
            Check::ExceptionExpired => records::expired_exceptions(self),
            Check::ReviewOverdue => records::overdue_review(self),
            Check::LakeUnrecorded => lakes::unrecorded(self),
            Check::LakeOverdue => lakes::overdue(self),
            Check::LakeExposed => lakes::exposed(self),
            Check::CostDominant => self.with_usage(cost::dominant),
            Check::CostJump => self.with_usage(cost::jumped),
            Check::DuplicateSync => self.with_usage(cost::duplicated),
            Check::CostUnowned => self.with_usage(cost::unowned),
            Check::BudgetPassed => self.with_usage(cost::over_budget),
            Check::RosterLeft => self.with_roster(roster::left),
            Check::RosterUnknown => self.with_roster(roster::unknown),
            Check::RosterGroups => self.with_roster(roster::groups),
            Check::DriftConnection => self.with_baseline(drift::connections),
            Check::DriftDirectGrant => self.with_baseline(drift::direct_grants),
            Check::DriftAdmin => self.with_baseline(drift::admins),
            Check::DriftKey => self.with_baseline(drift::keys),
            Check::DriftSchema => self.with_baseline(drift::schemas),
        }
    }
}

impl<'a> Facts<'a> {
    pub fn new(account: &'a Account, policy: &'a Policy, now: Timestamp) -> Self {
        Self {
            account,
            policy,
            now,
            inputs: &NOTHING,
        }
    }

    /// The usage, at the policy's prices.
    pub fn ledger(self) -> Option<Ledger<'a>> {
        Some(Ledger {
            usage: self.inputs.usage.as_ref()?.as_ref().ok()?,
            curve: Curve::new(&self.policy.cost, None),
        })
    }

    pub fn comparison(self) -> Option<crate::roster::Comparison<'a>> {
        Some(
            self.inputs
                .roster
                .as_ref()?
                .compare(self.account, self.policy, text::day(self.now)),
        )
    }

    /// The same facts about another state of the account.
    pub fn with<'b>(self, account: &'b Account) -> Facts<'b>
    where
        'a: 'b,
    {
        Facts { account, ..self }
    }

    /// What a check would need in order to run at all.
    pub fn lacks(self, check: Check) -> Option<String> {
        let input = check
            .about()
            .asks
            .filter(|input| !self.inputs.has(*input))
            .map(|input| input.to_string());
        input.or(match check {
            Check::DriftSchema
                if !self.account.has_schemas()
                    && self.account.has(crate::account::Source::Schemas) =>
            {
                Some("schema policies (--schemas)".into())
            }
            Check::ApprovalMissing if self.policy.adopted.is_none() => {
                Some("an `adopted` date in the policy".into())
            }
            _ => None,
        })
    }

    pub fn findings(self) -> Vec<Finding> {
        Check::all().flat_map(|check| self.check(check)).collect()
    }

    pub fn check(self, check: Check) -> Vec<Finding> {
        let Self {
            account,
            policy,
            now,
            inputs,
        } = self;
        if check.about().asks.is_some_and(|input| !inputs.has(input)) {
            return Vec::new();
        }
        let probe = Probe {
            check,
            account,
            policy,
            now,
            inputs,
        };
        let missing = |sources: &[_]| sources.iter().find_map(|source| account.missing(*source));
        if let Some(why) = missing(&check.about().needs) {
            return vec![probe.unchecked(&why)];
        }
        let mut findings = probe.run();
        findings.sort_by(|a, b| a.subject.cmp(&b.subject));
        let in_force: Vec<_> = policy
            .exceptions
            .iter()
            .filter(|exception| {
                exception.check == check.id() && exception.expires.0 >= text::day(now)
            })
            .collect();
        for finding in &mut findings {
            if let Some(exception) = in_force.iter().find(|exception| {
                exception
                    .subject
                    .trim()
                    .eq_ignore_ascii_case(&finding.subject)
            }) {
                finding.status = Status::Excepted;
                finding.exception = Some((*exception).clone());
            }
        }
        findings.extend(missing(&check.about().uses).map(|why| {
            probe
                .found(Object::Account, format!("only partly checked: {why}"))
                .unknown()
        }));
        findings
    }
}
