//! `key`: system keys from a script.

use clap::builder::PossibleValuesParser;
use secrecy::ExposeSecret;

use super::apply::Ending;
use super::args::one_of;
use super::{Context, terminal};
use crate::app::{KeyAction, Permissions, Request, SecretTerms};
use crate::error::{Error, Exit, Result};
use crate::plan::keys::PRESETS;
use crate::plan::{Expiry, Sink};
use crate::store::credentials;
use crate::store::keyring::Slot;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a key from a preset
    Create {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        powers: Powers,
        #[command(flatten)]
        issue: Issue,
    },
    /// Give a key a preset's permissions in place of its own
    Narrow {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        powers: Powers,
    },
    /// Set every permission to NONE. This can be undone
    Quarantine(Target),
    /// Create a successor, and leave tasks to switch over and retire the old key
    Replace {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        powers: Powers,
        #[command(flatten)]
        issue: Issue,
    },
    /// Get a new secret. The old one stops working at once
    Rotate {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        issue: Issue,
    },
    /// Delete a key
    Delete(Target),
    /// Print the key:secret that --to-keyring stored
    Secret { name: String },
}

#[derive(clap::Args)]
pub struct Target {
    /// The key's whole name
    name: String,
    #[command(flatten)]
    ending: Ending,
}

#[derive(clap::Args)]
pub struct Powers {
    /// The permissions. A replacement without this gets the old key's
    #[arg(long, value_parser = preset_ids())]
    preset: Option<String>,
    /// The one destination that the orchestrator or monitor preset is for
    #[arg(long, value_name = "NAME", requires = "preset")]
    destination: Option<String>,
}

#[derive(clap::Args)]
pub struct Issue {
    /// When the key expires
    #[arg(long, value_name = "PERIOD", default_value = "six-months")]
    #[arg(value_parser = one_of::<Expiry>())]
    expires: Expiry,
    /// Store the new secret in the keyring instead of showing it
    #[arg(long, conflicts_with = "to_command")]
    to_keyring: bool,
    /// Pipe the new key:secret to this command instead of showing it
    #[arg(long, value_name = "COMMAND")]
    to_command: Option<String>,
}

fn preset_ids() -> PossibleValuesParser {
    PossibleValuesParser::new(PRESETS.iter().map(|preset| preset.id.as_str()))
}

impl Powers {
    fn permissions(self) -> Option<Permissions> {
        let id = self.preset?;
        let preset = PRESETS.iter().find(|preset| preset.id == id)?;
        Some(Permissions {
            preset,
            destination: self.destination,
        })
    }
}

impl Issue {
    fn terms(self) -> Result<SecretTerms> {
        let sink = match self.to_command {
            Some(line) => {
                credentials::command(&line)?;
                Sink::Command(line)
            }
            None if self.to_keyring => Sink::Keyring,
            None => Sink::Show,
        };
        Ok(SecretTerms {
            expiry: self.expires,
            sink,
        })
    }
}

pub async fn run(context: &mut Context, command: Command) -> Result<Exit> {
    let (target, action) = match command {
        Command::Secret { name } => return print_secret(context, &name).await,
        Command::Create {
            target,
            powers,
            issue,
        } => (
            target,
            KeyAction::Create(powers.permissions(), issue.terms()?),
        ),
        Command::Narrow { target, powers } => (target, KeyAction::Narrow(powers.permissions())),
        Command::Quarantine(target) => (target, KeyAction::Quarantine),
        Command::Replace {
            target,
            powers,
            issue,
        } => (
            target,
            KeyAction::Replace(powers.permissions(), issue.terms()?),
        ),
        Command::Rotate { target, issue } => (target, KeyAction::Rotate(issue.terms()?)),
        Command::Delete(target) => (target, KeyAction::Delete),
    };
    let request = Request::Key {
        name: target.name,
        action,
    };
    target.ending.carry_out(context, &request).await
}

async fn print_secret(context: &mut Context, name: &str) -> Result<Exit> {
    let account = context.connect()?.identify().await?;
    let Some(stored) = Slot::system_key(&account.id, name).read()? else {
        return Err(Error::input(format!(
            "the keyring holds no secret for the key {name}"
        )));
    };
    terminal::say(stored.expose_secret())?;
    Ok(Exit::Done)
}
