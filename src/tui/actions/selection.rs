//! What a key acts on: the marked rows, the line under the cursor, or the selected row.

use itertools::Itertools;

use crate::account::{Account, Object, User, UserId};
use crate::facts::Facts;
use crate::plan::Staged;
use crate::tui::content::Target;
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;

fn as_object(target: &Target) -> Option<&Object> {
    match target {
        Target::Object(object) => Some(object),
        _ => None,
    }
}

/// The object that a target on this page stands for.
fn object_of(state: &State, target: &Target) -> Option<Object> {
    match target {
        Target::Access(_, destination) if state.screen.page() == Page::Users => {
            Some(Object::Destination(destination.clone()))
        }
        Target::Access(user, _) => Some(Object::User(user.clone())),
        Target::Grant(..) => {
            let mut links = state.screen.current_line()?.links();
            links.find_map(|(_, target)| as_object(target)).cloned()
        }
        other => as_object(other).cloned(),
    }
}

/// The selected row's object.
pub fn selected(state: &State) -> Option<&Object> {
    as_object(state.screen.selected()?)
}

pub fn marked(state: &State) -> impl Iterator<Item = &Object> {
    state.screen.pane().marks.iter().filter_map(as_object)
}

/// What `pick` makes of the marked rows, else of what is under the cursor, else of the selected
/// row.
pub fn chosen<T>(state: &State, pick: impl Fn(&Object) -> Option<T>) -> Vec<T> {
    let screen = &state.screen;
    let picked = if screen.focus != Focus::Detail && !screen.pane().marks.is_empty() {
        marked(state).filter_map(&pick).collect_vec()
    } else {
        let object = screen.subject().and_then(|target| object_of(state, target));
        Vec::from_iter(object.as_ref().and_then(&pick))
    };
    if picked.is_empty() {
        return Vec::from_iter(selected(state).and_then(pick));
    }
    picked
}

pub fn chosen_users(state: &State) -> Vec<UserId> {
    chosen(state, |object| match object {
        Object::User(id) => Some(id.clone()),
        _ => None,
    })
}

/// In the order of their addresses.
pub fn everyone(account: &Account) -> Vec<&User> {
    account
        .users
        .values()
        .sorted_by_key(|user| &user.email)
        .collect()
}

pub fn emails(account: &Account, users: &[UserId]) -> Vec<String> {
    users
        .iter()
        .map(|id| account.name_of(&Object::User(id.clone())))
        .collect()
}

/// Whom to make an administrator. `choice` says what becomes of the promotion.
pub fn successor_picker(facts: Facts, choice: impl Fn(Staged) -> Choice) -> Picker {
    let Facts {
        account,
        policy,
        now,
        ..
    } = facts;
    let mut entries = Vec::new();
    for user in everyone(account) {
        let is_fit = user.can_log_in() && !policy.is_service(user) && !facts.is_away(user);
        if is_fit && !account.is_admin(user) {
            let entry = MenuItem::new(&user.email, choice(Staged::promotion(facts, &user.id)));
            entries.push(entry.note(format!("last login {}", user.last_login(now))));
        }
    }
    Picker::new("Make whom an administrator?", entries)
}
