//! The report's section on temporary grants.

use itertools::Itertools;

use super::AuditReport;
use crate::document::{Block, or_not_recorded, table};
use crate::facts::{Facts, PastTerm};
use crate::policy::TemporaryGrant;
use crate::text;

pub fn grants(report: &AuditReport) -> Vec<Block> {
    let facts = report.facts;
    let past = facts.inputs.past_terms.values().flatten().collect_vec();
    let mut rows = Vec::new();
    for term in past.iter().sorted_by_key(|term| term.granted_at) {
        let last_day = term.taken_at.or(term.dropped_at).map(text::day);
        if text::day(term.granted_at.max(jiff::Timestamp::UNIX_EPOCH)) <= report.until
            && last_day.is_none_or(|day| day >= report.since)
        {
            let by = (!term.by.is_empty())
                .then(|| format!("{} at {}", term.by, text::moment(term.granted_at)));
            rows.push(row(facts, as_it_stands(facts, term), by, fate(facts, term)));
        }
    }
    for (label, grant) in &facts.policy.temporary {
        if !past.iter().any(|term| term.label == *label) {
            rows.push(row(facts, grant, None, state_now(facts, grant)));
        }
    }
    if rows.is_empty() {
        return Vec::new();
    }
    vec![table(
        [
            "Who",
            "Role",
            "Reason",
            "Given by",
            "Was to end",
            "What became of it",
        ],
        rows,
    )]
}

/// Someone may have edited a running term in the policy.
fn as_it_stands<'a>(facts: Facts<'a>, term: &'a PastTerm) -> &'a TemporaryGrant {
    let running = facts.policy.temporary.get(&term.label);
    running
        .filter(|_| term.dropped_at.is_none())
        .unwrap_or(&term.grant)
}

fn row(facts: Facts, grant: &TemporaryGrant, by: Option<String>, fate: String) -> [String; 6] {
    [
        facts.account.holder_name(&grant.holder),
        facts.account.describe_grant(&grant.scope, &grant.role),
        grant.reason.clone(),
        or_not_recorded(by.as_ref()),
        text::moment(grant.until),
        fate,
    ]
}

fn fate(facts: Facts, term: &PastTerm) -> String {
    match (term.taken_at, term.dropped_at) {
        _ if !term.was_given => "never given".into(),
        (Some(at), _) => format!("ended at {}", text::moment(at)),
        (None, Some(at)) => format!(
            "closed at {} with no write: it had been extended, made permanent or removed elsewhere",
            text::moment(at)
        ),
        (None, None) => state_now(facts, as_it_stands(facts, term)),
    }
}

fn state_now(facts: Facts, grant: &TemporaryGrant) -> String {
    let account = facts.account;
    let held = account.role_of(&grant.holder, &grant.scope);
    if !account.is_complete() {
        "unknown".into()
    } else if account.roles.covers(held, Some(&grant.role)) || grant.is_held(account) {
        format!("still held, {}", grant.time_left(facts.now))
    } else {
        "not held now".into()
    }
}
