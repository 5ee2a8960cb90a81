//! Running a check: whether it can run, which function it is, and which exceptions cover it.

use super::problem::Problem;
use super::{
    Check, Finding, Input, Status, access, admins, connections, cost, drift, environments,
    evidence, jobs, keys, lakes, people, records, roster, rules, teams, temporary, unused,
};
use crate::account::{Account, Object, Source};
use crate::cost::Ledger;
use crate::facts::{Facts, Inputs};
use crate::roster::Comparison;

impl Inputs {
    pub fn has(&self, input: Input) -> bool {
        match input {
            Input::Usage => self.usage.is_some(),
            Input::Log => self.uses.is_some(),
            Input::Roster => self.roster.is_some() || self.directory_failure.is_some(),
            Input::Baseline => self.baseline.is_some(),
            Input::Access => self.access.is_some(),
        }
    }

    /// The input that a check asks for, if it is not here.
    pub(super) fn missing_for(&self, check: Check) -> Option<Input> {
        check.about().asks.filter(|input| !self.has(*input))
    }
}

impl<'a> Facts<'a> {
    /// What a check would need in order to run at all.
    pub fn lacks(self, check: Check) -> Option<String> {
        if let Some(input) = self.inputs.missing_for(check) {
            return Some(input.to_string());
        }
        let schemas_not_requested =
            || !self.account.has_schemas() && self.account.has(Source::Schemas);
        match check {
            Check::DriftSchema if schemas_not_requested() => {
                Some("schema policies (--schemas)".into())
            }
            Check::ApprovalMissing if self.policy.adopted.is_none() => {
                Some("an `adopted` date in the policy".into())
            }
            _ => None,
        }
    }

    pub fn findings(self) -> Vec<Finding> {
        let standing = self.standing_account();
        Check::all()
            .flat_map(|check| self.as_seen_by(check, &standing).run(check))
            .collect()
    }

    pub fn check(self, check: Check) -> Vec<Finding> {
        self.as_seen_by(check, &self.standing_account()).run(check)
    }

    /// `standing` is the standing account, which is worth working out once for many checks.
    pub fn as_seen_by<'b>(self, check: Check, standing: &'b Account) -> Facts<'b>
    where
        'a: 'b,
    {
        self.with(if check.sees_temporary_roles() {
            self.account
        } else {
            standing
        })
    }

    /// On facts that are already as the check is to see them.
    pub fn run(self, check: Check) -> Vec<Finding> {
        let account = self.account;
        let about = check.about();
        if self.inputs.missing_for(check).is_some() {
            return Vec::new();
        }
        if let Some(why) = first_gap(account, &about.needs) {
            return vec![Problem::not_checked(&why).into_finding(check, account)];
        }

        let mut findings: Vec<_> = problems(check, self)
            .into_iter()
            .map(|problem| problem.into_finding(check, account))
            .collect();
        findings.sort_by(|a, b| a.subject.cmp(&b.subject));
        apply_exceptions(self, check, &mut findings);

        if let Some(why) = first_gap(account, &about.uses) {
            let partial = Problem::account(format!("only partly checked: {why}")).unknown();
            findings.push(partial.into_finding(check, account));
        }
        findings
    }
}

/// Why the first of these sources that could not be read is missing.
fn first_gap(account: &Account, sources: &[Source]) -> Option<String> {
    sources.iter().find_map(|source| account.missing(*source))
}

fn apply_exceptions(facts: Facts, check: Check, findings: &mut [Finding]) {
    let today = facts.today();
    let in_force: Vec<_> = facts
        .policy
        .exceptions
        .iter()
        .filter(|exception| exception.check == check.id() && exception.holds_on(today))
        .collect();
    for finding in findings {
        if let (Check::DirectGrant, Object::User(id)) = (check, &finding.object)
            && let Some(user) = facts.account.users.get(id)
            && !facts.keeps_every_direct_role(user)
        {
            continue;
        }
        let covering = in_force
            .iter()
            .find(|exception| exception.is_about(&finding.subject));
        if let Some(&exception) = covering {
            finding.status = Status::Excepted;
            finding.exception = Some(Box::new(exception.clone()));
        }
    }
}

