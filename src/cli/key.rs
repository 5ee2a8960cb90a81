//! `key`: system keys from a script.

use std::collections::BTreeSet;

use clap::builder::PossibleValuesParser;
use secrecy::ExposeSecret;

use super::{Context, apply::Ending, args::one_of, terminal};
use crate::{
    account::{Account, Key, Rule},
    checks::Facts,
    error::{Error, Exit, Result},
    plan::{
        Draft, Expiry, Proposal, Sink,
        keys::{self, NewKey, PRESETS},
    },
    store::{credentials, keyring::Slot},
};

#[derive(strum::IntoStaticStr, clap::Subcommand)]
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
    #[arg(long, value_parser = PossibleValuesParser::new(PRESETS.iter().map(|preset| preset.id.as_str())))]
    preset: Option<String>,
    /// The one destination that the orchestrator or monitor preset is for
    #[arg(long, value_name = "NAME", requires = "preset")]
    destination: Option<String>,
}

#[derive(clap::Args)]
pub struct Issue {
    /// When the key expires
    #[arg(long, value_name = "PERIOD", default_value = "six-months", value_parser = one_of::<Expiry>())]
    expires: Expiry,
    /// Store the new secret in the keyring instead of showing it
    #[arg(long, conflicts_with = "to_command")]
    to_keyring: bool,
    /// Pipe the new key:secret to this command instead of showing it
    #[arg(long, value_name = "COMMAND")]
    to_command: Option<String>,
}

impl Powers {
    fn rules(&self, account: &Account, fallback: Option<&Key>) -> Result<Vec<Rule>> {
        let Some(preset) = PRESETS
            .iter()
            .find(|preset| Some(&preset.id) == self.preset.as_ref())
        else {
            return fallback
                .and_then(|key| key.rules.clone())
                .ok_or_else(|| Error::input("say what the key may do with --preset"));
        };
        if preset.scoped != self.destination.is_some() {
            return Err(Error::input(format!(
                "the preset {} {} --destination",
                preset.id,
                if preset.scoped { "needs" } else { "takes no" }
            )));
        }
        let destination = self
            .destination
            .as_ref()
            .map(|name| account.find_destination(name))
            .transpose()?;
        Ok(preset.rules(destination.map(|found| &found.id)))
    }
}

impl Issue {
    fn sink(&self) -> Result<Sink> {
        match &self.to_command {
            Some(line) => credentials::command(line).map(|_| Sink::Command(line.clone())),
            None => Ok(if self.to_keyring {
                Sink::Keyring
            } else {
                Sink::Show
            }),
        }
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

fn proposal(
    command: &Command,
    name: &str,
    Facts {
        account, policy, ..
    }: Facts,
) -> Result<Proposal> {
    let key = || account.find_key(name);
    Ok(match command {
        Command::Create { powers, issue, .. } => {
            keys::create(issue.new_key(account, name.to_owned(), powers.rules(account, None)?)?)
        }
        Command::Narrow { powers, .. } => keys::set_rules(key()?, powers.rules(account, None)?),
        Command::Quarantine(_) => keys::quarantine(key()?),
        Command::Replace { powers, issue, .. } => {
            let old = key()?;
            keys::replace(
                policy,
                old,
                issue.new_key(
                    account,
                    keys::successor_name(account, old),
                    powers.rules(account, Some(old))?,
                )?,
            )
        }
        Command::Rotate { issue, .. } => keys::rotate(policy, key()?, issue.expires, issue.sink()?),
        Command::Delete(_) => keys::delete(key()?),
        Command::Secret { .. } => Proposal::default(),
    })
}

pub async fn run(context: &mut Context, command: Command) -> Result<Exit> {
    let Target { name, ending } = match &command {
        Command::Secret { name } => {
            let stored = Slot::system_key(&context.connect()?.identify().await?.id, name).read()?;
            let stored = stored.ok_or_else(|| {
                Error::input(format!("the keyring holds no secret for the key {name}"))
            })?;
            return terminal::say(stored.expose_secret()).map(|()| Exit::Done);
        }
        Command::Create { target, .. }
        | Command::Narrow { target, .. }
        | Command::Replace { target, .. }
        | Command::Rotate { target, .. } => target,
        Command::Quarantine(target) | Command::Delete(target) => target,
    };
    let planner = |facts: Facts| match facts.account.missing(crate::account::Source::Keys) {
        Some(why) => Err(Error::unfinished(why)),
        None => Ok((Draft::of([proposal(&command, name, facts)?]), Vec::new())),
    };
    let (session, title) = (
        ending.connect(context)?,
        format!("{} key {name}", <&str>::from(&command)),
    );
    let review = match ending.cut_off(&session, |plan| plan.title == title).await? {
        Some(review) => review,
        None => session.propose(&title, BTreeSet::new(), planner).await?,
    };
    ending.clone().finish(context, &review).await
}
