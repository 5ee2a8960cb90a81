//! The access review's keys: keep, revoke, sign off.

use itertools::Itertools;

use super::view::{rulings, undecided};
use crate::access_review::{Access, Closing, Place, Row, Ruling, revocations};
use crate::app::ensure_revocable;
use crate::text;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::fields::optional;
use crate::tui::actions::navigate;
use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::effect::{FileEffect, ReviewEffect};
use crate::tui::page::Focus;
use crate::tui::prompt::{Field, Form, FormKind, Values};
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
    let fields = [
        Field::new("Reviewer").value(Some(state.account().caller_name())),
        Field::new("Note").hint("such as a ticket"),
    ];
    let form = Form::new(FormKind::SignOff, "Sign off the access review", fields);
    state.open(form.intro("This records the reviewer, the date and every decision."));
}

pub fn submit_sign_off(state: &mut State, values: &Values) -> Result<(), String> {
    let [reviewer, note] = values.get();
    if reviewer.is_empty() {
        return Err("Name the reviewer.".into());
    }
    // A revocation that has been applied is no longer on the page, and still belongs in the record.
    let mut rows = state.workspace.progress().decisions.clone();
    rows.retain(|row| row.is_revoked() || row.access.is_held(state.account()));
    let closing = Closing {
        by: reviewer.into(),
        at: state.now,
        note: optional(note),
    };
    state.ask_for(FileEffect::AccessReview(ReviewEffect::SignOff(
        rows, closing,
    )));
    Ok(())
}
