//! Step 2: choosing what a demoted administrator keeps, by destination and level.

use itertools::Itertools;

use super::{findings, view};
use crate::account::{Grants, Level, Object, Roles, Scope, UserId};
use crate::checks::Step;
use crate::hardening::Demotion;
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;

#[derive(Clone)]
struct Kept {
    user: UserId,
    roles: Grants,
}

pub fn choose(state: &mut State) {
    let row = findings::current_row(state).map(|(_, row)| row);
    let Some((row, demotion)) = row.and_then(|row| Some((row, row.demotion.as_ref()?))) else {
        return state.warn("Put the cursor on an administrator.");
    };
    if let Err(what) = demotion.staged {
        return state.warn(format!("That is {what}, who stays an administrator."));
    }
    let mut staged = state.workspace.staged().operations.iter();
    let fix = staged.find(|staged| view::fixes_of(Step::Admins, &row.key, staged));
    let roles = fix
        .and_then(view::chosen_to_keep)
        .unwrap_or(&demotion.keeps)
        .clone();
    if let Object::User(user) = row.key.object.clone() {
        offer_places(state, Kept { user, roles });
    }
}

fn offer_places(state: &mut State, kept: Kept) {
    let facts = state.facts();
    let account = facts.account;
    let Some(user) = account.users.get(&kept.user) else {
        return;
    };
    if let Some(left) = facts.has_left(user) {
        return state.warn(format!("{} {left}, and keeps nothing.", user.email));
    }
    let demote = Demotion::keeping(facts, &kept.user, kept.roles.clone());
    let mut entries = vec![MenuItem::new(
        "Demote them, keeping this",
        Choice::stage(vec![demote]),
    )];
    let destinations = account
        .destinations
        .values()
        .sorted_by_key(|destination| destination.name.to_lowercase());
    let places = destinations.map(|destination| {
        (
            destination.name.as_str(),
            Scope::Destination(destination.id.clone()),
        )
    });
    for (name, scope) in [("Every destination", Scope::Account)]
        .into_iter()
        .chain(places)
    {
        let level = kept
            .roles
            .get(&scope)
            .and_then(|role| account.roles.level(role));
        let entry = MenuItem::new(name, Choice::of(offer_levels, (kept.clone(), scope)));
        entries.push(entry.note(level.map(|level| level.to_string()).unwrap_or_default()));
    }
    let intro = format!(
        "Afterwards: {}.\nChoose a place to change it. Their other roles and teams stay.",
        Demotion::in_words(account, user, &kept.roles)
    );
    state.open(Picker::new(format!("What {} keeps", user.email), entries).intro(intro));
}

fn offer_levels(state: &mut State, (kept, scope): (Kept, Scope)) {
    let levels: &[Level] = match scope {
        Scope::Account => &[Level::View],
        _ => &[Level::View, Level::Create, Level::Edit, Level::Manage],
    };
    let mut entries = Vec::new();
    for role in levels
        .iter()
        .filter_map(|level| Roles::giving(scope.tier(), *level))
    {
        let mut with_it = kept.clone();
        with_it.roles.insert(scope.clone(), role.clone());
        entries.push(MenuItem::new(role, Choice::of(offer_places, with_it)));
    }
    let mut without = kept;
    without.roles.remove(&scope);
    entries.push(MenuItem::new("Nothing", Choice::of(offer_places, without)));
    let title = format!("On {}", state.account().scope_name(&scope));
    state.open(Picker::new(title, entries));
}
