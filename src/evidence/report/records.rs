//! The report's sections on what was found, and what people decided.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::Timestamp;

use crate::account::Object;
use crate::checks::{Finding, Status};
use crate::document::{Block, or_not_recorded, table_or};
use crate::facts::Facts;
use crate::policy::PlaceNote;
use crate::text;

pub fn findings(facts: Facts, findings: &[Finding]) -> Vec<Block> {
    vec![
        open_findings(findings),
        Block::Heading("Exceptions".into()),
        exceptions(facts, findings),
    ]
}

fn open_findings(findings: &[Finding]) -> Block {
    let open = findings.iter().filter(|finding| finding.counts());
    let mut rows = Vec::new();
    for finding in open.sorted_by_key(|finding| Reverse(finding.severity)) {
        rows.push([
            finding.severity.to_string(),
            finding.check.to_string(),
            finding.subject.clone(),
            finding.message.clone(),
        ]);
    }
    let head = ["Severity", "Check", "Subject", "Finding"];
    table_or(head, rows, "No finding is open.")
}

fn exceptions(facts: Facts, findings: &[Finding]) -> Block {
    let mut rows = Vec::new();
    for exception in &facts.policy.exceptions {
        let is_needed = findings.iter().any(|finding| {
            finding.status == Status::Excepted && finding.exception.as_deref() == Some(exception)
        });
        let remark = if exception.expires.0 < text::day(facts.now) {
            " (expired)"
        } else if is_needed {
            ""
        } else {
            " (no longer needed)"
        };
        rows.push([
            exception.check.clone(),
            exception.subject.clone(),
            exception.reason.clone(),
            or_not_recorded(exception.by.as_ref()),
            format!("{}{remark}", exception.expires),
        ]);
    }
    let head = ["Check", "Subject", "Reason", "By", "Until"];
    table_or(head, rows, "No finding has been excepted.")
}

pub fn approvals(facts: Facts) -> Vec<Block> {
    let Facts {
        account, policy, ..
    } = facts;
    let mut rows = Vec::new();
    for destination in account.destinations.values() {
        let object = Object::Destination(destination.id.clone());
        let note = policy.destination(destination);
        rows.extend(approval_row(facts, &object, destination.created_at, note));
    }
    for connection in account.connections.values() {
        if connection.is_platform() {
            continue;
        }
        let object = Object::Connection(connection.id.clone());
        let note = policy.connection(account, connection);
        rows.extend(approval_row(facts, &object, connection.created_at, note));
    }
    rows.sort();

    let rule = match policy.adopted {
        Some(day) => format!(
            "Connections and destinations created since {day} need an approval. \
             Listed are those, and any other that has one."
        ),
        None => "The policy has no date of adoption, so nothing needs an approval yet.".into(),
    };
    let head = ["What", "Created", "Owner", "Approver", "Ticket", "Approved"];
    vec![
        Block::Text(rule),
        table_or(head, rows, "No approval is recorded."),
    ]
}

/// `None` for something that neither needs an approval nor has one.
fn approval_row(
    facts: Facts,
    object: &Object,
    created_at: Option<Timestamp>,
    note: Option<&PlaceNote>,
) -> Option<[String; 6]> {
    let created = created_at.map(text::day);
    let needs_approval = created
        .zip(facts.policy.adopted)
        .is_some_and(|(created, adopted)| created >= adopted.0);
    let note = note.cloned().unwrap_or_default();
    if !needs_approval && note.approval().is_none() {
        return None;
    }
    Some([
        facts.account.name_of(object),
        or_not_recorded(created),
        or_not_recorded(note.owner),
        or_not_recorded(note.approver),
        or_not_recorded(note.ticket),
        or_not_recorded(note.approved),
    ])
}

pub fn attestations(facts: Facts) -> Vec<Block> {
    let attestations = facts.policy.attestations.iter();
    let mut rows = Vec::new();
    for (what, attestation) in attestations.sorted_by_key(|(_, attestation)| attestation.date) {
        rows.push([
            attestation.date.to_string(),
            what.clone(),
            attestation.by.clone(),
            attestation.note.clone().unwrap_or_default(),
        ]);
    }
    vec![
        Block::Text("Someone's dated word, for what the API cannot show.".into()),
        table_or(["Date", "What", "By", "Note"], rows, "None is recorded."),
    ]
}
