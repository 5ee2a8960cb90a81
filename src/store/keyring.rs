//! The operating system's keyring, behind a time limit: a stuck daemon would otherwise block for
//! ever.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use keyring::Entry;
use secrecy::{ExposeSecret, SecretString};

use crate::account::AccountId;
use crate::error::{Error, Result, root_cause};

/// For finding out whether there is a keyring at all.
const PROBE_LIMIT: Duration = Duration::from_secs(3);
/// For an operation during which the system may ask for a password.
const UNLOCK_LIMIT: Duration = Duration::from_secs(60);

/// Windows keeps 1,280 characters in an entry, and a private key has more.
const LONGEST_PART: usize = 1_200;
/// In place of a longer secret, before the number of its parts. Each has an entry of its own.
const IN_PARTS: &str = "fivekeep, in parts: ";

fn count_parts(stored: Option<&SecretString>) -> Option<usize> {
    stored?.expose_secret().strip_prefix(IN_PARTS)?.parse().ok()
}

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
    let why = match receiver.recv_timeout(limit) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(why)) => why,
        Err(_) => format!("it did not answer within {} seconds", limit.as_secs()),
    };
    let message = format!("the keyring is not available: {why}");
    Err(Error::unfinished(message))
}

/// Fails if there is no keyring to use.
pub fn probe() -> Result<()> {
    within(PROBE_LIMIT, || match Entry::store_status() {
        Ok(()) => Ok(()),
        Err(error) => Err(root_cause(error)),
    })
}

impl Slot {
    pub fn profile(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub fn warehouse(profile: &str) -> Self {
        Self(format!("warehouse/{profile}"))
    }

    pub fn directory(profile: &str) -> Self {
        Self(format!("directory/{profile}"))
    }

    pub fn system_key(account: &AccountId, name: &str) -> Self {
        Self(format!("system-key/{account}/{name}"))
    }

    /// `None` if the keyring has no such entry.
    fn with_entry<T: Send + 'static>(
        &self,
        work: impl FnOnce(Entry) -> keyring::Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        probe()?;
        let name = self.0.clone();
        within(UNLOCK_LIMIT, move || {
            match Entry::new("fivekeep", &name).and_then(work) {
                Ok(value) => Ok(Some(value)),
                Err(keyring::Error::NoEntry) => Ok(None),
                Err(error) => Err(error.to_string()),
            }
        })
    }

    fn part(&self, number: usize) -> Self {
        Self(format!("{}#{number}", self.0))
    }

    fn get(&self) -> Result<Option<SecretString>> {
        self.with_entry(|entry| entry.get_password().map(Into::into))
    }

    fn set(&self, text: SecretString) -> Result<()> {
        self.with_entry(move |entry| entry.set_password(text.expose_secret()))
            .map(drop)
    }

    pub fn read(&self) -> Result<Option<SecretString>> {
        let stored = self.get()?;
        let Some(parts) = count_parts(stored.as_ref()) else {
            return Ok(stored);
        };
        let mut whole = String::new();
        for number in 1..=parts {
            let Some(part) = self.part(number).get()? else {
                return Ok(None);
            };
            whole += part.expose_secret();
        }
        Ok(Some(whole.into()))
    }

    /// Deletes the parts from this one on that the entry says it has.
    fn delete_parts(&self, first: usize, stored: Option<&SecretString>) -> Result<()> {
        for number in first..=count_parts(stored).unwrap_or_default() {
            self.part(number)
                .with_entry(|entry| entry.delete_credential())?;
        }
        Ok(())
    }

    /// Stores a secret and reads it back, since some stores accept a secret and keep nothing.
    pub fn write(&self, secret: &SecretString) -> Result<()> {
        let earlier = self.get()?;
        let characters: Vec<char> = secret.expose_secret().chars().collect();
        let mut parts = 0;
        if characters.len() > LONGEST_PART {
            for part in characters.chunks(LONGEST_PART) {
                parts += 1;
                self.part(parts).set(String::from_iter(part).into())?;
            }
            self.set(format!("{IN_PARTS}{parts}").into())?;
        } else {
            self.set(secret.clone())?;
        }
        self.delete_parts(parts + 1, earlier.as_ref())?;
        match self.read()? {
            Some(stored) if stored.expose_secret() == secret.expose_secret() => Ok(()),
            _ => Err(Error::unfinished(
                "the keyring took the secret but did not give it back",
            )),
        }
    }

    /// Whether there was anything to delete.
    pub fn delete(&self) -> Result<bool> {
        self.delete_parts(1, self.get()?.as_ref())?;
        let deleted = self.with_entry(|entry| entry.delete_credential())?;
        Ok(deleted.is_some())
    }
}
