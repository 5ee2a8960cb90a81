//! One operation of the review: what is at stake, whose access it changes, and its writes.

use itertools::Itertools;

use super::status;
use crate::app::{Decisions, OperationState};
use crate::plan::{Hold, OperationId, PlannedChange};
use crate::text;
use crate::tui::content::{Line, Sheet, Tone, dim, plain, toned};
use crate::tui::pages::review::reviewing::Reviewing;
use crate::tui::views::common;

/// What must be on the screen for these operations, which are of one kind, to be confirmed.
pub fn stakes(sheet: &mut Sheet, decisions: &Decisions, ids: &[OperationId]) {
    let review = decisions.review();
    let Some(first) = ids.first().and_then(|id| review.plan.operation(*id)) else {
        return;
    };
    let names = decisions.names_at_stake(ids);
    let verb = text::capitalised(first.operation.verb());
    let title = match ids.len() {
        1 => review.title(first),
        count if names.is_empty() => format!("{verb}: {}", text::count(count, "operation")),
        _ => format!("{verb} {}", names.join(", ")),
    };
    sheet.push(toned(title, Tone::Strong));
    let writes = ids.iter().flat_map(|id| decisions.ready_writes(*id));
    for loss in writes
        .clone()
        .filter_map(|write| write.change.loss())
        .unique()
    {
        sheet.push(toned(format!("This cannot be undone: {loss}."), Tone::Bad));
    }
    for stops in writes.filter_map(|write| write.change.stops(review.names())) {
        sheet.push(toned(format!("This stops data: {stops}."), Tone::Warn));
    }
}

pub fn fill_folded(sheet: &mut Sheet, reviewing: &Reviewing, ids: &[OperationId]) {
    /// More would not be read here, and would slow the frame.
    const SHOWN: usize = 30;
    let decisions = &reviewing.decisions;
    let count = text::count(ids.len(), "operation");
    sheet.titled(format!("{count} · enter lists them, to decide each alone"));
    if decisions.review().is_irreversible(ids[0]) {
        stakes(sheet, decisions, ids);
    }
    if ids.len() > SHOWN {
        sheet.push(dim(format!(
            "The first {SHOWN}. The first row has the access diff of all."
        )));
    }
    access(sheet, decisions, &ids[..ids.len().min(SHOWN)]);
}

pub fn fill(sheet: &mut Sheet, reviewing: &Reviewing, id: OperationId) {
    let decisions = &reviewing.decisions;
    let review = decisions.review();
    let operations = &review.plan.operations;
    let Some(position) = operations.iter().position(|planned| planned.id == id) else {
        return;
    };
    let planned = &operations[position];
    sheet.titled(format!(
        "Operation {} of {}",
        position + 1,
        operations.len()
    ));
    stakes(sheet, decisions, &[id]);
    match decisions.state(id) {
        OperationState::Held(hold @ Hold::TooFewAdmins(_)) => {
            sheet.push(toned(
                format!("It is {hold}. Press w for the ways round it."),
                Tone::Bad,
            ));
        }
        OperationState::Held(hold) => sheet.push(toned(format!("Held back: {hold}."), Tone::Bad)),
        OperationState::Dropped => {
            sheet.push(toned("It needs something that you skipped.", Tone::Warn));
        }
        _ => {}
    }
    access(sheet, decisions, &[id]);
    let tied = planned
        .tied_to
        .iter()
        .filter_map(|id| review.plan.operation(*id));
    sheet.gap();
    sheet.fields([
        ("why", Some(planned.why.clone())),
        (
            "only with",
            Some(text::list(tied.map(|other| &other.title))),
        ),
    ]);
    sheet.section(
        "Its changes, confirmed or skipped together",
        review
            .changes_of(id)
            .map(|write| change_line(reviewing, write)),
    );
    let (requests, tasks): (Vec<_>, Vec<_>) = review
        .tasks_of(id)
        .map(|(_, task)| task)
        .partition(|task| task.request().is_some());
    sheet.bullets(
        "Asked of the identity provider",
        requests.iter().map(|task| &task.what),
    );
    sheet.bullets("Manual tasks", tasks.iter().map(|task| task.with_date()));
    sheet.bullets(
        "In the policy",
        planned.policy_edits.iter().map(ToString::to_string),
    );
}

fn change_line(reviewing: &Reviewing, planned: &PlannedChange) -> Line {
    let card = reviewing.decisions.review().card(&planned.change);
    let (status, why) = status::of_change(reviewing, planned);
    let mut below = Vec::from_iter(why.map(|why| vec![toned(why, Tone::Bad)]));
    below.push(vec![dim(card.request)]);
    let number = dim(planned.id.to_string()).ranked(0);
    Line {
        below,
        ..Line::new([number, status], [plain(card.sentence)])
    }
}

fn access(sheet: &mut Sheet, decisions: &Decisions, ids: &[OperationId]) {
    let diff = decisions.own_diff(ids);
    if diff.shifts.is_empty() {
        sheet.push(toned("Nobody's access changes.", Tone::Good));
    }
    sheet.table(common::own_diff(decisions.review().names(), &diff));
}
