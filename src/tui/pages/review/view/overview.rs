//! The whole plan: what to do next, what is held back, and the access diff.

use crate::app::Decisions;
use crate::plan::{Hold, Task};
use crate::tui::content::{Line, Sheet, Target, Tone, dim, link, toned};
use crate::tui::pages::review::reviewing::{Phase, Reviewing};
use crate::tui::views::common;

fn next_step(reviewing: &Reviewing) -> &'static str {
    let decisions = &reviewing.decisions;
    if !matches!(reviewing.phase, Phase::Deciding) {
        "Each change is re-checked, written and read back. Esc stops between writes."
    } else if decisions.review().has_nothing_to_do() {
        "There is nothing to change. Esc goes back."
    } else if !decisions.undecided().is_empty() {
        "Move down and press y or n on each operation, or a for all the safe ones."
    } else if decisions.is_worth_applying() {
        "Every operation is decided. Press A to apply, or esc to go back."
    } else {
        "Nothing is confirmed. Esc goes back, and U unstages."
    }
}

pub fn fill(sheet: &mut Sheet, reviewing: &Reviewing) {
    let decisions = &reviewing.decisions;
    let review = decisions.review();
    let plan = &review.plan;
    match &review.resumes {
        Some(resumed) => sheet.titled(format!("Resuming run {}: {}", resumed.run, plan.title)),
        None => sheet.titled(&plan.title),
    }
    sheet.push(toned(next_step(reviewing), Tone::Strong));
    sheet.fields([
        ("policy", Some(review.loaded.folder.describe())),
        ("approver", decisions.approval.approver.clone()),
        ("ticket", decisions.approval.ticket.clone()),
        ("minimum waived", decisions.waiver().map(Into::into)),
    ]);
    sheet.section("Held back", objections(decisions));
    let left_out = review
        .left_out
        .iter()
        .map(|left_out| format!("{}: {}", left_out.title, left_out.why));
    sheet.bullets("Left out, as the account has changed", left_out);
    for alarm in review.alarms() {
        sheet.push(toned(alarm.to_string(), Tone::Bad));
    }
    let notes = review.notes.iter().filter(|note| !note.is_alarming());
    sheet.bullets("Note", notes.map(ToString::to_string));

    sheet.heading("Access diff");
    if decisions.diff().is_empty() {
        sheet.push(toned("Nobody's access changes.", Tone::Good));
    }
    sheet.table(common::shifts(decisions.diff()));
    let edits = decisions
        .going_ahead()
        .flat_map(|planned| &planned.policy_edits);
    sheet.bullets("Policy", edits.map(ToString::to_string));
    sheet.bullets(
        "Manual tasks, kept under History (H)",
        decisions.tasks().into_iter().map(Task::with_date),
    );
    sheet.bullets("Waiting for the identity provider", &plan.waiting);
    for leaver in &plan.leavers {
        common::leaver(sheet, leaver);
    }
}

fn objections(decisions: &Decisions) -> Vec<Line> {
    let review = decisions.review();
    let mut lines = Vec::new();
    for (id, hold) in decisions.objections() {
        let Some(planned) = review.plan.operation(id) else {
            continue;
        };
        let mut why = format!(": {hold}");
        if let Hold::TooFewAdmins(_) = hold {
            why += ". Press w for the ways round it";
        }
        lines.push(Line::new(
            [dim("·")],
            [
                link(review.title(planned), Target::Operation(id)),
                toned(why, Tone::Bad),
            ],
        ));
    }
    lines
}
