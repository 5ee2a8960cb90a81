//! Creating teams by hand, and adding people to them.

use itertools::Itertools;

use crate::account::{Account, Object, TEAM_MEMBER, TeamId, UserId, stand_in};
use crate::app::{team_additions, team_creation};
use crate::error::Result;
use crate::text;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::{chosen_users, emails, everyone, selected};
use crate::tui::binding::Blocked;
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Choice, Field, Form, MenuItem, Picker, typed};
use crate::tui::state::State;

pub fn no_teams(state: &State) -> Blocked {
    let has_teams = state.policy().has_teams(state.account());
    cannot_stage(state).or((!has_teams).then_some("teams are not available on this plan"))
}

pub fn add_to_team(state: &mut State) {
    let team = match selected(state) {
        Some(Object::Team(team)) => Some(team.clone()),
        _ => None,
    };
    let users = if team.is_some() {
        Vec::new()
    } else {
        chosen_users(state)
    };
    join(state, users, team);
}

/// Asks for whichever of the two is missing, or stages the memberships.
fn join(state: &mut State, users: Vec<UserId>, team: Option<TeamId>) {
    let account = state.projected().account;
    if users.is_empty() {
        state.open(member_picker(account, team));
        return;
    }
    let Some(team) = team else {
        state.open(team_picker(account, &users));
        return;
    };
    state.stage_unless_so(team_additions(
        state.projected(),
        &team,
        &users,
        TEAM_MEMBER,
    ));
}

pub fn joining(users: Vec<UserId>, team: Option<TeamId>) -> Choice {
    Choice::new(move |state| join(state, users.clone(), team.clone()))
}

fn member_picker(account: &Account, team: Option<TeamId>) -> Picker {
    let title = match &team {
        Some(team) => format!(
            "Add whom to team {}?",
            account.name_of(&Object::Team(team.clone()))
        ),
        None => "Add whom to a team?".into(),
    };
    let mut entries = Vec::new();
    for user in everyone(account) {
        entries.push(MenuItem::person(
            user,
            joining(vec![user.id.clone()], team.clone()),
        ));
    }
    Picker::new(title, entries)
}

fn team_picker(account: &Account, users: &[UserId]) -> Picker {
    let mut entries = Vec::new();
    for team in account.teams.values().sorted_by_key(|team| &team.name) {
        let choice = joining(users.to_vec(), Some(team.id.clone()));
        entries.push(MenuItem::new(&team.name, choice).note(account.describe_grants(&team.grants)));
    }
    Picker::new(
        format!("Add {} to which team?", text::list(emails(account, users))),
        entries,
    )
}

pub fn ask_for_new(state: &mut State) {
    if let Some(why) = no_teams(state) {
        state.warn(why);
        return;
    }
    let intro = "It starts empty. Then give it a role with a, and members with t.";
    let mut form = Form::new("New team", intro);
    let name = form.add(
        Field::new("Name").hint("such as finance-prod-edit"),
        typed::text,
    );
    let description = form.add(Field::new("Description").hint("optional"), typed::text);
    state.open(form.on_submit(move |state, values| {
        create(state, &name.get(values)?, &description.get(values)?)
    }));
}

fn create(state: &mut State, name: &str, description: &str) -> Result<(), String> {
    let creation = team_creation(state.projected(), name, description);
    state.stage(vec![creation.map_err(|error| error.full())?]);
    if state.screen.page() != Page::Review {
        state.arrive(Page::Teams, None, Focus::List);
        state.screen.awaited_row = Some(Object::Team(stand_in(name)).into());
    }
    Ok(())
}
