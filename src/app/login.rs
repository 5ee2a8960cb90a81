//! Storing a profile's credentials, and forgetting them.

use super::Session;
use crate::account::Account;
use crate::error::Result;
use crate::files;
use crate::fivetran::{
    DEFAULT_URL, {self},
};
use crate::secret::Credentials;
use crate::store::Profiles;
use crate::store::keyring::Slot;

pub const WHICH_KEY: &str = "Bring an Account Administrator's own API key: in Fivetran, \
 click your user name, then API Key.\n\
    Only that kind of key can see system keys. A system key works for the rest, as far as its \
    permissions go.";

/// How a profile keeps its credentials.
#[derive(Clone)]
pub enum Keep {
    /// They serve for this run only.
    Nowhere,
    InKeyring,
    /// Nothing is stored but this command, which prints `key:secret`.
    ByCommand(String),
}

impl Session {
    /// Stores nothing until Fivetran has accepted the key. Gives the account's identity, if the key
    /// may read it.
    pub async fn login(&mut self, credentials: Credentials, keep: Keep) -> Result<Option<Account>> {
        let url = self.api_url();
        let origin = match &keep {
            Keep::Nowhere => "the prompt, for this run only".to_owned(),
            Keep::InKeyring => "the keyring".to_owned(),
            Keep::ByCommand(command) => format!("the command `{command}`"),
        };
        self.connect(&url, credentials.clone(), origin)?;
        let identity = match fivetran::identify(self.client()?).await {
            Ok(account) => Some(account),
            // A narrow system key is a real key that may not ask who it is.
            Err(failure) if failure.status() == Some(403) => None,
            Err(failure) => return Err(failure.into()),
        };

        let command = match keep {
            Keep::Nowhere => return Ok(identity),
            Keep::InKeyring => {
                Slot::profile(&self.name).write(&credentials.pair())?;
                None
            }
            Keep::ByCommand(command) => {
                self.delete_stored_key()?;
                Some(command)
            }
        };
        self.profile = Profiles::update(&self.home, &self.name, |profile| {
            profile.keyring = command.is_none();
            profile.command = command;
            profile.api_url = (url != DEFAULT_URL).then_some(url);
            if let Some(path) = &self.options.policy
                && let Ok(absolute) = std::path::absolute(path)
            {
                profile.policy = Some(absolute);
            }
        })?;
        Ok(identity)
    }

    /// Removes the key and the cache. The journal and the policy stay. False if there was no key.
    pub fn logout(&self) -> Result<bool> {
        self.delete_stored_key()?;
        self.delete_warehouse_secret()?;
        self.delete_directory_secret()?;
        if let Some(cache_folder) = self.home.cache(&self.name, "account").parent() {
            files::remove(cache_folder)?;
        }
        let had_key = self.profile.keyring || self.profile.command.is_some();
        if had_key {
            Profiles::update(&self.home, &self.name, |profile| {
                profile.keyring = false;
                profile.command = None;
            })?;
        }
        Ok(had_key)
    }

    /// Asks the keyring only if the profile says that the key is there.
    fn delete_stored_key(&self) -> Result<()> {
        if self.profile.keyring {
            Slot::profile(&self.name).delete()?;
        }
        Ok(())
    }
}
