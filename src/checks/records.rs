//! What should be on record, and records that have run out.

use itertools::Itertools;
use jiff::Timestamp;

use super::problem::Problem;
use crate::account::Creator;
use crate::facts::Facts;
use crate::policy::{Day, Ownership, PlaceNote};
use crate::text;

/// The attestation that signing off a quarterly review records.
pub const ACCESS_REVIEW: &str = "access-review";

pub fn missing_approvals(facts: Facts) -> Vec<Problem> {
    let Facts {
        account, policy, ..
    } = facts;
    let Some(adopted) = policy.adopted else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    for destination in account.destinations.values() {
        let note = policy.destination(destination);
        if let Some(message) = approval_gap(adopted, destination.created_at, note) {
            problems.push(Problem::destination(destination, message));
        }
    }
    for connection in account.connections.values() {
        // The Platform Connector copies no company data and costs nothing.
        if connection.is_platform() {
            continue;
        }
        let note = policy.connection(account, connection);
        if let Some(message) = approval_gap(adopted, connection.created_at, note) {
            problems.push(Problem::connection(connection, message));
        }
    }
    problems
}

/// What the approval lacks, for something that was created once the policy had been adopted.
fn approval_gap(
    adopted: Day,
    created_at: Option<Timestamp>,
    note: Option<&PlaceNote>,
) -> Option<String> {
    let created = text::day(created_at?);
    if created < adopted.0 {
        return None;
    }
    let approval = note.cloned().unwrap_or_default();
    let mut missing = Vec::new();
    if approval.owner.is_none() {
        missing.push("owner");
    }
    if approval.approver.is_none() {
        missing.push("approver");
    }
    if approval.ticket.is_none() {
        missing.push("ticket");
    }
    if approval.approved.is_none() {
        missing.push("date");
    }
    if missing.is_empty() {
        return None;
    }
    let fields = text::list(missing);
    Some(format!(
        "created on {created}, and its approval lacks the {fields}"
    ))
}

pub fn creators_gone(facts: Facts) -> Vec<Problem> {
    let Facts {
        account, policy, ..
    } = facts;
    let mut problems = Vec::new();
    for connection in account.connections.values() {
        if connection.is_platform() {
            continue;
        }
        let message = match account.creator(connection) {
            Creator::User(user) if user.suspended => {
                format!("its creator, {}, is suspended", user.email)
            }
            Creator::Gone(id) => format!("its creator is no longer in the account (user id {id})"),
            Creator::GoneOrKey(id) => {
                let doubt = format!("its creator, {id}, is a deleted user or a key");
                problems.push(Problem::connection(connection, doubt).unknown());
                continue;
            }
            Creator::User(_) | Creator::Key(_) | Creator::Fivetran | Creator::Unrecorded => {
                continue;
            }
        };
        let note = policy.connection(account, connection);
        if note.is_none_or(|note| note.owner.is_none()) {
            problems.push(Problem::connection(connection, message));
        }
    }
    problems
}

/// An owner that is no address may be a team or a department, and is taken on trust.
pub fn owners_gone(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let mut problems = Vec::new();
    for Ownership { object, owner, .. } in facts.policy.ownerships(account) {
        let fate = match account
            .users_with_address(&owner)
            .min_by_key(|user| user.suspended)
        {
            Some(user) if user.suspended => "suspended",
            None if owner.contains('@') => "not in the account",
            _ => continue,
        };
        problems.push((object, format!("its owner, {owner}, is {fate}")));
    }
    let each_once = problems.into_iter().unique_by(|(object, _)| object.clone());
    each_once
        .map(|(object, message)| Problem::new(object, message))
        .collect()
}

pub fn expired_exceptions(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for exception in &facts.policy.exceptions {
        if exception.holds_on(facts.today()) {
            continue;
        }
        let subject = format!("{} ({})", exception.subject, exception.check);
        let message = format!(
            "the exception ran out on {}: {}",
            exception.expires, exception.reason
        );
        problems.push(Problem::unlisted(&subject, message).with_expired_exception(exception));
    }
    problems
}

pub fn overdue_review(facts: Facts) -> Vec<Problem> {
    let policy = facts.policy;
    let last_review = policy.attestations.get(ACCESS_REVIEW);
    let Some(since) = last_review.map(|review| review.date).or(policy.adopted) else {
        return Vec::new();
    };
    if since.days_before(facts.now) <= policy.thresholds.review_days.into() {
        return Vec::new();
    }
    let message = match last_review {
        Some(_) => format!("the last access review was signed off on {since}"),
        None => {
            format!("no access review has been signed off since the policy was adopted on {since}")
        }
    };
    vec![Problem::account(message)]
}
