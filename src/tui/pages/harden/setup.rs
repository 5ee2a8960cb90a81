//! The pass's opening questions. Their answers go into the policy, so they are asked once.

use super::pass;
use crate::account::UserId;
use crate::policy::{Edit, Setting};
use crate::tui::actions::{emails, everyone};
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;

#[derive(Clone, Copy, PartialEq)]
pub enum AfterSetup {
    BeginPass,
    Stay,
}

/// The answers so far.
#[derive(Clone)]
pub struct SetupSoFar {
    then: AfterSetup,
    scim: Option<bool>,
    teams: Option<bool>,
    break_glass: Option<Vec<UserId>>,
}

impl SetupSoFar {
    pub fn new(then: AfterSetup) -> Self {
        Self {
            then,
            scim: None,
            teams: None,
            break_glass: None,
        }
    }
}

pub fn is_answered(state: &State) -> bool {
    state.policy().scim.is_some() && state.policy().teams.is_some()
}

/// Asks the first question that is not answered.
pub fn go_on(state: &mut State, so_far: SetupSoFar) {
    let picker = if so_far.scim.is_none() {
        scim_picker(state, &so_far)
    } else if so_far.teams.is_none() {
        teams_picker(state, &so_far)
    } else if so_far.break_glass.is_none() {
        break_glass_picker(state, so_far)
    } else {
        services_picker(state, so_far)
    };
    state.open(picker);
}

fn scim_picker(state: &State, so_far: &SetupSoFar) -> Picker {
    let answer = |scim| {
        Choice::of(
            go_on,
            SetupSoFar {
                scim: Some(scim),
                ..so_far.clone()
            },
        )
    };
    let mut entries = [
        MenuItem::new("Yes", answer(true)).note("Okta or Entra creates users and teams"),
        MenuItem::new("No", answer(false)).note("they are managed in Fivetran"),
    ];
    // The likely answer comes first.
    if !state.policy().uses_scim() {
        entries.reverse();
    }
    Picker::new("1 of 4: Is SCIM on?", entries).intro(
        "The API does not show it. With SCIM, changes to users and teams become a request for \
         your identity provider.",
    )
}

fn teams_picker(state: &State, so_far: &SetupSoFar) -> Picker {
    let answer = |teams| {
        Choice::of(
            go_on,
            SetupSoFar {
                teams: Some(teams),
                ..so_far.clone()
            },
        )
    };
    let mut entries = [
        MenuItem::new("Yes", answer(true)).note("Enterprise or Business Critical"),
        MenuItem::new("No", answer(false)).note("Free or Standard"),
    ];
    let is_likely = state
        .policy()
        .teams
        .unwrap_or(!state.account().teams.is_empty());
    if !is_likely {
        entries.reverse();
    }
    Picker::new("2 of 4: Does your plan have teams?", entries)
        .intro("Without teams the pass uses direct roles.")
}

fn break_glass_picker(state: &State, so_far: SetupSoFar) -> Picker {
    let account = state.account();
    let policy = state.policy();
    let mut candidates = everyone(account);
    candidates.retain(|user| account.is_admin(user) || policy.is_break_glass(user));
    let title = "3 of 4: Who are the break-glass users?";
    Picker::of_people(
        title,
        &candidates,
        |user| policy.is_break_glass(user),
        move |state, people| {
            go_on(
                state,
                SetupSoFar {
                    break_glass: Some(people),
                    ..so_far.clone()
                },
            );
        },
    )
    .intro(
        "The emergency way in when single sign-on fails. fivekeep refuses to remove or demote \
         them.",
    )
}

fn services_picker(state: &State, so_far: SetupSoFar) -> Picker {
    let policy = state.policy();
    let mut people = everyone(state.account());
    people.sort_by_key(|user| !policy.is_service(user));
    let title = "4 of 4: Which users are services?";
    Picker::of_people(
        title,
        &people,
        |user| policy.is_service(user),
        move |state, people| finish(state, &so_far, &people),
    )
    .intro("Logins that a program uses. They never look active, and are never removed by default.")
}

fn finish(state: &mut State, answers: &SetupSoFar, services: &[UserId]) {
    let addresses = |users: &[UserId]| {
        let mut addresses = emails(state.account(), users);
        // A service account may have no address, and is known for one without the policy.
        addresses.retain(|address| address.contains('@'));
        Setting::List(addresses)
    };
    let edits = vec![
        Edit::set(
            &["scim"],
            answers.scim.map_or(Setting::Unset, Setting::Flag),
        ),
        Edit::set(
            &["teams"],
            answers.teams.map_or(Setting::Unset, Setting::Flag),
        ),
        Edit::set(
            &["break_glass"],
            addresses(answers.break_glass.as_deref().unwrap_or_default()),
        ),
        Edit::set(&["service_users"], addresses(services)),
    ];
    state.decide(edits);
    if answers.then == AfterSetup::BeginPass {
        pass::begin(state);
    }
}
