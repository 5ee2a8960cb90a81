//! Onboarding someone, and moving them.

use itertools::Itertools;

use crate::account::{Account, Object, Typed};
use crate::app;
use crate::app::PlacementWish;
use crate::plan::Requested;
use crate::policy::{Day, Policy};
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::chosen_users;
use crate::tui::prompt::{Dialog, Field, Form, Slot, Values, typed};
use crate::tui::state::State;

const CHOICES: &str = "Name a colleague, some teams, or a job and a domain.";

/// The fields that say where someone is to belong.
struct PlacementSlots {
    like: Slot<Option<String>>,
    teams: Slot<Vec<String>>,
    job: Slot<Option<String>>,
    domain: Slot<Option<String>>,
    last_day: Slot<Option<Day>>,
}

impl PlacementSlots {
    fn add_to(form: &mut Form, policy: &Policy) -> Self {
        let jobs = policy.jobs().keys().take(3).join(", ");
        let jobs = format!("such as {jobs}");
        Self {
            like: form.add(
                Field::new("Like").hint("a colleague, whose ordinary teams they join"),
                typed::optional,
            ),
            teams: form.add(Field::new("Teams").hint("with commas"), typed::names),
            job: form.add(Field::new("Job").hint(&jobs), typed::optional),
            domain: form.add(
                Field::new("Domain").hint("such as finance"),
                typed::optional,
            ),
            last_day: form.add(Field::day("Last day"), typed::day),
        }
    }

    fn wish(&self, account: &Account, values: &Values) -> Result<PlacementWish, String> {
        Ok(PlacementWish {
            like: whole_address(account, self.like.get(values)?)?,
            teams: self.teams.get(values)?,
            job: self.job.get(values)?,
            domain: self.domain.get(values)?,
            last_day: self.last_day.get(values)?,
        })
    }
}

/// Part of an address will do: the review shows whom it was taken for.
fn whole_address(account: &Account, typed: Option<String>) -> Result<Option<String>, String> {
    let found = typed
        .map(|typed| account.find_user(&typed, Typed::Part))
        .transpose();
    Ok(found
        .map_err(|error| error.full())?
        .map(|user| user.email.clone()))
}

fn stage(state: &mut State, resolved: Requested) {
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
    let mut form = Form::new("Onboard someone", CHOICES);
    let email = form.add(Field::new("Address"), typed::text);
    let name = form.add(
        Field::new("Name").hint("given and family name"),
        typed::text,
    );
    let placement = PlacementSlots::add_to(&mut form, state.policy());
    state.open(form.on_submit(move |state, values| {
        let wish = placement.wish(state.account(), values)?;
        let requested = app::onboarding(
            state.projected(),
            &email.get(values)?,
            &name.get(values)?,
            &wish,
        );
        stage(state, requested.map_err(|error| error.full())?);
        Ok(())
    }));
}

pub fn ask_for_move(state: &mut State) {
    let Some(user) = chosen_users(state).pop() else {
        return;
    };
    let title = format!(
        "Move {}",
        state.account().name_of(&Object::User(user.clone()))
    );
    let intro = format!("{CHOICES} Their other teams and direct roles go.");
    let mut form = Form::new(title, &intro);
    let placement = PlacementSlots::add_to(&mut form, state.policy());
    let successor = form.add(
        Field::new("Successor").hint("who takes over what they had charge of"),
        typed::optional,
    );
    state.open(form.on_submit(move |state, values| {
        let successor = whole_address(state.account(), successor.get(values)?)?;
        let wish = placement.wish(state.account(), values)?;
        let requested = app::relocation(
            state.projected(),
            user.as_str(),
            &wish,
            successor.as_deref(),
        );
        stage(state, requested.map_err(|error| error.full())?);
        Ok(())
    }));
}
