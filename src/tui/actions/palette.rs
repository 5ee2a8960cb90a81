//! The two searchable lists of what can be done: the help, and go-to.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::{navigate, setup};
use crate::account::Object;
use crate::text;
use crate::tui::binding::{Binding, BindingKind};
use crate::tui::content::Target;
use crate::tui::keyboard::Keymap;
use crate::tui::page::{SIDE_PAGES, TABS};
use crate::tui::pages::harden;
use crate::tui::pages::harden::setup::AfterSetup;
use crate::tui::pages::users::joining;
use crate::tui::prompt::{Choice, Menu, MenuItem, Picker};
use crate::tui::scene::Scene;
use crate::tui::state::State;

pub fn help(state: &mut State, bindings: &[&'static Binding]) {
    let page = state.screen.page();
    let keymap = &state.setup.keymap;
    let mut entries = Vec::new();
    let most_useful_first = keymap
        .on_page(bindings, page)
        .into_iter()
        .map(|(_, binding)| binding)
        .sorted_by_cached_key(|binding| {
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
        entries.push(
            MenuItem::new(keymap.keys(binding).join(" "), Choice::of(run, binding)).note(note),
        );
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

/// The keys that would do something with the row under the cursor.
pub fn actions(state: &mut State, bindings: &[&'static Binding]) {
    let page = state.screen.page();
    let mut entries = Vec::new();
    for (key, binding) in state.setup.keymap.on_page(bindings, page) {
        let is_for_the_row =
            !binding.pages.is_empty() || matches!(binding.name().as_str(), "open" | "log" | "copy");
        if is_for_the_row && (binding.blocked)(state).is_none() {
            entries.push(MenuItem::new(key, Choice::of(run, binding)).note(binding.help));
        }
    }
    let title = match state.screen.subject() {
        Some(Target::Object(object)) => state.account().name_of(object),
        _ => "Actions".into(),
    };
    state.open(Picker {
        spells_out: true,
        ..Picker::new(title, entries)
    });
}

/// Everything that has a name, then the tabs, then the commands.
fn menu(scene: Scene, keymap: &Keymap, bindings: &[&'static Binding]) -> Menu {
    let account = scene.account();
    let mut entries = Vec::new();
    let mut add = |object: Object, label: &str, note: &str| {
        entries.push(MenuItem {
            label: label.into(),
            note: note.into(),
            choice: Choice::new(move |state| navigate::go_to(state, object.clone().into())),
        });
    };
    for (id, destination) in &account.destinations {
        add(
            Object::Destination(id.clone()),
            &destination.name,
            "destination",
        );
    }
    for user in account.users.values() {
        let note = format!("user {}", user.full_name());
        add(Object::User(user.id.clone()), &user.email, &note);
    }
    for team in account.teams.values() {
        add(Object::Team(team.id.clone()), &team.name, "team");
    }
    for key in account.keys.values() {
        add(Object::Key(key.id.clone()), &key.name, "key");
    }
    for row in &scene.analysis().connections(scene.facts()).rows {
        add(Object::Connection(row.id.clone()), &row.name, "connection");
    }
    for (role, _) in account.roles.all() {
        add(Object::Role(role.clone()), role.as_str(), "role");
    }
    for (digit, page) in TABS.iter().chain(SIDE_PAGES) {
        entries.push(
            MenuItem::new(page, Choice::of(navigate::tab, *page)).note(format!("tab, key {digit}")),
        );
    }
    entries
        .push(MenuItem::new("Invite a user", Choice::new(joining::ask_for_joiner)).note("onboard"));
    entries.extend([
        MenuItem::new(
            "Account settings",
            Choice::of(harden::setup::ask, AfterSetup::Stay),
        )
        .note("SCIM, teams, break-glass and service users"),
        MenuItem::new("Set up the warehouse", Choice::new(setup::warehouse::ask))
            .note("for cost and activity"),
        MenuItem::new("Set up the directory", Choice::new(setup::directory::ask))
            .note("Okta, Entra or Google, to find leavers"),
    ]);
    for &binding in bindings {
        let note = format!("command, key {}", keymap.keys(binding).join(" "));
        entries.push(MenuItem::new(binding.help, Choice::of(run, binding)).note(note));
    }
    entries.into_iter().collect()
}

pub fn go_to(state: &mut State, bindings: &[&'static Binding]) {
    let account = state.workspace.loaded().account.clone();
    let menu = match state.go_to.take() {
        Some((listed, menu)) if Arc::ptr_eq(&listed, &account) => menu,
        _ => Rc::new(menu(state.scene(), &state.setup.keymap, bindings)),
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
