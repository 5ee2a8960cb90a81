//! Storing a profile's credentials, and forgetting them.

use super::Session;
use crate::{
    account::Account,
    error::Result,
    fivetran::{self, DEFAULT_URL},
    store::{Profiles, credentials::Credentials, files, keyring::Slot},
};

/// How a profile keeps its credentials.
pub enum Keep {
    InKeyring,
    ByCommand(String),
}

impl Session {
    /// Stores nothing until Fivetran has accepted the key. Gives the account's identity, if the key may read it.
    pub async fn login(&mut self, credentials: Credentials, keep: Keep) -> Result<Option<Account>> {
        let url = self.api_url();
        let origin = match &keep {
            Keep::InKeyring => "the keyring".to_owned(),
            Keep::ByCommand(command) => format!("the command `{command}`"),
        };
        self.connect(&url, credentials.clone(), origin)?;
        let identity = match fivetran::identify(self.client()?).await {
            // A narrow system key is a real key that may not ask who it is.
            Err(failure) if failure.status() == Some(403) => None,
            other => Some(other?),
        };
        let slot = Slot::profile(&self.name);
        let command = match keep {
            Keep::InKeyring => slot.write(&credentials.pair()).map(|()| None)?,
            Keep::ByCommand(command) if self.profile.keyring => {
                slot.delete().map(|_| Some(command))?
            }
            Keep::ByCommand(command) => Some(command),
        };
        let policy = self
            .options
            .policy
            .as_ref()
            .and_then(|path| std::path::absolute(path).ok());
        self.profile = Profiles::update(&self.home, &self.name, |profile| {
            (profile.keyring, profile.command, profile.api_url) = (
                command.is_none(),
                command,
                (url != DEFAULT_URL).then_some(url),
            );
            profile.policy = policy.or(profile.policy.take());
        })?;
        Ok(identity)
    }

    /// Removes the key and the cache. The journal and the policy stay. False if there was no key.
    pub fn logout(&self) -> Result<bool> {
        if self.profile.keyring {
            Slot::profile(&self.name).delete()?;
        }
        if self
            .profile
            .warehouse
            .as_ref()
            .is_some_and(|location| location.keyring)
        {
            Slot::warehouse(&self.name).delete()?;
        }
        self.home
            .cache(&self.name, "account")
            .parent()
            .map_or(Ok(()), files::remove)?;
        let had_key = self.profile.keyring || self.profile.command.is_some();
        if had_key {
            Profiles::update(&self.home, &self.name, |profile| {
                (profile.keyring, profile.command) = (false, None)
            })?;
        }
        Ok(had_key)
    }
}
