//! Onboarding someone, and moving them.

use itertools::Itertools;

use crate::account::{Object, Typed, UserId};
use crate::app;
use crate::app::PlacementWish;
use crate::hardening::Defaults;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::chosen_users;
use crate::tui::actions::fields::{day_field, names, optional};
use crate::tui::prompt::{Dialog, Field, Form, FormKind, Values};
use crate::tui::state::State;

const CHOICES: &str = "Name a colleague, some teams, or a job and a domain.";

fn placement_fields(state: &State) -> [Field; 5] {
    let jobs = state.policy().jobs().keys().join(", ");
    [
        Field::new("Like").hint("a colleague, whose ordinary teams they join"),
        Field::new("Teams").hint("with commas"),
        Field::new("Job").hint(&jobs),
        Field::new("Domain").hint("such as finance"),
        day_field("Last day"),
    ]
}

/// Part of an address will do: the review shows whom it was taken for.
fn address(state: &State, typed: &str) -> Result<Option<String>, String> {
    let found = optional(typed)
        .map(|typed| state.account().find_user(&typed, Typed::Part))
        .transpose();
    Ok(found
        .map_err(|error| error.full())?
        .map(|user| user.email.clone()))
}

fn wish(
    state: &State,
    [like, teams, job, domain, last_day]: [&str; 5],
) -> Result<PlacementWish, String> {
    Ok(PlacementWish {
        like: address(state, like)?,
        teams: names(teams),
        job: optional(job),
        domain: optional(domain),
        last_day: optional(last_day).map(|day| day.parse()).transpose()?,
    })
}

fn stage(state: &mut State, resolved: Defaults) {
    state.stage(resolved.draft.operations);
    if !resolved.cautions.is_empty() {
        state.open(Dialog::new(
            "Staged, with a note",
            &resolved.cautions.join("\n"),
        ));
    }
}

pub fn ask_for_joiner(state: &mut State) {
    if let Some(why) = cannot_stage(state) {
        return state.warn(why);
    }
    let mut fields = vec![
        Field::new("Address"),
        Field::new("Name").hint("given and family name"),
    ];
    fields.extend(placement_fields(state));
    state.open(Form::new(FormKind::Onboard, "Onboard someone", fields).intro(CHOICES));
}

pub fn submit_joiner(state: &mut State, values: &Values) -> Result<(), String> {
    let [email, name, placement @ ..] = values.get::<7>();
    let resolved = app::onboarding(state.projected(), email, name, &wish(state, placement)?);
    stage(state, resolved.map_err(|error| error.full())?);
    Ok(())
}

pub fn ask_for_move(state: &mut State) {
    let Some(user) = chosen_users(state).pop() else {
        return;
    };
    let title = format!(
        "Move {}",
        state.account().name_of(&Object::User(user.clone()))
    );
    let mut fields = Vec::from(placement_fields(state));
    fields.push(Field::new("Successor").hint("who takes over what they had charge of"));
    let intro = format!("{CHOICES} Their other teams and direct roles go.");
    state.open(Form::new(FormKind::Move(user), title, fields).intro(&intro));
}

pub fn submit_move(state: &mut State, user: &UserId, values: &Values) -> Result<(), String> {
    let [placement @ .., successor] = values.get::<6>();
    let successor = address(state, successor)?;
    let resolved = app::relocation(
        state.projected(),
        user.as_str(),
        &wish(state, placement)?,
        successor.as_deref(),
    );
    stage(state, resolved.map_err(|error| error.full())?);
    Ok(())
}
