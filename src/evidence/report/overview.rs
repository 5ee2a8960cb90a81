//! The report's opening sections: the account in figures, and what the report cannot say.

use itertools::Itertools;

use crate::checks::{Check, Finding, Input, Severity, Status};
use crate::document::{Block, table_or};
use crate::facts::Facts;
use crate::policy::Label;
use crate::text;

const NEVER_SHOWN: &str = "Fivetran's API never shows single sign-on settings, what a custom role \
    allows, who holds a lake's credentials, or grants inside a warehouse. Changes, reviews and \
    tasks are those recorded on the machine that made this report.";

pub fn summary(facts: Facts, findings: &[Finding]) -> Vec<Block> {
    vec![
        account_size(facts),
        finding_counts(findings),
        destinations(facts),
    ]
}

fn account_size(facts: Facts) -> Block {
    let account = facts.account;
    let sizes = text::list([
        text::count(account.users.len(), "user"),
        text::count(account.teams.len(), "team"),
        text::count(account.destinations.len(), "destination"),
        text::count(account.connections.len(), "connection"),
    ]);
    let layout = facts.policy.layout(account);
    Block::Text(format!("The account has {sizes}. Its layout is {layout}."))
}

fn finding_counts(findings: &[Finding]) -> Block {
    let with_status = |status| {
        findings
            .iter()
            .filter(move |finding| finding.status == status)
    };
    let open = |severity| {
        with_status(Status::Open)
            .filter(|finding| finding.severity == severity)
            .count()
    };
    Block::Text(format!(
        "Open findings: {} high, {} medium and {} low. Excepted: {}. Could not be checked: {}.",
        open(Severity::High),
        open(Severity::Medium),
        open(Severity::Low),
        with_status(Status::Excepted).count(),
        with_status(Status::Unknown).count()
    ))
}

fn destinations(facts: Facts) -> Block {
    let account = facts.account;
    let access_counts = facts.access_counts();
    let destinations = account.destinations.values();
    let mut rows = Vec::new();
    for destination in destinations.sorted_by_key(|destination| &destination.name) {
        let counts = access_counts
            .get(&destination.id)
            .copied()
            .unwrap_or_default();
        let environment = match facts.policy.label(account, &destination.id) {
            Label::Confirmed(environment) => environment.to_string(),
            Label::Guessed(environment) => format!("{environment} (by its name)"),
            Label::Unlabelled => String::new(),
        };
        rows.push([
            destination.name.clone(),
            destination.service_name().into(),
            environment,
            counts.people.to_string(),
            counts.blast_radius(),
        ]);
    }
    let head = [
        "Destination",
        "Type",
        "Environment",
        "People",
        "Blast radius",
    ];
    table_or(head, rows, "No destination was read.")
}

pub fn limits(facts: Facts, findings: &[Finding]) -> Vec<Block> {
    let mut gaps = facts.account.warnings();
    for finding in findings {
        if finding.status == Status::Unknown {
            gaps.push(format!(
                "{}, {}: {}",
                finding.check, finding.subject, finding.message
            ));
        }
    }
    for input in missing_inputs(facts) {
        gaps.push(format!("the checks that need {input} were not run"));
    }
    let rows = gaps.into_iter().map(|gap| [gap]).collect();
    let if_none = "Everything that was asked for was read, and every check ran.";
    vec![
        table_or(["Gap"], rows, if_none),
        Block::Text(NEVER_SHOWN.into()),
    ]
}

/// What some check asks for and was not given, each once.
fn missing_inputs(facts: Facts) -> Vec<Input> {
    let mut missing = Vec::new();
    for input in Check::all().filter_map(|check| check.about().asks) {
        if !facts.inputs.has(input) && !missing.contains(&input) {
            missing.push(input);
        }
    }
    missing
}
