//! Connecting the identity provider, which knows who has left.

use secrecy::SecretString;
use strum::IntoEnumIterator;

use super::credential::{CredentialFields, typed_or};
use crate::error::Result;
use crate::files;
use crate::roster::Roster;
use crate::roster::read::directory::directory_guide;
use crate::roster::read::directory::settings::{Directory, Provider};
use crate::store::{Profile, Profiles};
use crate::tui::effect::Effect;
use crate::tui::jobs::{Job, JobContext, JobKind, typed_path};
use crate::tui::pages::users::roster;
use crate::tui::prompt::{Choice, Dialog, Field, Form, MenuItem, Picker, typed};
use crate::tui::state::State;

type Setting = fn(&mut Directory) -> &mut Option<String>;

pub fn ask(state: &mut State) {
    if state.setup.demo {
        return state.warn("The demo brings its own directory.");
    }
    let entries = Provider::iter()
        .map(|provider| MenuItem::new(provider.name(), Choice::of(guide, provider)));
    state.open(Picker::new("Which identity provider?", entries));
}

fn guide(state: &mut State, provider: Provider) {
    let dialog = Dialog::new(
        format!("What {} needs", provider.name()),
        &directory_guide(provider),
    );
    state.open(dialog.button("enter", "go on", Choice::of(ask_for_settings, provider)));
}

fn fields(provider: Provider) -> Vec<(Field, Setting)> {
    let client_id = Field::new("Client id").hint("empty if you have a token");
    match provider {
        Provider::Okta => vec![
            (
                Field::new("Address").hint("such as acme.okta.com"),
                |settings| &mut settings.url,
            ),
            (client_id, |settings| &mut settings.client_id),
            (Field::new("Key id").hint("with a client id"), |settings| {
                &mut settings.key_id
            }),
        ],
        Provider::Entra => vec![
            (client_id, |settings| &mut settings.client_id),
            (Field::new("Tenant").hint("with a client id"), |settings| {
                &mut settings.tenant
            }),
        ],
        Provider::Google => vec![(
            Field::new("Read as").hint("an administrator; empty if you have a token"),
            |settings| &mut settings.admin,
        )],
    }
}

fn ask_for_settings(state: &mut State, provider: Provider) {
    let mut form = Form::new(
        format!("Connect to {}", provider.name()),
        "It only reads. Nothing is kept until the people have been read.",
    );
    let mut slots = Vec::new();
    for (field, setting) in fields(provider) {
        slots.push((setting, form.add(field, typed::optional)));
    }
    let key_file = (provider != Provider::Entra).then(|| {
        form.add(
            Field::new("Private key's file").hint("empty if you have a token"),
            typed::optional,
        )
    });
    let credential = CredentialFields::add(&mut form, "Token or secret");
    state.open(form.on_submit(move |state, values| {
        let credential = credential.get(values)?;
        let key_file = key_file
            .as_ref()
            .map(|slot| slot.get(values))
            .transpose()?
            .flatten();
        let mut settings = Directory {
            command: credential.command,
            keyring: credential.secret.is_some() || key_file.is_some(),
            ..Directory::of(provider)
        };
        for (setting, slot) in &slots {
            *setting(&mut settings) = slot.get(values)?;
        }
        let work = |context| connect(context, settings, credential.secret, key_file);
        state.start(Job::new(
            JobKind::Beside("directory set-up"),
            work,
            connected,
        ));
        Ok(())
    }));
}

async fn connect(
    context: JobContext,
    settings: Directory,
    mut typed: Option<SecretString>,
    key_file: Option<String>,
) -> Result<(Profile, Roster)> {
    let session = context.session;
    if let Some(path) = key_file.as_deref().map(typed_path) {
        let key = files::read(&path)?
            .ok_or_else(|| files::cannot_read(&path, "there is no such file"))?;
        typed = Some(key.trim().into());
    }
    let found = match typed {
        Some(_) => None,
        None => session.directory_secret(&settings).await?,
    };
    let roster = session
        .keep_directory(settings, &typed_or(typed, found)?)
        .await?;
    Ok((Profiles::named(&session.home, &session.name)?, roster))
}

fn connected(state: &mut State, (profile, roster): (Profile, Roster)) {
    state.ask_for(Effect::UseProfile(Box::new(profile)));
    state.setup.has_directory = true;
    state.say(format!(
        "{} lists {}. Home shows whoever has left.",
        roster.origin,
        roster.headcount()
    ));
    roster::read_directory_quietly(state);
}
