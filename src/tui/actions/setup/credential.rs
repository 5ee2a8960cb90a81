//! The two fields that say where a credential comes from.

use secrecy::SecretString;

use crate::error::{Error, Result};
use crate::store::keyring;
use crate::tui::prompt::{Field, Form, Slot, Values, typed};

pub struct CredentialFields {
    secret: Slot<Option<String>>,
    command: Slot<Option<String>>,
}

pub struct Credential {
    pub secret: Option<SecretString>,
    pub command: Option<String>,
}

impl CredentialFields {
    pub fn add(form: &mut Form, label: &str) -> Self {
        Self {
            secret: form.add(
                Field::new(label).hint("it is kept in the keyring").masked(),
                typed::optional,
            ),
            command: form.add(
                Field::new("Or a command").hint("one that prints it, at each run"),
                typed::optional,
            ),
        }
    }

    pub fn get(&self, values: &Values) -> Result<Credential, String> {
        let credential = Credential {
            secret: self.secret.get(values)?.map(SecretString::from),
            command: self.command.get(values)?,
        };
        if credential.secret.is_some() && credential.command.is_some() {
            return Err("Give the credential or a command, and not both.".into());
        }
        Ok(credential)
    }
}

/// What was typed, if the keyring can keep it. Otherwise what a command or a variable gave.
pub fn typed_or(typed: Option<SecretString>, found: Option<SecretString>) -> Result<SecretString> {
    if typed.is_some() {
        keyring::probe()
            .map_err(|error| error.hint("Give a command that prints the credential."))?;
    }
    typed
        .or(found)
        .ok_or_else(|| Error::input("no credential was given"))
}
