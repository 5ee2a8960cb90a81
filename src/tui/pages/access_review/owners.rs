//! An access review that the owners decide: hand out, import, close.

use std::path::{Path, PathBuf};

use super::alone;
use super::alone::phase;
use crate::access_review::{AccessReview, Correction, Phase, UndecidedRows, hand_out};
use crate::app::Session;
use crate::error::Result;
use crate::facts::Facts;
use crate::text;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::binding::Blocked;
use crate::tui::jobs::typed_path;
use crate::tui::pages::review::opening;
use crate::tui::prompt::{Choice, Dialog, Field, Form, typed};
use crate::tui::state::State;

const USUAL_FOLDER: &str = "access-review";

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
    let mut form = Form::new("Have the owners review it", intro);
    let folder = form.add(
        Field::new("Folder").value(Some(USUAL_FOLDER)),
        typed::required("Name a folder."),
    );
    state.open(form.on_submit(move |state, values| {
        let folder = beside_policy(state, &folder.get(values)?);
        state.touch_files(
            move |session, state| write_sheets(session, state.facts(), &folder),
            |state, text| {
                state.open(Dialog::new("The review is with the owners", &text));
            },
        );
        Ok(())
    }));
}

fn beside_policy(state: &State, typed: &str) -> PathBuf {
    state
        .workspace
        .loaded()
        .folder
        .path()
        .join(typed_path(typed))
}

/// Starts a review first, if none is open. Gives what to tell the person.
fn write_sheets(session: &Session, facts: Facts, folder: &Path) -> Result<String> {
    let reviews = session.access_reviews(&facts.account.id)?;
    let handouts = match reviews.open() {
        Ok(open) => hand_out(&open, facts.account, folder)?,
        Err(_) => reviews.start(facts, folder)?.1,
    };
    Ok(format!(
        "Wrote {} to {}. Send each with the note beside it, and press i here when they come back.",
        text::count(handouts.len(), "sheet"),
        folder.display()
    ))
}

pub fn ask_for_sheets(state: &mut State) {
    let mut form = Form::new("Import sheets", "");
    let path = form.add(
        Field::new("Path").hint("a CSV or XLSX file, or a folder of them"),
        typed::required("Name a file or a folder."),
    );
    let corrects = form.add(
        Field::new("Correction").hint("yes, to take back their earlier decisions"),
        typed::yes_or_no,
    );
    state.open(form.on_submit(move |state, values| {
        let path = beside_policy(state, &path.get(values)?);
        let correction = if corrects.get(values)? {
            Correction::Allowed
        } else {
            Correction::Refused
        };
        import(state, path, correction);
        Ok(())
    }));
}

fn import(state: &mut State, path: PathBuf, correction: Correction) {
    let import = move |session: &Session, state: &State| {
        let reviews = session.access_reviews(&state.account().id)?;
        Ok(reviews
            .import_sheets(state.account(), &[path], correction)?
            .1)
    };
    state.touch_files(import, |state, warnings| {
        if warnings.is_empty() {
            state.say("Imported.");
        } else {
            state.open(Dialog::new("Imported", &warnings.join("\n")));
        }
    });
}

pub fn ask_to_close(state: &mut State) {
    let Some(review) = state.workspace.access_reviews().last() else {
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
        0 => dialog.button("y", "close it", Choice::of(close, UndecidedRows::Refuse)),
        undecided => dialog.button(
            "u",
            format!(
                "close it, and record {} as unreviewed",
                text::count(undecided, "row")
            ),
            Choice::of(close, UndecidedRows::RecordAsUnreviewed),
        ),
    });
}

fn close(state: &mut State, undecided_rows: UndecidedRows) {
    state.touch_files(
        move |session, state| {
            session
                .access_reviews(&state.account().id)?
                .close(state.account(), undecided_rows)
        },
        |state, _| stage_removals(state),
    );
}

fn stage_removals(state: &mut State) {
    let awaited = state
        .workspace
        .access_reviews()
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
            Choice::new(opening::open),
        ),
    );
}
