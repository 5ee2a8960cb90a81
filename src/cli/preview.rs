//! A review in lines of text.

use itertools::Itertools;
use serde_json::{Value, json};

use super::terminal::note;
use crate::account::Shift;
use crate::app::{Decisions, OperationState, Review, outcome};
use crate::plan::{Plan, PlannedChange, PlannedOperation, Verdict};
use crate::{hardening, text};

/// What was left out of a plan, and anything else to know about it.
pub fn remarks(review: &Review) -> Vec<String> {
    let mut remarks = Vec::new();
    for left_out in &review.left_out {
        remarks.push(format!(
            "left out, as the account has changed. {}: {}",
            left_out.title, left_out.why
        ));
    }
    remarks.extend(review.notes.iter().map(ToString::to_string));
    remarks
}

pub fn operation_json(planned: &PlannedOperation) -> Value {
    json!({
        "id": planned.id,
        "title": planned.title,
        "why": planned.why,
        "step": planned.step,
        "operation": planned.operation,
    })
}

/// The title of the operation that a change is made for. Of several, the first.
pub fn operation_of<'a>(plan: &'a Plan, planned: &PlannedChange) -> Option<&'a str> {
    Some(&plan.operation(*planned.operations.first()?)?.title)
}

/// "22 operations: nobody gains access, 11 people lose some."
pub fn headline(plan: &Plan, diff: &[Shift]) -> String {
    format!(
        "{}: {}.",
        text::count(plan.operations.len(), "operation"),
        outcome(diff)
    )
}

/// Each operation that is left with its writes, and then the consequences.
pub fn show(decisions: &Decisions) {
    let review = decisions.review();
    let plan = &review.plan;
    let account = &review.loaded.account;
    note(format!(
        "{} for {}, as {}. Policy: {}",
        plan.title,
        account.name,
        account.caller_name(),
        review.loaded.folder.describe()
    ));
    if let Some(resumed) = &review.resumes {
        let made = review.progress.settled.len();
        let all = text::count(plan.changes.len(), "change");
        note(format!(
            "This continues run {}, which has made {made} of {all}.",
            resumed.run
        ));
    }
    note(headline(plan, decisions.diff()));
    for (step, groups) in &review.groups.iter().chunk_by(|group| group.step) {
        note("");
        if let Some(step) = step {
            note(&hardening::about(step).title);
        }
        let ids = groups.flat_map(|group| &group.ids);
        for planned in ids.filter_map(|id| plan.operation(*id)) {
            if decisions.state(planned.id) != OperationState::MadeEarlier {
                show_operation(decisions, planned);
            }
        }
    }
    note("");
    for line in decisions.consequences().as_plain_text() {
        note(line);
    }
}

pub fn show_operation(decisions: &Decisions, planned: &PlannedOperation) {
    let review = decisions.review();
    if let Some(only) = review.sole_change(planned) {
        note(change_line(decisions, only));
        return;
    }
    let hold = decisions.rehearsal().held.get(&planned.id);
    match hold {
        Some(hold) => note(format!("      {}  [held back: {hold}]", planned.title)),
        None => note(format!("      {}", planned.title)),
    }
    if hold.is_some() {
        return;
    }
    for change in review
        .changes_of(planned.id)
        .filter(|change| !review.progress.is_settled(change))
    {
        note(format!("    {}", change_line(decisions, change)));
    }
    for request in review
        .tasks_of(planned.id)
        .filter_map(|(_, task)| task.request())
    {
        note(format!(
            "       -  {}  [for the identity provider]",
            review.sentence(request)
        ));
    }
}

fn change_line(decisions: &Decisions, planned: &PlannedChange) -> String {
    let card = decisions.review().card(&planned.change);
    let remark = match decisions.rehearsal().writes.get(&planned.id) {
        Some(Verdict::Held(hold)) => Some(format!("held back: {hold}")),
        Some(Verdict::AlreadySo) => Some("already so".into()),
        _ if card.loss.is_some() => Some("cannot be undone".into()),
        _ => card.stops,
    };
    let remark = remark.map(|remark| format!("  [{remark}]"));
    format!(
        "{:>4}. {}{}",
        planned.id,
        card.sentence,
        remark.unwrap_or_default()
    )
}
