//! `login` and `logout`.

use std::io::Read;

use super::{Context, terminal};
use crate::{
    app::Keep,
    error::{Error, Exit, Result},
    store::{
        credentials::{Credentials, OTHER_SOURCES},
        keyring,
    },
};

#[derive(clap::Args, Default)]
pub struct Args {
    /// Keep no key: run this whenever one is needed. It must print key:secret
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
}

const WHICH_KEY: [&str; 3] = [
    "Bring an Account Administrator's own API key: in Fivetran, click your user name, then API Key.",
    "Only that kind of key can see system keys. A system key works for the rest, as far as its permissions go.",
    "",
];

pub fn prompt() -> Result<Credentials> {
    let key = terminal::ask_masked("API key: ")?;
    if let Some(both) = Credentials::parse(&key) {
        return Ok(both);
    }
    let both = format!("{key}:{}", terminal::ask_masked("API secret: ")?);
    Credentials::parse(&both).ok_or_else(|| Error::input("both the key and the secret are needed"))
}

pub fn standard_input() -> Result<String> {
    std::io::read_to_string(std::io::stdin().take(64 << 10))
        .map_err(|error| Error::input(format!("cannot read standard input: {error}")))
}

/// For a script: `key:secret` on standard input, else the environment.
fn piped() -> Result<Credentials> {
    let input = standard_input()?;
    let given = if input.trim().is_empty() {
        Credentials::from_env()?.map(|(found, _)| found)
    } else {
        Credentials::parse(&input)
    };
    given.ok_or_else(|| {
        Error::input("no key was given").hint("Run this in a terminal, or pipe key:secret to it.")
    })
}

fn not_in_demo(context: &Context) -> Result<()> {
    if context.session.options.demo {
        Err(Error::input("the demo has no key to store or remove").hint("Leave out --demo."))
    } else {
        Ok(())
    }
}

pub async fn login(context: &mut Context, args: Args) -> Result<Exit> {
    not_in_demo(context)?;
    WHICH_KEY.iter().for_each(terminal::note);
    let (credentials, keep) = match args.command {
        Some(command) => (
            Credentials::from_command(&command)?,
            Keep::ByCommand(command),
        ),
        None => {
            keyring::probe().map_err(|error| error.hint(format!("That is usual over SSH and in containers. {OTHER_SOURCES} With neither, fivekeep asks for the key at each run.")))?;
            (
                if terminal::is_interactive() {
                    prompt()?
                } else {
                    piped()?
                },
                Keep::InKeyring,
            )
        }
    };
    let session = &mut context.session;
    let account = session
        .login(credentials, keep)
        .await?
        .map_or("an account that it may not name".into(), |account| {
            format!("{} ({})", account.name, account.id)
        });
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
    not_in_demo(context)?;
    let name = &context.session.name;
    let line = if context.session.logout()? {
        format!("The profile {name} no longer has a key. Its journal and policy are kept.")
    } else {
        format!("The profile {name} had no key.")
    };
    terminal::say(line).map(|()| Exit::Done)
}
