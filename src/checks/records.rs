//! What should be on record, and records that have run out.

use jiff::Timestamp;

use super::{Finding, Probe};
use crate::{
    account::{Creator, Object},
    policy::PlaceNote,
    text,
};

/// The attestation that signing off a quarterly review records.
pub const ACCESS_REVIEW: &str = "access-review";

pub fn approvals(probe: &Probe) -> Vec<Finding> {
    let Probe {
        account, policy, ..
    } = *probe;
    let Some(adopted) = policy.adopted else {
        return Vec::new();
    };
    let judge = |object: Object, created: Option<Timestamp>, note: Option<&PlaceNote>| {
        let created = created.map(text::day).filter(|day| *day >= adopted.0)?;
        let note = note.cloned().unwrap_or_default();
        let fields = [
            ("owner", note.owner.is_none()),
            ("approver", note.approver.is_none()),
            ("ticket", note.ticket.is_none()),
            ("date", note.approved.is_none()),
        ];
        let missing: Vec<_> = fields
            .into_iter()
            .filter_map(|(field, missing)| missing.then_some(field))
            .collect();
        (!missing.is_empty()).then(|| {
            probe.found(
                object,
                format!(
                    "created on {created}, and its approval lacks the {}",
                    text::list(missing)
                ),
            )
        })
    };
    let destinations = account.destinations.values().filter_map(|found| {
        judge(
            Object::Destination(found.id.clone()),
            found.created_at,
            policy.destination(found),
        )
    });
    // The Platform Connector copies no company data and costs nothing.
    let connections = account
        .connections
        .values()
        .filter(|found| !found.is_platform());
    destinations
        .chain(connections.filter_map(|found| {
            judge(
                Object::Connection(found.id.clone()),
                found.created_at,
                policy.connection(account, found),
            )
        }))
        .collect()
}

pub fn orphans(probe: &Probe) -> Vec<Finding> {
    let findings = probe
        .account
        .connections
        .values()
        .filter(|connection| !connection.is_platform())
        .filter_map(|connection| {
            let message = match probe.account.creator(connection) {
                Creator::User(user) if user.suspended => {
                    format!("its creator, {}, is suspended", user.email)
                }
                Creator::GoneOrKey(id) => {
                    return Some(
                        probe
                            .found(
                                Object::Connection(connection.id.clone()),
                                format!("its creator, {id}, is a deleted user or a key"),
                            )
                            .unknown(),
                    );
                }
                Creator::Gone(id) => format!("its creator, {id}, is no longer in the account"),
                _ => return None,
            };
            let owned = probe
                .policy
                .connection(probe.account, connection)
                .is_some_and(|note| note.owner.is_some());
            (!owned).then(|| probe.found(Object::Connection(connection.id.clone()), message))
        });
    findings.collect()
}

pub fn expired_exceptions(probe: &Probe) -> Vec<Finding> {
    let mut findings = Vec::new();
    for exception in &probe.policy.exceptions {
        if exception.expires.0 >= text::day(probe.now) {
            continue;
        }
        let subject = format!("{} ({})", exception.subject, exception.check);
        let message = format!(
            "the exception ran out on {}: {}",
            exception.expires, exception.reason
        );
        findings.push(Finding {
            expired_exception: Some(exception.clone()),
            ..probe.found_named(&subject, message)
        });
    }
    findings
}

pub fn overdue_review(probe: &Probe) -> Vec<Finding> {
    let last = probe
        .policy
        .attestations
        .get(ACCESS_REVIEW)
        .map(|review| review.date);
    let overdue = last
        .or(probe.policy.adopted)
        .filter(|since| since.days_before(probe.now) > probe.policy.thresholds.review_days.into());
    let what = if last.is_some() {
        "the last access review was signed off on"
    } else {
        "no access review has been signed off since the policy was adopted on"
    };
    overdue
        .map(|since| probe.found(Object::Account, format!("{what} {since}")))
        .into_iter()
        .collect()
}
