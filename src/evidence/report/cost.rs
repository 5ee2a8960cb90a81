//! The report's section on what the period cost.

use std::cmp::Reverse;

use itertools::Itertools;

use super::AuditReport;
use crate::account::Account;
use crate::cost::{Cents, Extent, Figures, Month, Statement};
use crate::document::{Bar, Block, table};
use crate::text;

pub fn cost(report: &AuditReport) -> Vec<Block> {
    let Some(ledger) = report.facts.ledger() else {
        let why = match &report.facts.inputs.usage {
            Some(Err(why)) => why,
            _ => "no source of usage data is set up",
        };
        return vec![Block::Text(format!("Unknown: {why}."))];
    };
    let period = Month::of(report.since)..=Month::of(report.until);
    let mut statements = ledger.statements();
    let commitment = report
        .facts
        .policy
        .cost
        .commitment
        .and_then(|commitment| ledger.commitment_use(commitment, &statements));
    statements.retain(|statement| period.contains(&statement.month));

    let mut blocks = vec![Block::Text(format!(
        "The data covers {}. Estimates use {}. Months are whole, even where the period cuts one.",
        ledger.usage.coverage(),
        ledger.curve.name
    ))];
    for caveat in ledger.usage.caveats() {
        blocks.push(Block::Text(format!("Note: {caveat}.")));
    }
    blocks.push(monthly_chart(&statements));
    blocks.push(destination_totals(report.facts.account, &statements));
    blocks.extend(commitment.map(|used| Block::Text(format!("Contract: {}.", used.sentence()))));
    if let Some(explanation) = statements
        .last()
        .and_then(|latest| ledger.explain(latest.month))
    {
        blocks.push(Block::Heading(format!("Why {}", explanation.headline())));
        let rows = explanation.causes.iter().map(|cause| {
            [
                cause.change.to_string(),
                cause.place(report.facts.account),
                cause.sentence(),
            ]
        });
        blocks.push(table(["Change", "Connection", "Cause"], rows.collect()));
    }
    blocks
}

fn monthly_chart(statements: &[Statement]) -> Block {
    let costs = statements.iter().map(|statement| statement.figures.usd);
    let highest = costs.max().unwrap_or(Cents(0));
    let mut bars = Vec::new();
    for statement in statements {
        let figures = statement.figures;
        let basis = figures.basis(Extent::WholeDestinations);
        bars.push(Bar {
            label: statement.period(),
            value: format!("{} ({basis})", figures.usd),
            percent: figures.usd.percent_of(highest).unwrap_or_default().max(0),
            estimated: figures.billed != Some(figures.usd),
        });
    }
    Block::Chart(bars)
}

/// Each destination over the whole period, the most expensive first, and then their sum.
fn destination_totals(account: &Account, statements: &[Statement]) -> Block {
    if statements.is_empty() {
        return Block::Text("There is no usage data for the period.".into());
    }
    let months_by_destination = statements
        .iter()
        .flat_map(|statement| &statement.destinations)
        .map(|destination| (&destination.id, destination.figures))
        .into_group_map();
    let mut totals: Vec<(&str, Figures)> = Vec::new();
    for (id, months) in months_by_destination {
        totals.push((account.destination_name(id), months.into_iter().sum()));
    }
    totals.sort_by_key(|(name, figures)| (Reverse(figures.usd), *name));
    let overall = statements.iter().map(|statement| statement.figures).sum();
    totals.push(("All", overall));

    let mut rows = Vec::new();
    for (name, figures) in totals {
        rows.push([
            name.to_owned(),
            text::thousands(figures.mar.paid),
            text::thousands(figures.mar.free),
            figures.usd.to_string(),
            figures.basis(Extent::WholeDestinations).into(),
        ]);
    }
    table(
        ["Destination", "Paid MAR", "Free MAR", "Cost", "Basis"],
        rows,
    )
}
