//! `login` and `logout`.

use super::connect::Context;
use super::terminal;
use crate::app::{Keep, WHICH_KEY};
use crate::error::{Error, Exit, Result};
use crate::secret::Credentials;
use crate::store::credentials::OTHER_SOURCES;
use crate::store::keyring;

#[derive(clap::Args)]
pub struct Args {
    /// Keep no key: run this whenever one is needed. It must print key:secret
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
}

pub async fn login(context: &mut Context, args: Args) -> Result<Exit> {
    refuse_in_demo(context)?;
    for line in WHICH_KEY.lines() {
        terminal::note(line);
    }
    let keep = args.command.map_or(Keep::InKeyring, Keep::ByCommand);
    let credentials = match &keep {
        Keep::ByCommand(command) => Credentials::from_command(command)?,
        Keep::InKeyring | Keep::Nowhere => credentials_for_keyring()?,
    };

    let session = &mut context.session;
    let account = match session.login(credentials, keep).await? {
        Some(account) => format!("{} ({})", account.name, account.id),
        None => "an account that it may not name".into(),
    };
    terminal::say(format!(
        "The key works for {account}. The profile {} now takes it from {}.",
        session.name, session.origin
    ))?;
    if let Ok(Some((_, variables))) = Credentials::from_env() {
        terminal::note(format!(
            "warning: while {variables} can be found in the environment, that key is used instead"
        ));
    }
    Ok(Exit::Done)
}

pub fn logout(context: &Context) -> Result<Exit> {
    refuse_in_demo(context)?;
    let name = &context.session.name;
    let had_key = context.session.logout()?;
    let line = if had_key {
        format!("The profile {name} no longer has a key. Its journal and policy are kept.")
    } else {
        format!("The profile {name} had no key.")
    };
    terminal::say(line)?;
    Ok(Exit::Done)
}

fn refuse_in_demo(context: &Context) -> Result<()> {
    if context.session.options.demo {
        let error = Error::input("the demo has no key to store or remove");
        return Err(error.hint("Leave out --demo."));
    }
    Ok(())
}

/// Nobody is asked for a key until it is known that there is somewhere to keep it.
fn credentials_for_keyring() -> Result<Credentials> {
    if let Err(error) = keyring::probe() {
        return Err(error.hint(format!(
            "That is usual over SSH and in containers. {OTHER_SOURCES} With neither, fivekeep \
             asks for the key at each run."
        )));
    }
    if terminal::is_interactive() {
        terminal::ask_credentials()
    } else {
        piped_credentials()
    }
}

/// For a script: `key:secret` on standard input, else the environment.
fn piped_credentials() -> Result<Credentials> {
    let input = terminal::read_piped()?;
    let given = if input.trim().is_empty() {
        Credentials::from_env()?.map(|(credentials, _)| credentials)
    } else {
        Credentials::parse(&input)
    };
    given.ok_or_else(|| {
        Error::input("no key was given").hint("Run this in a terminal, or pipe key:secret to it.")
    })
}
