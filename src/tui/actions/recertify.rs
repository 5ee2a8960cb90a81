//! The access review's keys: keep, revoke, sign off.

use crate::plan::{Guards, Protections};
use std::collections::HashSet;

use itertools::Itertools;

use super::{cannot_stage, navigate};
use crate::{
    plan::recertify::{Grant, Place, Ruling, SignOff},
    text,
    tui::{
        bindings::Blocked,
        content::Target,
        overlay::{Form, field},
        state::{Effect, Focus, Page, State},
        views::recertify::{rulings, undecided},
    },
};

pub fn open(state: &mut State) {
    state.visit(Page::Recertify, None, Focus::List);
}

fn place(state: &State) -> Option<&Place> {
    let Target::Place(object) = state.pane().selected()? else {
        return None;
    };
    state
        .places_to_review()
        .iter()
        .find(|place| place.object == *object)
}

fn grant(state: &State) -> Option<&Grant> {
    let Target::Grant(holder, scope) = state.current_line()?.subject.as_ref()? else {
        return None;
    };
    place(state)?
        .grants
        .iter()
        .map(|(_, grant)| grant)
        .find(|grant| grant.holder == *holder && grant.scope == *scope)
}

pub fn no_place(state: &State) -> Blocked {
    place(state)
        .is_none()
        .then_some("select a place")
        .or_else(|| cannot_stage(state))
}

pub fn no_grant(state: &State) -> Blocked {
    grant(state)
        .is_none()
        .then_some("open a place, and put the cursor on a grant")
        .or_else(|| cannot_stage(state))
}

fn rule(state: &mut State, grants: Vec<Grant>, ruling: Ruling) {
    let keys: HashSet<_> = grants.iter().map(Grant::key).collect();
    state
        .progress
        .decisions
        .retain(|decision| !keys.contains(&decision.grant.key()));
    let decisions = grants
        .iter()
        .map(|grant| grant.decided(state.account(), ruling))
        .collect_vec();
    state.progress.decisions.extend(decisions);
    state.unstage(|_, proposal| {
        proposal
            .answers
            .as_ref()
            .is_some_and(|key| keys.contains(key))
    });
    let revocations = grants
        .iter()
        .filter(|_| ruling == Ruling::Revoke)
        .map(|grant| grant.revocation(state.account()))
        .collect_vec();
    state.stage(revocations);
    state.effects.push(Effect::SaveProgress);
    state.outdate();
}

pub fn decide(state: &mut State, ruling: Ruling) {
    let account = state.account();
    let guards = Guards::new(
        account,
        Protections {
            scim: false,
            ..Protections::of(&state.loaded.policy)
        },
        true,
    );
    let changes = grant(state)
        .filter(|_| ruling == Ruling::Revoke)
        .into_iter()
        .flat_map(|grant| grant.revocation(account).changes)
        .collect_vec();
    if let Some(hold) = changes
        .iter()
        .find_map(|change| guards.refuse(change, account, state.now))
    {
        return state.warn(format!("That would be {hold}."));
    }
    rule(state, grant(state).cloned().into_iter().collect(), ruling);
    state.settle();
    navigate::scroll(state, 1);
}

pub fn keep_the_rest(state: &mut State) {
    let ruled = rulings(state);
    let rest = place(state)
        .into_iter()
        .flat_map(|place| &place.grants)
        .map(|(_, grant)| grant)
        .filter(|grant| !ruled.contains_key(grant))
        .cloned()
        .collect_vec();
    let said = format!("Kept {}.", text::count(rest.len(), "grant"));
    rule(state, rest, Ruling::Keep);
    next(state);
    state.say(said);
}

pub fn next(state: &mut State) {
    state.focus = Focus::List;
    navigate::scroll(state, 1);
    if place(state).is_some() {
        state.focus = Focus::Detail;
    }
}

pub fn cannot_sign(state: &State) -> Blocked {
    let on_its_row = state.pane().selected() == Some(&Target::Finish);
    (!on_its_row)
        .then_some("go to the last row")
        .or_else(|| cannot_stage(state))
        .or_else(|| (undecided(state) > 0).then_some("some grants are not decided yet"))
}

pub fn sign(state: &mut State) {
    let fields = [
        field("Reviewer", state.account().caller_name(), ""),
        field("Note", "", "such as a ticket"),
    ];
    state.open(Form::new(
        "Sign off the access review",
        "This records the reviewer, the date and every decision.",
        fields,
        |state, [reviewer, note]| {
            if reviewer.is_empty() {
                return Err("Name the reviewer.".into());
            }
            // A revocation that has been applied is no longer among the grants, and still belongs in the record.
            let held: HashSet<_> = state
                .places_to_review()
                .iter()
                .flat_map(|place| &place.grants)
                .map(|(_, grant)| grant)
                .collect();
            let decisions = state.progress.decisions.iter().filter(|decision| {
                decision.ruling == Ruling::Revoke || held.contains(&decision.grant)
            });
            let review = SignOff {
                reviewer: reviewer.into(),
                signed_at: state.now,
                note: (!note.is_empty()).then(|| note.into()),
                decisions: decisions.cloned().collect(),
            };
            state.effects.push(Effect::SignOff(review));
            Ok(())
        },
    ));
}
