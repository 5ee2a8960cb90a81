//! The pass's opening questions. Each answer goes into the policy as it is given.

use super::pass;
use crate::account::UserId;
use crate::policy::{Edit, Setting};
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::{emails, everyone};
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;

#[derive(Clone, Copy, PartialEq)]
pub enum AfterSetup {
    BeginPass,
    Stay,
}

/// SCIM is settled last, so that its answer shows that none was left out.
pub fn is_answered(state: &State) -> bool {
    state.policy().scim.is_some() && state.policy().teams.is_some()
}

/// Or goes on with it.
pub fn begin_pass(state: &mut State) {
    if let Some(why) = cannot_stage(state) {
        state.warn(why);
    } else if pass::has_begun(state) || is_answered(state) {
        pass::begin(state);
    } else {
        ask(state, AfterSetup::BeginPass);
    }
}

pub fn ask(state: &mut State, then: AfterSetup) {
    let account = state.account();
    let policy = state.policy();
    let mut candidates = everyone(account);
    candidates.retain(|user| account.is_admin(user) || policy.is_break_glass(user));
    if candidates.len() < 2 {
        return ask_for_services(state, then);
    }
    let picker = Picker::of_people(
        "Who are the break-glass users?",
        &candidates,
        |user| policy.is_break_glass(user),
        move |state, people| {
            record_people(state, "break_glass", &people);
            ask_for_services(state, then);
        },
    );
    state.open(picker.intro(
        "The emergency way in when single sign-on fails. fivekeep \
     refuses to remove or demote them.",
    ));
}

fn ask_for_services(state: &mut State, then: AfterSetup) {
    let policy = state.policy();
    let mut people = everyone(state.account());
    people.sort_by_key(|user| !policy.is_service(user));
    let picker = Picker::of_people(
        "Which users are services?",
        &people,
        |user| policy.is_service(user),
        move |state, people| {
            record_people(state, "service_users", &people);
            ask_about_teams(state, then);
        },
    );
    state.open(picker.intro(
        "Logins that a program uses. They never look active, and are never removed by default.",
    ));
}

fn record_people(state: &mut State, setting: &str, users: &[UserId]) {
    let mut addresses = emails(state.account(), users);
    // A service account may have no address, and is known for one without the policy.
    addresses.retain(|address| address.contains('@'));
    state.decide(vec![Edit::set(&[setting], Setting::List(addresses))]);
}

fn ask_about_teams(state: &mut State, then: AfterSetup) {
    if !state.account().teams.is_empty() {
        return with_teams(state, then);
    }
    let mut entries = [
        MenuItem::new("No", Choice::of(without_teams, then)).note("Free or Standard"),
        MenuItem::new("Yes", Choice::of(with_teams, then)).note("Enterprise or Business Critical"),
    ];
    if state.policy().teams == Some(true) {
        entries.reverse();
    }
    state.open(
        Picker::new("Does your plan have teams?", entries)
            .intro("Without teams the pass uses direct roles."),
    );
}

/// SCIM comes only with the plans that have teams.
fn without_teams(state: &mut State, then: AfterSetup) {
    state.decide(vec![Edit::set(&["teams"], Setting::Flag(false))]);
    finish(state, (Setting::Flag(false), then));
}

fn with_teams(state: &mut State, then: AfterSetup) {
    state.decide(vec![Edit::set(&["teams"], Setting::Flag(true))]);
    let answer = |scim| Choice::of(finish, (Setting::Flag(scim), then));
    let mut entries = [
        MenuItem::new("No", answer(false)).note("they are managed in Fivetran"),
        MenuItem::new("Yes", answer(true)).note("Okta or Entra creates users and teams"),
    ];
    if state.policy().uses_scim() {
        entries.reverse();
    }
    let intro = "The API does not show it. With SCIM, changes to users and teams become a \
     request for your identity provider.";
    state.open(Picker::new("Is SCIM on?", entries).intro(intro));
}

fn finish(state: &mut State, (scim, then): (Setting, AfterSetup)) {
    state.decide(vec![Edit::set(&["scim"], scim)]);
    if then == AfterSetup::BeginPass {
        pass::begin(state);
    }
}
