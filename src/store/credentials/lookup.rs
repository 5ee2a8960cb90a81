//! Where credentials come from: the environment, a profile's command, or the keyring.

use std::env;

use secrecy::{ExposeSecret, SecretString};

use super::commands;
use crate::error::{Error, Result};
use crate::secret::Credentials;
use crate::store::Profile;
use crate::store::keyring::Slot;

/// How to supply credentials without a keyring.
pub const OTHER_SOURCES: &str = "Set FIVETRAN_API_KEY and FIVETRAN_API_SECRET, \
    or have a password manager print key:secret \
    with `fivekeep login --command 'op read op://vault/item/field'`.";

/// The variables for a key and its secret, in each spelling. The first that is set counts.
const VARIABLE_NAMES: [(&str, &str); 2] = [
    ("FIVETRAN_API_KEY", "FIVETRAN_API_SECRET"),
    ("FIVETRAN_APIKEY", "FIVETRAN_APISECRET"),
];

impl Credentials {
    /// The profile's command, else the keyring, with words for which it was.
    pub fn of_profile(name: &str, profile: &Profile) -> Result<Option<(Self, String)>> {
        if let Some(command) = &profile.command {
            let credentials = Self::from_command(command)?;
            return Ok(Some((credentials, format!("the command `{command}`"))));
        }
        if profile.keyring
            && let Some(credentials) = Self::from_keyring(name)?
        {
            return Ok(Some((credentials, "the keyring".into())));
        }
        Ok(None)
    }

    /// The credentials in the environment, with the names of their variables.
    pub fn from_env() -> Result<Option<(Self, String)>> {
        for (key_name, secret_name) in VARIABLE_NAMES {
            let secret = variable(secret_name);
            let Some(key) = variable(key_name) else {
                if secret.is_some() {
                    return Err(only_one_is_set(secret_name, key_name));
                }
                continue;
            };
            if let Some(secret) = secret {
                let credentials = Self::new(key.expose_secret(), secret.expose_secret());
                return Ok(Some((credentials, format!("{key_name} and {secret_name}"))));
            }
            // The key's variable may hold the whole pair.
            return match Self::parse(key.expose_secret()) {
                Some(credentials) => Ok(Some((credentials, key_name.into()))),
                None => Err(only_one_is_set(key_name, secret_name)),
            };
        }
        Ok(None)
    }

    pub fn from_command(command: &str) -> Result<Self> {
        let printed = commands::fetch(command)?;
        Self::parse(printed.expose_secret())
            .ok_or_else(|| Error::input(format!("`{command}` did not print key:secret")))
    }

    fn from_keyring(profile: &str) -> Result<Option<Self>> {
        let slot = Slot::profile(profile);
        let stored = slot.read().map_err(|error| error.hint(OTHER_SOURCES))?;
        Ok(stored.and_then(|pair| Self::parse(pair.expose_secret())))
    }
}

/// A secret from the environment. An empty variable is none.
pub fn variable(name: &str) -> Option<SecretString> {
    let value = env::var(name).ok()?;
    let trimmed = value.trim();
    (!trimmed.is_empty()).then(|| trimmed.into())
}

fn only_one_is_set(set: &str, unset: &str) -> Error {
    Error::input(format!("{set} is set, but {unset} is not")).hint("Set both, or neither.")
}
