//! The two searchable lists of what can be done: the help, and go-to.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::navigate;
use crate::account::{Account, Object};
use crate::text;
use crate::tui::binding::{
    Binding, BindingKind, {self},
};
use crate::tui::page::{SIDE_PAGES, TABS};
use crate::tui::pages::users::joining;
use crate::tui::prompt::{Choice, Menu, MenuItem, Picker};
use crate::tui::state::State;

pub fn help(state: &mut State, bindings: &[&'static Binding]) {
    let page = state.screen.page();
    let mut entries = Vec::new();
    let most_useful_first = binding::on_page(bindings, page).sorted_by_cached_key(|binding| {
        let is_blocked = (binding.blocked)(state).is_some();
        (
            binding.kind == BindingKind::Movement,
            is_blocked,
            binding.pages.is_empty(),
        )
    });
    for binding in most_useful_first {
        let mut note = binding.help.to_owned();
        if let Some(why) = (binding.blocked)(state) {
            note += &format!(" (not now: {why})");
        }
        entries.push(MenuItem::new(binding.keys.join(" "), Choice::of(run, binding)).note(note));
    }
    let picker = Picker::new(format!("Keys on {page}"), entries).intro(
        "Nothing is written to Fivetran until you review and confirm it. fivekeep \
         shows access in Fivetran, and not grants inside the warehouse.",
    );
    state.open(Picker {
        spells_out: true,
        ..picker
    });
}

/// Everything that has a name, then the tabs, then the commands.
fn menu(account: &Account, bindings: &[&'static Binding]) -> Menu {
    let mut entries = Vec::new();
    let mut add = |object: Object, kind: &str| {
        entries.push(
            MenuItem::new(
                account.name_of(&object),
                Choice::of(navigate::go_to, object.into()),
            )
            .note(kind),
        );
    };
    for id in account.destinations.keys() {
        add(Object::Destination(id.clone()), "destination");
    }
    for user in account.users.values() {
        add(
            Object::User(user.id.clone()),
            &format!("user {}", user.full_name()),
        );
    }
    for id in account.teams.keys() {
        add(Object::Team(id.clone()), "team");
    }
    for id in account.keys.keys() {
        add(Object::Key(id.clone()), "key");
    }
    for id in account.connections.keys() {
        add(Object::Connection(id.clone()), "connection");
    }
    for (role, _) in account.roles.all() {
        add(Object::Role(role), "role");
    }
    for (digit, page) in TABS.iter().chain(SIDE_PAGES) {
        entries.push(
            MenuItem::new(page, Choice::of(navigate::tab, *page)).note(format!("tab, key {digit}")),
        );
    }
    entries
        .push(MenuItem::new("Invite a user", Choice::new(joining::ask_for_joiner)).note("onboard"));
    for &binding in bindings {
        let note = format!("command, key {}", binding.keys.join(" "));
        entries.push(MenuItem::new(binding.help, Choice::of(run, binding)).note(note));
    }
    entries.into_iter().collect()
}

pub fn go_to(state: &mut State, bindings: &[&'static Binding]) {
    let account = state.workspace.loaded().account.clone();
    let menu = match state.go_to.take() {
        Some((listed, menu)) if Arc::ptr_eq(&listed, &account) => menu,
        _ => Rc::new(menu(&account, bindings)),
    };
    state.go_to = Some((account, menu.clone()));
    state.open(Picker::over("Go to", menu));
}

/// Runs a binding that was chosen from a list, which may be another page's.
fn run(state: &mut State, binding: &Binding) {
    if binding.applies_on(state.screen.page()) {
        binding.run(state);
    } else {
        state.warn(format!("That works on {}.", text::list(binding.pages)));
    }
}
