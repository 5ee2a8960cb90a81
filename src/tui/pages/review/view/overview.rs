//! The whole plan: what to do next, what is held back, and the access diff.

use crate::tui::content::{Sheet, Tone, toned};
use crate::tui::pages::review::reviewing::{Phase, Reviewing};
use crate::tui::views::common;

fn next_step(reviewing: &Reviewing) -> &'static str {
    let decisions = &reviewing.decisions;
    if !matches!(reviewing.phase, Phase::Deciding) {
        "Each change is re-checked, written and read back. Esc lets the writes under way \
         finish, and stops."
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
    common::outline(sheet, &decisions.warnings());
    common::outline(sheet, &decisions.consequences());
}
