//! An access review by one person: keep, revoke, sign off.

use std::path::PathBuf;

use itertools::Itertools;

use super::view::{rulings, undecided};
use crate::access_review::{
    Access, AccessReview, Closing, Phase, Place, Row, Ruling, ensure_revocable, revocations,
};
use crate::app::Session;
use crate::error::Result;
use crate::text;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::navigate;
use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Dialog, Field, Form, typed};
use crate::tui::state::State;

fn selected_place(state: &State) -> Option<&Place> {
    let Target::Place(object) = state.screen.selected()? else {
        return None;
    };
    state
        .workspace
        .analysis()
        .places_to_review()
        .iter()
        .find(|place| place.object == *object)
}

fn accesses_of(place: &Place) -> impl Iterator<Item = &Access> {
    place.accesses.iter().map(|(_, access)| access)
}

fn access_under_cursor(state: &State) -> Option<&Access> {
    match state.screen.current_line()?.subject.as_ref()? {
        Target::WayIn(access) => Some(access),
        _ => None,
    }
}

pub fn no_place(state: &State) -> Blocked {
    selected_place(state)
        .is_none()
        .then_some("select a place")
        .or_else(|| cannot_stage(state))
}

pub fn no_access(state: &State) -> Blocked {
    let why = "open a place, and put the cursor on a row";
    access_under_cursor(state)
        .is_none()
        .then_some(why)
        .or_else(|| cannot_stage(state))
}

fn revoked_so_far(state: &State) -> Vec<Access> {
    let rows = state.workspace.progress().decisions.iter();
    rows.filter(|row| row.is_revoked())
        .map(|row| row.access.clone())
        .collect()
}

/// Gives what else goes with them.
pub fn stage_revocations(state: &mut State, revoked: &[Access]) -> Vec<String> {
    let revocations = revocations(state.facts(), revoked);
    state.stage(revocations.draft.operations);
    revocations.cautions
}

pub fn decide(state: &mut State, ruling: Ruling) {
    let Some(access) = access_under_cursor(state).cloned() else {
        return;
    };
    if ruling == Ruling::Revoke
        && let Err(error) = ensure_revocable(state.facts(), &access)
    {
        return state.warn(error.message);
    }
    let before = revoked_so_far(state);
    let row = Row::describing(state.facts(), access).ruled(ruling, state.now);
    state.workspace.rule(vec![row]);
    // One more revocation may turn several removals from a team into that of the team's role.
    let after = revoked_so_far(state);
    if after != before {
        let earlier = revocations(state.facts(), &before);
        let causes = earlier
            .draft
            .operations
            .into_iter()
            .map(|staged| staged.cause)
            .collect_vec();
        state
            .workspace
            .unstage(|staged| causes.contains(&staged.cause));
        let cautions = stage_revocations(state, &after);
        if let Some(caution) = cautions
            .iter()
            .find(|caution| !earlier.cautions.contains(caution))
        {
            state.warn(caution);
        }
    }
    state.refresh_page();
    navigate::scroll(state, 1);
}

pub fn keep_the_rest(state: &mut State) {
    let Some(place) = selected_place(state) else {
        return;
    };
    let ruled = rulings(state.scene());
    let rest = accesses_of(place).filter(|access| !ruled.contains_key(access));
    let keep = |access: &Access| {
        Row::describing(state.facts(), access.clone()).ruled(Ruling::Keep, state.now)
    };
    let rows = rest.map(keep).collect_vec();
    let count = rows.len();
    state.workspace.rule(rows);
    next(state);
    state.say(format!("Kept {}.", text::count(count, "row")));
}

pub fn next(state: &mut State) {
    state.screen.focus = Focus::List;
    navigate::scroll(state, 1);
    if selected_place(state).is_some() {
        state.screen.focus = Focus::Detail;
    }
}

pub fn cannot_sign(state: &State) -> Blocked {
    if state.screen.selected() != Some(&Target::Finish) {
        return Some("go to the last row");
    }
    cannot_stage(state)
        .or_else(|| (undecided(state.scene()) > 0).then_some("some rows are not decided yet"))
}

pub fn ask_to_sign(state: &mut State) {
    let intro = "This records the reviewer, the date and every decision.";
    let mut form = Form::new("Sign off the access review", intro);
    let caller = state.account().caller_name();
    let reviewer = form.add(
        Field::new("Reviewer").value(Some(caller)),
        typed::required("Name the reviewer."),
    );
    let note = form.add(Field::new("Note").hint("such as a ticket"), typed::optional);
    state.open(form.on_submit(move |state, values| {
        let closing = Closing {
            by: reviewer.get(values)?,
            at: state.now,
            note: note.get(values)?,
        };
        state.touch_files(
            |session, state| sign_off(session, state, closing),
            signed_off,
        );
        Ok(())
    }));
}

fn sign_off(session: &Session, state: &State, closing: Closing) -> Result<PathBuf> {
    // A revocation that has been applied is no longer on the page, and still belongs in the record.
    let mut rows = state.workspace.progress().decisions.clone();
    rows.retain(|row| row.is_revoked() || row.access.is_held(state.account()));
    session
        .access_reviews(&state.account().id)?
        .sign_off(state.facts(), rows, closing)
}

fn signed_off(state: &mut State, record: PathBuf) {
    state.workspace.forget_rulings();
    if state.screen.page() == Page::AccessReview && !state.back() {
        state.show(Page::Home);
    }
    let mut text = format!("Its record is {}.", record.display());
    if phase(state) == Some(Phase::AwaitingRemovals) {
        text += " It is complete once the revoked access is gone: p applies what is staged.";
    }
    state.open(Dialog::new("The review is signed off", &text));
}

/// Of the latest review.
pub fn phase(state: &State) -> Option<Phase> {
    state
        .workspace
        .access_reviews()
        .last()
        .map(AccessReview::phase)
}
