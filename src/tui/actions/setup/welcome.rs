//! The console without a key: the demo, or a login.

use crate::app::{Keep, WHICH_KEY};
use crate::secret::Credentials;
use crate::store::keyring;
use crate::tui::actions::leave;
use crate::tui::effect::{Effect, TerminalEffect};
use crate::tui::jobs::{Job, JobContext, JobKind};
use crate::tui::opaque::Opaque;
use crate::tui::prompt::{Choice, Dialog, Field, Form, typed};
use crate::tui::state::State;

const WELCOME: &str = "fivekeep shows who can reach your Fivetran destinations, and helps \
 you harden the account. It changes nothing until you have reviewed and confirmed it.\n\n\
    d  look around a demo account, which needs no key\n\
    l  log in, and keep the key in the system keyring\n\
    o  enter a key for this run only";

/// There is nothing behind it to go back to.
pub fn keep_open(state: &mut State) {
    if !state.prompts.is_empty() || state.work.job().is_some() || state.has_file_effects() {
        return;
    }
    let dialog = Dialog::new("Welcome", WELCOME)
        .button(
            "d",
            "demo",
            Choice::new(|state| state.ask_for(TerminalEffect::OpenDemo)),
        )
        .button("l", "log in", Choice::new(find_keyring))
        .button("o", "this run only", Choice::of(ask_for_key, Keep::Nowhere))
        .button("q", "quit", Choice::new(leave::quit));
    state.open(dialog);
}

/// Nobody is asked for a key until it is known that there is somewhere to keep it.
fn find_keyring(state: &mut State) {
    let hint =
        "That is usual over SSH and in containers. Go back, and enter a key for this run only.";
    let work = move |_| async move { keyring::probe().map_err(|error| error.hint(hint)) };
    state.start(Job::new(JobKind::Read, work, |state, ()| {
        ask_for_key(state, Keep::InKeyring);
    }));
}

fn ask_for_key(state: &mut State, keep: Keep) {
    let mut form = Form::new("Your Fivetran API key", WHICH_KEY);
    let key = form.add(
        Field::new("API key")
            .hint("or key:secret, both at once")
            .masked(),
        typed::text,
    );
    let secret = form.add(Field::new("API secret").masked(), typed::text);
    state.open(form.on_submit(move |state, values| {
        let key = key.get(values)?;
        let pair = format!("{key}:{}", secret.get(values)?);
        let credentials = Credentials::parse(&key)
            .or_else(|| Credentials::parse(&pair))
            .ok_or("Both the key and the secret are needed.")?;
        let keep = keep.clone();
        let work = |JobContext { mut session, .. }| async move {
            session.login(credentials, keep).await?;
            Ok(Box::new(session))
        };
        state.start(Job::new(JobKind::Read, work, |state, session| {
            state.ask_for(Effect::Reopen(Opaque(session)));
        }));
        Ok(())
    }));
}
