//! Where an operation or a change stands, in a word or two.

use crate::app::OperationState;
use crate::plan::{Hold, OperationId, PlannedChange, Verdict};
use crate::store::Outcome;
use crate::tui::content::{Piece, Tone, dim, toned};
use crate::tui::pages::review::reviewing::{Phase, Reviewing};

fn of_hold(hold: &Hold) -> Piece {
    if hold.is_refusal() {
        toned("refused", Tone::Bad)
    } else {
        toned("held back", Tone::Warn)
    }
}

fn of_outcome(outcome: &Outcome) -> Piece {
    toned(
        outcome.word(),
        if outcome.why().is_none() {
            Tone::Good
        } else {
            Tone::Bad
        },
    )
}

/// What they have in common, or that they differ.
pub fn of_operations(reviewing: &Reviewing, ids: &[OperationId]) -> Piece {
    let mut each = ids.iter().map(|id| of_operation(reviewing, *id));
    let first = each.next().unwrap_or_default();
    if each.all(|other| other.text == first.text) {
        return first;
    }
    toned("mixed", Tone::Warn)
}

fn of_operation(reviewing: &Reviewing, id: OperationId) -> Piece {
    let state = reviewing.decisions.state(id);
    if matches!(
        state,
        OperationState::Confirmed | OperationState::NothingToWrite
    ) && let Some(status) = in_the_run(reviewing, id)
    {
        return status;
    }
    match state {
        OperationState::Undecided => toned("?", Tone::Strong),
        OperationState::Confirmed => toned("confirmed", Tone::Good),
        OperationState::Skipped => dim("skipped"),
        OperationState::Dropped => dim("dropped"),
        OperationState::Held(hold) => of_hold(&hold),
        OperationState::NothingToWrite if reviewing.decisions.review().is_waiting(id) => {
            dim("waiting")
        }
        OperationState::NothingToWrite => dim("already so"),
        OperationState::MadeEarlier => dim("done"),
    }
}

/// `None` until the run has got somewhere with it.
fn in_the_run(reviewing: &Reviewing, id: OperationId) -> Option<Piece> {
    let review = reviewing.decisions.review();
    let changes: Vec<_> = review
        .changes_of(id)
        .filter(|planned| !review.progress.is_settled(planned))
        .collect();
    let outcomes: Vec<_> = changes
        .iter()
        .filter_map(|planned| reviewing.outcomes.get(&planned.id))
        .collect();
    if let Some(trouble) = outcomes.iter().find(|outcome| outcome.why().is_some()) {
        return Some(of_outcome(trouble));
    }
    let is_whole = outcomes.len() == changes.len();
    match &reviewing.phase {
        Phase::Deciding | Phase::Starting => None,
        Phase::Done(_) if !is_whole => Some(toned("left", Tone::Warn)),
        Phase::Done(_) if review.is_waiting(id) => Some(toned("waiting", Tone::Warn)),
        Phase::Done(_) => Some(toned("done", Tone::Good)),
        Phase::Applying(_) if is_whole && !changes.is_empty() => Some(toned("done", Tone::Good)),
        Phase::Applying(begun) => changes
            .iter()
            .any(|planned| begun.contains(&planned.id))
            .then(|| toned("writing…", Tone::Staged)),
    }
}

/// With the reason, where there is one.
pub fn of_change(reviewing: &Reviewing, planned: &PlannedChange) -> (Piece, Option<String>) {
    if let Some(outcome) = reviewing.outcomes.get(&planned.id) {
        return (of_outcome(outcome), outcome.why().map(Into::into));
    }
    if reviewing.decisions.review().progress.is_settled(planned) {
        return (dim("done"), None);
    }
    match reviewing.decisions.rehearsal().writes.get(&planned.id) {
        Some(Verdict::Held(hold)) => (of_hold(hold), Some(hold.to_string())),
        Some(Verdict::AlreadySo) => (dim("already so"), None),
        Some(Verdict::Ready(_)) | None => (dim(""), None),
    }
}
