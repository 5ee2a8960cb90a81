//! `key`: system keys from a script.

use clap::builder::PossibleValuesParser;
use secrecy::ExposeSecret;

use super::apply::SaveOrApply;
use super::args::one_of;
use super::{Context, terminal};
use crate::account::{Account, Key, Rule, Source};
use crate::app::Request;
use crate::error::{Error, Exit, Result};
use crate::plan::keys::PRESETS;
use crate::plan::{Expiry, NewKey, Operation, Sink, keys};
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
    Secret {
        /// The key's name, in full
        name: String,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// The key's name, in full
    name: String,
    #[command(flatten)]
    ending: SaveOrApply,
}

#[derive(clap::Args)]
pub struct Powers {
    /// The key's permissions. Only `key replace` does without, and then copies the old key's
    #[arg(long, value_parser = preset_ids())]
    preset: Option<String>,
    /// The destination that the key is for. The orchestrator and monitor presets require it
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
    /// The rules of the preset or, if none is named, of `predecessor`.
    fn rules(&self, account: &Account, predecessor: Option<&Key>) -> Result<Vec<Rule>> {
        let Some(preset) = PRESETS
            .iter()
            .find(|preset| Some(&preset.id) == self.preset.as_ref())
        else {
            let inherited = predecessor.and_then(|key| key.rules.clone());
            return inherited.ok_or_else(|| Error::input("say what the key may do with --preset"));
        };
        let id = &preset.id;
        match &self.destination {
            Some(name) if preset.scoped => {
                Ok(preset.rules(Some(&account.find_destination(name)?.id)))
            }
            Some(_) => Err(Error::input(format!(
                "the preset {id} takes no --destination"
            ))),
            None if preset.scoped => {
                Err(Error::input(format!("the preset {id} needs --destination")))
            }
            None => Ok(preset.rules(None)),
        }
    }
}

impl Issue {
    fn sink(&self) -> Result<Sink> {
        Ok(match &self.to_command {
            Some(line) => {
                credentials::command(line)?;
                Sink::Command(line.clone())
            }
            None if self.to_keyring => Sink::Keyring,
            None => Sink::Show,
        })
    }

    fn new_key(&self, account: &Account, name: String, rules: Vec<Rule>) -> Result<NewKey> {
        keys::vet_name(account, &name)?;
        Ok(NewKey {
            name,
            rules,
            expiry: self.expires,
            sink: self.sink()?,
        })
    }
}

impl Target {
    fn find<'a>(&self, account: &'a Account) -> Result<&'a Key> {
        account.find_key(&self.name)
    }

    async fn carry_out(
        &self,
        context: &mut Context,
        verb: &str,
        operation: impl Fn(&Account) -> Result<Operation>,
    ) -> Result<Exit> {
        let request = Request::one(format!("{verb} key {}", self.name), |account| match account
            .missing(Source::Keys)
        {
            Some(why) => Err(Error::unfinished(why)),
            None => operation(account),
        });
        self.ending.carry_out(context, &request).await
    }
}

pub async fn run(context: &mut Context, command: Command) -> Result<Exit> {
    match &command {
        Command::Secret { name } => print_secret(context, name).await,
        Command::Create {
            target,
            powers,
            issue,
        } => {
            let create = |account: &Account| {
                let new =
                    issue.new_key(account, target.name.clone(), powers.rules(account, None)?)?;
                Ok(Operation::CreateKey { new })
            };
            target.carry_out(context, "Create", create).await
        }
        Command::Narrow { target, powers } => {
            let narrow = |account: &Account| {
                Ok(Operation::set_key_rules(
                    target.find(account)?,
                    powers.rules(account, None)?,
                ))
            };
            target.carry_out(context, "Narrow", narrow).await
        }
        Command::Quarantine(target) => {
            let quarantine = |account: &Account| Ok(keys::quarantine(target.find(account)?));
            target.carry_out(context, "Quarantine", quarantine).await
        }
        Command::Replace {
            target,
            powers,
            issue,
        } => {
            let replace = |account: &Account| {
                let old = target.find(account)?;
                let rules = powers.rules(account, Some(old))?;
                let new = issue.new_key(account, keys::successor_name(account, old), rules)?;
                Ok(Operation::ReplaceKey {
                    old: old.id.clone(),
                    new,
                })
            };
            target.carry_out(context, "Replace", replace).await
        }
        Command::Rotate { target, issue } => {
            let rotate = |account: &Account| {
                Ok(Operation::RotateKey {
                    key: target.find(account)?.id.clone(),
                    expiry: issue.expires,
                    sink: issue.sink()?,
                })
            };
            target.carry_out(context, "Rotate", rotate).await
        }
        Command::Delete(target) => {
            let delete = |account: &Account| {
                Ok(Operation::DeleteKey {
                    key: target.find(account)?.id.clone(),
                })
            };
            target.carry_out(context, "Delete", delete).await
        }
    }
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
