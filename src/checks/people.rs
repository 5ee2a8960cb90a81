//! People who should probably no longer be here. Each is reported once, under the plainest reason.

use super::Severity;
use super::problem::Problem;
use crate::account::{Account, User};
use crate::facts::{Facts, WhyLeft};
use crate::policy::Policy;
use crate::text;

pub fn dormant(facts: Facts) -> Vec<Problem> {
    let policy = facts.policy;
    if !facts.account.users.is_empty() && !knows_logins(facts.account) {
        return vec![Problem::not_checked(
            "Fivetran gives no last login for anyone",
        )];
    }
    let mut problems = Vec::new();
    for user in facts.account.users.values() {
        if !is_expected_to_log_in(policy, user) {
            continue;
        }
        let Some(days) = user.idle_days(facts.now) else {
            let message = "Fivetran gives neither a last login nor a creation date";
            problems.push(Problem::user(user, message).unknown());
            continue;
        };
        if days < policy.thresholds.dormant_days.into() {
            continue;
        }
        let message = match user.logged_in_at {
            Some(_) => format!("no login for {days} days"),
            None => format!("added {days} days ago and never logged in"),
        };
        problems.push(match power_over_prod(facts, user) {
            Some(power) => Problem::user(user, format!("{message}; {power}")).rated(Severity::High),
            None => Problem::user(user, message),
        });
    }
    problems
}

pub fn stale_invitations(facts: Facts) -> Vec<Problem> {
    let policy = facts.policy;
    let mut problems = Vec::new();
    for user in facts.account.users.values() {
        if !user.invited || user.suspended || policy.is_service(user) {
            continue;
        }
        if let Some(days) = user.idle_days(facts.now)
            && days >= policy.thresholds.invitation_days.into()
        {
            let message = format!("invited {days} days ago and never accepted");
            problems.push(Problem::user(user, message));
        }
    }
    problems
}

pub fn suspended(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for user in facts.account.users.values().filter(|user| user.suspended) {
        let message = format!("suspended; last login {}", user.last_login(facts.now));
        problems.push(Problem::user(user, message));
    }
    problems
}

/// Someone whom a roster or their last day shows gone is `roster-left` or `end-date` instead.
pub fn leavers_with_access(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let mut problems = Vec::new();
    for user in account.users.values() {
        let is_shut_out = user.suspended && user.has_api_key == Some(false);
        if user.grants.is_empty() || is_shut_out {
            continue;
        }
        if let Some(why @ WhyLeft::Offboarded(_)) = facts.has_left(user) {
            let holds = account.describe_grants(&user.grants);
            problems.push(Problem::user(user, format!("{why}, and has {holds}")));
        }
    }
    problems
}

fn knows_logins(account: &Account) -> bool {
    account
        .users
        .values()
        .any(|user| user.logged_in_at.is_some())
}

fn is_expected_to_log_in(policy: &Policy, user: &User) -> bool {
    user.can_log_in() && !policy.is_service(user) && !policy.is_break_glass(user)
}

/// What makes an unused login worth taking over.
fn power_over_prod(facts: Facts, user: &User) -> Option<String> {
    let Facts {
        account, policy, ..
    } = facts;
    if account.is_admin(user) {
        return Some("an administrator".into());
    }
    let mut reaches = facts.reaches(user);
    reaches.retain(|id, reach| reach.can_change() && policy.label(account, id).is_prod());
    let places = text::list(reaches.keys().map(|id| account.destination_name(id)));
    (!places.is_empty()).then(|| format!("can change {places}"))
}

impl Facts<'_> {
    /// Whether they have left, or step 1 flags them: dormant, suspended, or invited long ago.
    pub fn is_away(self, user: &User) -> bool {
        let limits = &self.policy.thresholds;
        let is_idle_for = |days: u32| user.idle_days(self.now) >= Some(days.into());
        if user.suspended || self.has_left(user).is_some() {
            return true;
        }
        if user.invited {
            return !self.policy.is_service(user) && is_idle_for(limits.invitation_days);
        }
        is_expected_to_log_in(self.policy, user)
            && is_idle_for(limits.dormant_days)
            && knows_logins(self.account)
    }
}
