//! What the keys do. Each action only changes the state, opens an overlay or asks for an effect.

pub mod activity;
pub mod cost;
pub mod grants;
pub mod harden;
pub mod history;
pub mod keys;
pub mod lakes;
pub mod navigate;
pub mod notes;
pub mod offboard;
pub mod recertify;
pub mod review;
pub mod roster;
pub mod sso;

use itertools::Itertools;

use super::{
    bindings::Blocked,
    content::Target,
    state::{Focus, State},
};
use crate::account::{Account, Object, User, UserId};

pub fn cannot_read(state: &State) -> Blocked {
    match () {
        () if state.setup.offline => Some("not with --offline"),
        () => state
            .job
            .is_some()
            .then_some("wait for Fivetran to answer, or press esc"),
    }
}

/// Proposals are made only from a fresh and whole account.
pub fn cannot_stage(state: &State) -> Blocked {
    match () {
        () if state.setup.offline => Some("not with --offline"),
        () if !state.fresh && state.job.is_some() => Some("wait until the account has been read"),
        () if !state.fresh => Some("the account has not been read; press r"),
        () => (!state.account().is_complete()).then_some("part of the account could not be read"),
    }
}

/// The objects that a key acts on: the marked rows, else what is under the cursor.
pub fn objects(state: &State) -> Vec<Object> {
    let marked = state
        .pane()
        .marks
        .iter()
        .filter(|_| state.focus != Focus::Detail)
        .collect_vec();
    let object = |target: &Target| match target {
        Target::Object(object) => Some(object.clone()),
        Target::Access(user, _) if state.page != super::state::Page::Users => {
            Some(Object::User(user.clone()))
        }
        Target::Access(_, destination) => Some(Object::Destination(destination.clone())),
        Target::Grant(..) => state.current_line()?.links().find_map(|(_, target)| {
            if let Target::Object(object) = target {
                Some(object.clone())
            } else {
                None
            }
        }),
        _ => None,
    };
    if marked.is_empty() {
        state.subject().and_then(object).into_iter().collect()
    } else {
        marked.into_iter().filter_map(object).collect()
    }
}

/// The selected row's object.
pub fn selected(state: &State) -> Option<&Object> {
    if let Some(Target::Object(object)) = state.pane().selected() {
        Some(object)
    } else {
        None
    }
}

/// What `pick` makes of the objects acted on or, if that is nothing, of the selected row.
pub fn chosen<T>(state: &State, pick: impl Fn(&Object) -> Option<T>) -> Vec<T> {
    let found = objects(state).iter().filter_map(&pick).collect_vec();
    if found.is_empty() {
        selected(state).and_then(pick).into_iter().collect()
    } else {
        found
    }
}

pub fn users(state: &State) -> Vec<UserId> {
    chosen(state, |object| {
        if let Object::User(id) = object {
            Some(id.clone())
        } else {
            None
        }
    })
}

/// People as a picker's entries.
pub fn people<'a>(users: impl Iterator<Item = &'a User>) -> Vec<(String, String, UserId)> {
    users
        .sorted_by_key(|user| &user.email)
        .map(|user| (user.email.clone(), user.full_name(), user.id.clone()))
        .collect()
}

pub fn emails(account: &Account, users: &[UserId]) -> Vec<String> {
    users
        .iter()
        .map(|id| account.name_of(&Object::User(id.clone())))
        .collect()
}

/// An entry that is its own label.
pub fn entry<T>(label: impl ToString, value: T) -> (String, String, T) {
    (label.to_string(), String::new(), value)
}
