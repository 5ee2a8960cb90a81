//! The operating system's keyring, behind a time limit: a stuck daemon would otherwise block for ever.

use std::{sync::mpsc, thread, time::Duration};

use keyring::Entry;
use secrecy::{ExposeSecret, SecretString};

use crate::error::{Error, Result, root_cause};

/// For finding out whether there is a keyring at all.
const MOMENT: Duration = Duration::from_secs(3);
/// For an operation during which the system may ask for a password.
const UNLOCK: Duration = Duration::from_secs(60);

/// One secret's place in the keyring.
#[derive(Clone, Debug)]
pub struct Slot(pub String);

fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    // A plain thread, because a runtime would wait for a stuck one when it shuts down.
    thread::spawn(move || sender.send(work()));
    let outcome = receiver.recv_timeout(limit).unwrap_or_else(|_| {
        Err(format!(
            "it did not answer within {} seconds",
            limit.as_secs()
        ))
    });
    outcome.map_err(|why| Error::unfinished(format!("the keyring is not available: {why}")))
}

pub fn probe() -> Result<()> {
    within(MOMENT, || {
        Entry::store_status()
            .as_ref()
            .map_err(|error| root_cause(error))
            .copied()
    })
}

impl Slot {
    pub fn profile(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub fn warehouse(profile: &str) -> Self {
        Self(format!("warehouse/{profile}"))
    }

    pub fn system_key(account: &crate::account::AccountId, name: &str) -> Self {
        Self(format!("system-key/{account}/{name}"))
    }

    fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(Entry) -> keyring::Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        probe()?;
        let name = self.0.clone();
        within(UNLOCK, move || {
            match Entry::new("fivekeep", &name).and_then(work) {
                Err(keyring::Error::NoEntry) => Ok(None),
                other => other.map(Some).map_err(|error| error.to_string()),
            }
        })
    }

    pub fn read(&self) -> Result<Option<SecretString>> {
        self.with(|entry| entry.get_password().map(Into::into))
    }

    /// Stores a secret and reads it back, since some stores accept a secret and keep nothing.
    pub fn write(&self, secret: &SecretString) -> Result<()> {
        let copy = secret.clone();
        self.with(move |entry| entry.set_password(copy.expose_secret()))?;
        match self.read()? {
            Some(stored) if stored.expose_secret() == secret.expose_secret() => Ok(()),
            _ => Err(Error::unfinished(
                "the keyring took the secret but did not give it back",
            )),
        }
    }

    /// Whether there was anything to delete.
    pub fn delete(&self) -> Result<bool> {
        Ok(self.with(|entry| entry.delete_credential())?.is_some())
    }
}
