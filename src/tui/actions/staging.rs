//! Creating and deleting whatever the cursor is on, and unstaging.

use itertools::Itertools;

use super::blocked::{cannot_stage, in_review, nothing_staged};
use super::selection::chosen;
use crate::account::Object;
use crate::plan::{Operation, Staged};
use crate::tui::binding::Blocked;
use crate::tui::page::Page;
use crate::tui::pages::system_keys::keys::{KeyPurpose, KeySoFar};
use crate::tui::pages::users::{joining, offboard};
use crate::tui::pages::{system_keys, teams};
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;

pub fn create(state: &mut State) {
    let new_key = KeySoFar::new(KeyPurpose::Create, None);
    match state.screen.page() {
        Page::Users => joining::ask_for_joiner(state),
        Page::Teams => teams::keys::ask_for_new(state),
        Page::Keys => system_keys::keys::go_on(state, new_key),
        _ => {
            let kinds = [
                MenuItem::new("A user", Choice::new(joining::ask_for_joiner)),
                MenuItem::new("A team", Choice::new(teams::keys::ask_for_new)),
                MenuItem::new(
                    "A system key",
                    Choice::of(system_keys::keys::go_on, new_key),
                ),
            ];
            state.open(Picker::new("Create what?", kinds));
        }
    }
}

fn deletable(state: &State) -> Vec<Object> {
    chosen(state, |object| {
        matches!(object, Object::User(_) | Object::Team(_) | Object::Key(_)).then(|| object.clone())
    })
}

pub fn cannot_delete(state: &State) -> Blocked {
    cannot_stage(state).or(deletable(state)
        .is_empty()
        .then_some("select a user, a team or a key"))
}

/// Deleting a user is an offboarding, so that it too leaves its tasks and its record.
pub fn delete(state: &mut State) {
    let facts = state.projected();
    let mut operations = Vec::new();
    for object in deletable(state) {
        let operation = match object {
            Object::User(_) => return offboard::begin(state),
            _ if !facts.account.contains(&object) => continue,
            Object::Team(team) => Operation::DeleteTeam { team },
            Object::Key(key) => Operation::DeleteKey { key },
            _ => continue,
        };
        operations.push(Staged::new(operation, facts));
    }
    if operations.is_empty() {
        state.warn("Its deletion is already staged.");
    }
    state.stage(operations);
}

pub fn cannot_unstage(state: &State) -> Blocked {
    in_review(state).or(nothing_staged(state))
}

/// What concerns the cursor comes first, and then the latest.
pub fn ask_to_unstage(state: &mut State) {
    let here = chosen(state, |object| Some(object.clone()));
    let is_here = |staged: &Staged| {
        staged
            .operation
            .subjects()
            .iter()
            .any(|subject| here.contains(subject))
    };
    let all = &state.workspace.staged().operations;
    let mut entries = Vec::new();
    for staged in all.iter().rev().sorted_by_key(|staged| !is_here(staged)) {
        let step = staged.step().map(|step| format!("step {step}"));
        let entry = MenuItem::new(&staged.title, Choice::unstage(vec![staged.clone()]));
        entries.push(entry.note(step.unwrap_or_default()));
    }
    entries.push(MenuItem::new("Everything", Choice::unstage(all.clone())));
    state.open(Picker::new("Unstage", entries));
}
