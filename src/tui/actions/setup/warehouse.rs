//! Connecting the warehouse that has the Platform Connector's tables.

use itertools::Itertools;
use secrecy::SecretString;
use strum::IntoEnumIterator;

use super::credential::{CredentialFields, typed_or};
use crate::app::Freshness;
use crate::error::Result;
use crate::store::{Profile, Profiles};
use crate::text;
use crate::tui::effect::Effect;
use crate::tui::jobs::{Job, JobContext, JobKind};
use crate::tui::pages::cost;
use crate::tui::prompt::{Choice, Field, Form, MenuItem, Picker, typed};
use crate::tui::state::State;
use crate::warehouse::{Dialect, Location, LocationPart};

pub fn ask(state: &mut State) {
    if state.setup.demo {
        return state.warn("The demo brings its own usage and log.");
    }
    let likely = Location::guess(state.account()).kind;
    let kinds = Dialect::iter().sorted_by_key(|kind| *kind != likely);
    let entries = kinds.map(|kind| MenuItem::new(kind.name(), Choice::of(find_known, kind)));
    state.open(Picker::new(
        "Which warehouse has the Platform Connector's tables?",
        entries,
    ));
}

fn find_known(state: &mut State, kind: Dialect) {
    state.touch_files(
        move |session, state| session.known_location(state.account(), Some(kind)),
        ask_for_location,
    );
}

fn ask_for_location(state: &mut State, known: Location) {
    let kind = known.kind;
    let mut form = Form::new(
        format!("Connect to {}", kind.name()),
        "It only reads. Nothing is kept until the tables have been read.",
    );
    let mut slots = Vec::new();
    for part in LocationPart::iter().filter(|part| part.applies_to(kind)) {
        let field = Field::new(&text::capitalised(&part.to_string())).value(known.part(part));
        slots.push((part, form.add(field, typed::optional)));
    }
    let credential = CredentialFields::add(&mut form, kind.credential_name());
    state.open(form.on_submit(move |state, values| {
        let credential = credential.get(values)?;
        let mut location = Location {
            command: credential.command,
            keyring: credential.secret.is_some(),
            ..known.clone()
        };
        for (part, slot) in &slots {
            location.set_part(*part, slot.get(values)?);
        }
        let work = |context| connect(context, location, credential.secret);
        state.start(Job::new(JobKind::Beside("warehouse"), work, connected));
        Ok(())
    }));
}

async fn connect(
    context: JobContext,
    location: Location,
    typed: Option<SecretString>,
) -> Result<(Profile, String)> {
    let session = context.session;
    let found = match typed {
        Some(_) => None,
        None => session.warehouse_secret(&location).await?,
    };
    let readable = session
        .keep_warehouse(location, typed_or(typed, found)?)
        .await?;
    Ok((Profiles::named(&session.home, &session.name)?, readable))
}

fn connected(state: &mut State, (profile, readable): (Profile, String)) {
    state.ask_for(Effect::UseProfile(Box::new(profile)));
    state.workspace.has_data_source = true;
    state.workspace.exports = None;
    state.views.activity.asked_for = None;
    cost::jobs::read_usage(state, Freshness::Fresh);
    state.say(format!("Connected: {readable}."));
}
