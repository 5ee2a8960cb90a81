//! The keys of a review that the owners decide: hand out, import, close.

use super::alone;
use crate::access_review::{AccessReview, Correction, Phase, Silence};
use crate::text;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::binding::Blocked;
use crate::tui::effect::{FileEffect, ReviewEffect};
use crate::tui::event::ReviewNews;
use crate::tui::page::Page;
use crate::tui::prompt::{Choice, Dialog, Field, Form, FormKind, Values};
use crate::tui::state::State;

const USUAL_FOLDER: &str = "access-review";

fn phase(state: &State) -> Option<Phase> {
    state.workspace.reviews().last().map(AccessReview::phase)
}

pub fn cannot_hand_out(state: &State) -> Blocked {
    (!state.workspace.is_fresh()).then_some("the account has not been read afresh")
}

pub fn none_open(state: &State) -> Blocked {
    (phase(state) != Some(Phase::Open)).then_some("no review is with the owners; D starts one")
}

pub fn cannot_close(state: &State) -> Blocked {
    none_open(state)
        .filter(|_| phase(state) != Some(Phase::AwaitingRemovals))
        .or_else(|| cannot_stage(state))
}

pub fn ask_for_folder(state: &mut State) {
    let intro = if phase(state) == Some(Phase::Open) {
        "This writes the open review's sheets again."
    } else {
        "This freezes who has what, and writes a sheet and a covering note for each \
         destination's owner. Without an owner, it goes to an administrator: e on a \
        destination names one."
    };
    let fields = [Field::new("Folder").value(Some(USUAL_FOLDER))];
    state
        .open(Form::new(FormKind::HandOutSheets, "Have the owners review it", fields).intro(intro));
}

pub fn submit_folder(state: &mut State, values: &Values) -> Result<(), String> {
    let [folder] = values.get();
    if folder.is_empty() {
        return Err("Name a folder.".into());
    }
    state.ask_for(FileEffect::AccessReview(ReviewEffect::HandOut(
        folder.into(),
    )));
    Ok(())
}

pub fn ask_for_sheets(state: &mut State) {
    let fields = [
        Field::new("Path").hint("a CSV or XLSX file, or a folder of them"),
        Field::new("Correction").hint("yes, to take back their earlier decisions"),
    ];
    state.open(Form::new(FormKind::ImportSheets, "Import sheets", fields));
}

pub fn submit_sheets(state: &mut State, values: &Values) -> Result<(), String> {
    let [path, corrects] = values.get();
    if path.is_empty() {
        return Err("Name a file or a folder.".into());
    }
    let correction = match corrects.to_lowercase().as_str() {
        "y" | "yes" => Correction::Allowed,
        "" | "n" | "no" => Correction::Refused,
        _ => return Err("Correction is yes or no.".into()),
    };
    state.ask_for(FileEffect::AccessReview(ReviewEffect::Import(
        path.into(),
        correction,
    )));
    Ok(())
}

pub fn ask_to_close(state: &mut State) {
    let Some(review) = state.workspace.reviews().last() else {
        return;
    };
    if review.phase() != Phase::Open {
        return stage_removals(state);
    }
    let text = format!(
        "{}.\nNo sheet is taken afterwards. Revocations are only staged.",
        review.tally()
    );
    let dialog = Dialog::new("Close the review?", &text);
    state.open(match review.count(None) {
        0 => dialog.button("y", "close it", Choice::CloseAccessReview(Silence::Refuse)),
        undecided => dialog.button(
            "u",
            format!(
                "close it, and record {} as unreviewed",
                text::count(undecided, "row")
            ),
            Choice::CloseAccessReview(Silence::RecordAsUnreviewed),
        ),
    });
}

pub fn close(state: &mut State, silence: Silence) {
    state.ask_for(FileEffect::AccessReview(ReviewEffect::Close(silence)));
}

fn stage_removals(state: &mut State) {
    let awaited = state
        .workspace
        .reviews()
        .last()
        .into_iter()
        .flat_map(AccessReview::awaiting_removal);
    let revoked: Vec<_> = awaited.map(|row| row.access.clone()).collect();
    let mut lines = alone::stage_revocations(state, &revoked);
    if revoked.is_empty() {
        return state.say("The review is complete.");
    }
    lines.push("It is complete once Fivetran shows the revoked access gone.".into());
    state.open(
        Dialog::new("The review is closed", &lines.join("\n")).button(
            "p",
            "review what is staged",
            Choice::OpenReview,
        ),
    );
}

pub fn tell(state: &mut State, news: ReviewNews) {
    match news {
        ReviewNews::HandedOut(folder, sheets) => {
            let text = format!(
                "Wrote {} to {}. Send each with the note beside it, and press i here when \
                 they come back.",
                text::count(sheets, "sheet"),
                folder.display()
            );
            state.open(Dialog::new("The review is with the owners", &text));
        }
        ReviewNews::Imported(warnings) if warnings.is_empty() => state.say("Imported."),
        ReviewNews::Imported(warnings) => state.open(Dialog::new("Imported", &warnings.join("\n"))),
        ReviewNews::Closed => stage_removals(state),
        ReviewNews::Signed(record) => {
            state.workspace.forget_rulings();
            if state.screen.page() == Page::Recertify && !state.back() {
                state.show(Page::Home);
            }
            let mut text = format!("Its record is {}.", record.display());
            if phase(state) == Some(Phase::AwaitingRemovals) {
                text +=
                    " It is complete once the revoked access is gone: p applies what is staged.";
            }
            state.open(Dialog::new("The review is signed off", &text));
        }
    }
}