fn problems(check: Check, facts: Facts) -> Vec<Problem> {
    match check {
        Check::LeaverHasAccess => people::leavers_with_access(facts),
        Check::DormantUser => people::dormant(facts),
        Check::StaleInvitation => people::stale_invitations(facts),
        Check::SuspendedUser => people::suspended(facts),
        Check::TooManyAdmins => admins::too_many(facts),
        Check::TooFewAdmins => admins::too_few(facts),
        Check::BreakGlassUnfit => admins::unfit_break_glass(facts),
        Check::KeyUnowned => keys::unowned(facts),
        Check::KeyPersonal => keys::personal(facts),
        Check::KeyTooBroad => keys::too_broad(facts),
        Check::KeyUnused => keys::unused(facts),
        Check::KeyNeverExpires => keys::never_expiring(facts),
        Check::DirectGrant => teams::direct_grants(facts),
        Check::DirectConnectionGrant => teams::direct_connection_grants(facts),
        Check::TeamSpansDestinations => teams::spanning(facts),
        Check::DestinationUnlabelled => environments::unlabelled(facts),
        Check::SharedEnvironment => environments::shared(facts),
        Check::AccountRoleEditsProd => environments::account_roles_editing_prod(facts),
        Check::AnalystEditsProd => environments::analysts_editing_prod(facts),
        Check::AccessUnused => unused::access(facts),
        Check::PlatformConnectorOff => evidence::platform_connector(facts),
        Check::LogExportOff => evidence::log_export(facts),
        Check::ChangeReviewMissing => evidence::change_review(facts),
        Check::ScheduledCheckMissing => evidence::scheduled_check(facts),
        Check::NoWrittenRule => rules::unwritten(facts),
        Check::CanCreateConnections => rules::creators(facts),
        Check::AdminPersonalKey => keys::of_administrators(facts),
        Check::KeyShared => keys::shared(facts),
        Check::KeyRotationOverdue => keys::overdue(facts),
        Check::KeyExpiring => keys::expiring(facts),
        Check::TerraformKeyMissing => keys::terraform(facts),
        Check::EmptyTeam => teams::empty(facts),
        Check::TeamHoldsNothing => teams::holding_nothing(facts),
        Check::ManagerAppointsAdmins => teams::appointing_managers(facts),
        Check::DeprecatedRole => teams::deprecated_roles(facts),
        Check::JobExceeded => jobs::exceeded(facts),
        Check::EndDate => jobs::end_dates(facts),
        Check::SpenderUnapproved => jobs::unapproved_spenders(facts),
        Check::ApprovalMissing => records::missing_approvals(facts),
        Check::CreatorGone => records::creators_gone(facts),
        Check::OwnerGone => records::owners_gone(facts),
        Check::GrantOverdue => temporary::overdue(facts),
        Check::ConnectionBroken => connections::broken(facts),
        Check::ExceptionExpired => records::expired_exceptions(facts),
        Check::ReviewOverdue => records::overdue_review(facts),
        Check::LakeUnrecorded => lakes::unrecorded(facts),
        Check::LakeOverdue => lakes::overdue(facts),
        Check::LakeExposed => lakes::exposed(facts),
        Check::CostDominant => with_usage(facts, cost::dominant),
        Check::CostJump => with_usage(facts, cost::jumped),
        Check::DuplicateSync => with_usage(facts, cost::duplicated),
        Check::CostUnowned => with_usage(facts, cost::unowned),
        Check::BudgetPassed => with_usage(facts, cost::over_budget),
        Check::CommitmentRunsOut => with_usage(facts, cost::commitment_runs_out),
        Check::RosterLeft => with_roster(facts, roster::left),
        Check::RosterUnknown => with_roster(facts, roster::unknown),
        Check::RosterGroups => with_roster(facts, roster::groups),
        Check::AccessDiffers => access::differs(facts),
        Check::DriftConnection => with_baseline(facts, drift::connections),
        Check::DriftDirectGrant => with_baseline(facts, drift::direct_grants),
        Check::DriftTeam => with_baseline(facts, drift::teams),
        Check::DriftAdmin => with_baseline(facts, drift::admins),
        Check::DriftKey => with_baseline(facts, drift::keys),
        Check::DriftSchema => with_baseline(facts, drift::schemas),
    }
}

fn with_usage(facts: Facts, check: fn(Facts, &Ledger) -> Vec<Problem>) -> Vec<Problem> {
    if let Some(Err(why)) = &facts.inputs.usage {
        return vec![Problem::not_checked(why)];
    }
    let Some(ledger) = facts.ledger() else {
        return Vec::new();
    };
    if ledger.usage.span.is_none() {
        return vec![Problem::not_checked("the usage data has no rows")];
    }
    check(facts, &ledger)
}

fn with_roster(facts: Facts, check: fn(&Comparison) -> Vec<Problem>) -> Vec<Problem> {
    match facts.comparison() {
        Some(comparison) => check(&comparison),
        None => Vec::from_iter(
            facts
                .inputs
                .directory_failure
                .as_deref()
                .map(Problem::not_checked),
        ),
    }
}

fn with_baseline(facts: Facts, check: fn(Facts, &Account) -> Vec<Problem>) -> Vec<Problem> {
    match &facts.inputs.baseline {
        Some(baseline) => check(facts, baseline),
        None => Vec::new(),
    }
}
