//! `cost --explain` and `cost --savings`.

use serde_json::{Value, json};

use crate::account::Account;
use crate::checks::{Candidate, USE_IS_UNKNOWN};
use crate::cli::output::Answer;
use crate::cost::{Cause, Cents, Ledger, Month};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::text;

/// A table folds the rest into one line.
const CAUSES_IN_A_TABLE: usize = 10;

pub fn explanation(facts: Facts, ledger: &Ledger, month: Option<Month>) -> Result<Answer> {
    let account = facts.account;
    let latest = ledger.usage.span.map(|(_, last_day)| Month::of(last_day));
    let month = month
        .or(latest)
        .ok_or_else(|| Error::input("the usage has no rows"))?;
    let Some(explanation) = ledger.explain(month) else {
        let error = Error::input(format!(
            "to explain {month} takes its rows and those of {}",
            month.back(1)
        ));
        return Err(error.hint(format!("The data covers {}.", ledger.usage.coverage())));
    };
    let (largest, others) = explanation
        .causes
        .split_at(explanation.causes.len().min(CAUSES_IN_A_TABLE));
    let mut for_people: Vec<_> = largest
        .iter()
        .map(|cause| {
            json!({
                "change_usd": cause.change.as_change(),
                "connection": cause.place(account),
                "cause": cause.sentence(),
            })
        })
        .collect();
    if !others.is_empty() {
        let change: Cents = others.iter().map(|cause| cause.change).sum();
        for_people.push(json!({
            "change_usd": change.as_change(),
            "connection": text::count(others.len(), "other"),
        }));
    }
    let columns = [
        "month",
        "destination",
        "connection",
        "table",
        "kind",
        "cause",
        "change_usd",
        "began",
        "likely_cause",
    ];
    let rows = explanation
        .causes
        .iter()
        .map(|cause| cause_row(account, month, cause));
    let without_log = ledger
        .usage
        .changes
        .is_none()
        .then_some("There is no log, so no change is named as a likely cause.");
    Ok(Answer::new(&columns, rows)
        .summarised(&["change_usd", "connection", "cause"], for_people)
        .headline(format!("{}.", explanation.headline()))
        .with("month", month)
        .with("days_compared", explanation.days_so_far)
        .with("before_usd", explanation.before)
        .with("change_usd", explanation.change)
        .footer(without_log))
}

fn cause_row(account: &Account, month: Month, cause: &Cause) -> Value {
    json!({
        "month": month,
        "destination_id": cause.destination,
        "destination": account.destination_name(&cause.destination),
        "connection": cause.connection.as_deref().unwrap_or("(whole destination)"),
        "table": cause.table().map(|table| &table.name),
        "kind": cause.kind,
        "cause": cause.sentence(),
        "change_usd": cause.change,
        "paid_mar_before": cause.rows_before,
        "paid_mar": cause.rows,
        "began": cause.began,
        "likely_cause": cause.likely,
    })
}

pub fn savings(facts: Facts, ledger: &Ledger, program: &str) -> Result<Answer> {
    let account = facts.account;
    let savings = facts
        .savings(ledger)
        .ok_or_else(|| Error::input("the usage has no rows"))?;
    let for_people = savings.candidates.iter().map(|candidate| {
        json!({
            "saving_usd": candidate.saving.whole(),
            "connection": candidate.stream.name(account),
            "action": candidate.action(),
            "why": candidate.why(),
            "goes_stale": candidate.stale,
        })
    });
    let columns = [
        "saving_usd",
        "destination",
        "connection",
        "action",
        "why",
        "goes_stale",
    ];
    let rows = savings
        .candidates
        .iter()
        .map(|candidate| saving_row(account, candidate));
    Ok(Answer::new(&columns, rows)
        .summarised(
            &["saving_usd", "connection", "action", "why", "goes_stale"],
            for_people,
        )
        .headline(format!("{}.", savings.headline()))
        .with("total_usd", savings.total())
        .with("questions", &savings.questions)
        .warn([USE_IS_UNKNOWN.to_owned()])
        .footer(&savings.questions)
        .footer([format!(
            "`{program} pause CONNECTION` pauses one. The console's Cost tab can \
             also exclude a table."
        )]))
}

fn saving_row(account: &Account, candidate: &Candidate) -> Value {
    json!({
        "saving_usd": candidate.saving,
        "destination_id": candidate.stream.destination,
        "destination": account.destination_name(&candidate.stream.destination),
        "connection": candidate.stream.connection,
        "table": candidate.table.as_ref().map(|table| &table.name),
        "action": candidate.action(),
        "why": candidate.why(),
        "goes_stale": candidate.stale,
        "instead": candidate.instead.as_ref().map(|smaller| saving_row(account, smaller)),
    })
}
