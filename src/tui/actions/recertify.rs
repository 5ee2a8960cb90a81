//! The access review's keys: keep, revoke, sign off.

use std::collections::HashSet;

use itertools::Itertools;

use super::{blocked::cannot_stage, fields::optional, navigate};
use crate::{
    app::revocations,
    plan::recertify::{Grant, Place, Ruling, SignOff},
    text,
    tui::{
        binding::Blocked,
        content::Target,
        effect::FileEffect,
        page::Focus,
        prompt::{Field, Form, FormKind, Values},
        state::State,
        views::recertify::{rulings, undecided},
    },
};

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

fn grants_of(place: &Place) -> impl Iterator<Item = &Grant> {
    place.grants.iter().map(|(_, grant)| grant)
}

fn grant_under_cursor(state: &State) -> Option<&Grant> {
    let Target::Grant(holder, scope) = state.screen.current_line()?.subject.as_ref()? else {
        return None;
    };
    grants_of(selected_place(state)?).find(|grant| grant.holder == *holder && grant.scope == *scope)
}

pub fn no_place(state: &State) -> Blocked {
    selected_place(state)
        .is_none()
        .then_some("select a place")
        .or_else(|| cannot_stage(state))
}

pub fn no_grant(state: &State) -> Blocked {
    let why = "open a place, and put the cursor on a grant";
    grant_under_cursor(state)
        .is_none()
        .then_some(why)
        .or_else(|| cannot_stage(state))
}

pub fn decide(state: &mut State, ruling: Ruling) {
    let Some(grant) = grant_under_cursor(state).cloned() else {
        return;
    };
    let decision = grant.decided(state.account(), ruling);
    let operations = match ruling {
        Ruling::Keep => Vec::new(),
        Ruling::Revoke => match revocations(state.facts(), &[grant]) {
            Ok(operations) => operations,
            Err(error) => return state.warn(error.message),
        },
    };
    state.workspace.rule(decision);
    state.stage(operations);
    state.refresh_page();
    navigate::scroll(state, 1);
}

pub fn keep_the_rest(state: &mut State) {
    let Some(place) = selected_place(state) else {
        return;
    };
    let ruled = rulings(state.scene());
    let rest = grants_of(place).filter(|grant| !ruled.contains_key(grant));
    let decisions = rest
        .map(|grant| grant.decided(state.account(), Ruling::Keep))
        .collect_vec();
    let count = decisions.len();
    for decision in decisions {
        state.workspace.rule(decision);
    }
    next(state);
    state.say(format!("Kept {}.", text::count(count, "grant")));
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
        .or_else(|| (undecided(state.scene()) > 0).then_some("some grants are not decided yet"))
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
    // A revocation that has been applied is no longer among the grants, and still belongs in the
    // record.
    let held: HashSet<_> = state
        .workspace
        .analysis()
        .places_to_review()
        .iter()
        .flat_map(grants_of)
        .collect();
    let mut decisions = state.workspace.progress().decisions.clone();
    decisions
        .retain(|decision| decision.ruling == Ruling::Revoke || held.contains(&decision.grant));
    let review = SignOff {
        reviewer: reviewer.into(),
        signed_at: state.now,
        note: optional(note),
        decisions,
    };
    state.ask_for(FileEffect::SignOff(review));
    Ok(())
}
