//! An API key and its secret: where they come from, and the commands that fetch or take a secret.

use std::{
    process::{Command, Stdio},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;

use super::{Profile, keyring::Slot};
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Credentials {
    key: SecretString,
    secret: SecretString,
}

/// How to supply credentials without a keyring.
pub const OTHER_SOURCES: &str = "Set FIVETRAN_API_KEY and FIVETRAN_API_SECRET, or have a password manager print key:secret with `fivekeep login --command 'op read op://vault/item/field'`.";

/// A short digest, to tell two things apart without keeping either.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)
        .iter()
        .take(16)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Replaces each secret in a message from outside.
pub fn scrub(message: &str, secrets: &[&str]) -> String {
    secrets
        .iter()
        .filter(|secret| secret.len() > 3)
        .fold(message.to_owned(), |message, secret| {
            message.replace(secret, "[hidden]")
        })
}

impl Credentials {
    pub fn new(key: &str, secret: &str) -> Self {
        Self {
            key: key.trim().into(),
            secret: secret.trim().into(),
        }
    }

    /// Reads `key:secret`, the two on a line each, or the Base64 form that Fivetran's dashboard shows.
    pub fn parse(text: &str) -> Option<Self> {
        let decoded = BASE64_STANDARD
            .decode(text.trim())
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        let (key, secret) = decoded
            .as_deref()
            .unwrap_or(text)
            .trim()
            .split_once([':', '\n'])?;
        (!key.trim().is_empty() && !secret.trim().is_empty()).then(|| Self::new(key, secret))
    }

    pub fn parts(&self) -> (&str, &str) {
        (self.key.expose_secret(), self.secret.expose_secret())
    }

    pub fn pair(&self) -> SecretString {
        format!(
            "{}:{}",
            self.key.expose_secret(),
            self.secret.expose_secret()
        )
        .into()
    }

    pub fn basic(&self) -> SecretString {
        BASE64_STANDARD.encode(self.pair().expose_secret()).into()
    }

    /// Tells this key from another. It is made from the key alone, never from the secret.
    pub fn fingerprint(&self) -> String {
        digest(self.key.expose_secret())
    }

    pub fn scrub(&self, message: &str) -> String {
        scrub(
            message,
            &[
                self.basic().expose_secret(),
                self.secret.expose_secret(),
                self.key.expose_secret(),
            ],
        )
    }

    /// The credentials in the environment, with the names of their variables.
    pub fn from_env() -> Result<Option<(Self, String)>> {
        let variable = |name| {
            std::env::var(name)
                .ok()
                .filter(|value| !value.trim().is_empty())
        };
        for (key_name, secret_name) in [
            ("FIVETRAN_API_KEY", "FIVETRAN_API_SECRET"),
            ("FIVETRAN_APIKEY", "FIVETRAN_APISECRET"),
        ] {
            let half = |set, unset| {
                Error::input(format!("{set} is set, but {unset} is not"))
                    .hint("Set both, or neither.")
            };
            return match (variable(key_name), variable(secret_name)) {
                (None, None) => continue,
                (Some(key), Some(secret)) => Ok(Some((
                    Self::new(&key, &secret),
                    format!("{key_name} and {secret_name}"),
                ))),
                (Some(both), None) => Self::parse(&both)
                    .map(|found| Some((found, key_name.into())))
                    .ok_or_else(|| half(key_name, secret_name)),
                (None, Some(_)) => Err(half(secret_name, key_name)),
            };
        }
        Ok(None)
    }

    pub fn from_command(command: &str) -> Result<Self> {
        Self::parse(fetch(command)?.expose_secret())
            .ok_or_else(|| Error::input(format!("`{command}` did not print key:secret")))
    }

    /// The environment, else the profile's command, else the keyring, with words for which it was.
    pub fn find(name: &str, profile: &Profile) -> Result<Option<(Self, String)>> {
        if let Some(found) = Self::from_env()? {
            return Ok(Some(found));
        }
        if let Some(command) = &profile.command {
            return Ok(Some((
                Self::from_command(command)?,
                format!("the command `{command}`"),
            )));
        }
        let stored = if profile.keyring {
            Slot::profile(name)
                .read()
                .map_err(|error| error.hint(OTHER_SOURCES))?
        } else {
            None
        };
        Ok(stored
            .and_then(|pair| Self::parse(pair.expose_secret()))
            .map(|found| (found, "the keyring".into())))
    }
}

/// A command line split as a shell would split it. No shell runs it.
pub fn command(line: &str) -> Result<Command> {
    let words = shell_words::split(line)
        .map_err(|error| Error::input(format!("cannot read the command `{line}`: {error}")))?;
    let (program, arguments) = words
        .split_first()
        .ok_or_else(|| Error::input("the command is empty"))?;
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}

/// What a command prints. It keeps the terminal, since a password manager may have to ask for something.
pub fn fetch(line: &str) -> Result<SecretString> {
    let output = command(line)?
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output();
    let output = output.map_err(|error| Error::input(format!("cannot run `{line}`: {error}")))?;
    if !output.status.success() {
        return Err(Error::input(format!("`{line}` failed ({})", output.status)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// Gives `key:secret` to a command on its standard input.
pub async fn pipe(line: &str, credentials: &Credentials) -> Result<()> {
    let mut command = tokio::process::Command::from(command(line)?);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    let run = async {
        let mut child = command.spawn()?;
        let sent = match child.stdin.take() {
            Some(mut input) => {
                input
                    .write_all(credentials.pair().expose_secret().as_bytes())
                    .await
            }
            None => Ok(()),
        };
        let output = child.wait_with_output().await?;
        if output.status.success() {
            sent.map(|()| output)
        } else {
            Ok(output)
        }
    };
    let why = match tokio::time::timeout(Duration::from_secs(60), run).await {
        Ok(Ok(output)) if output.status.success() => return Ok(()),
        Ok(Ok(output)) => format!(
            "{} {}",
            output.status,
            credentials
                .scrub(&String::from_utf8_lossy(&output.stderr))
                .lines()
                .last()
                .unwrap_or_default()
        ),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it did not finish within a minute".into(),
    };
    Err(Error::unfinished(format!(
        "`{line}` failed: {}",
        why.trim()
    )))
}

/// What a command prints, without giving it the terminal, which the console may be using.
pub async fn fetch_quietly(line: &str) -> Result<SecretString> {
    let mut command = tokio::process::Command::from(command(line)?);
    let output = tokio::time::timeout(
        Duration::from_secs(60),
        command.stdin(Stdio::null()).kill_on_drop(true).output(),
    )
    .await;
    let output = output
        .map_err(|_| Error::unfinished(format!("`{line}` did not finish within a minute")))?;
    match output.map_err(|error| Error::input(format!("cannot run `{line}`: {error}")))? {
        output if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).trim().into())
        }
        output => Err(Error::input(format!("`{line}` failed ({})", output.status))
            .hint("Run it by itself to see why.")),
    }
}

/// A secret from the environment. An empty variable is none.
pub fn variable(name: &str) -> Option<SecretString> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
        .map(|value| value.trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_pair_reads_alike() {
        for text in [
            "key1:s3cret",
            " key1:s3cret\r\n",
            "key1\r\ns3cret\r\n",
            "a2V5MTpzM2NyZXQ=",
        ] {
            assert_eq!(
                Credentials::parse(text).unwrap().pair().expose_secret(),
                "key1:s3cret",
                "{text:?}"
            );
        }
        assert!(Credentials::parse("key1").is_none());
    }

    #[test]
    fn neither_debug_output_nor_an_echo_shows_the_secret() {
        let credentials = Credentials::new("key1", "s3cret");
        assert!(!format!("{credentials:?}").contains("s3cret"));
        assert_eq!(
            credentials.scrub("bad a2V5MTpzM2NyZXQ= (key1:s3cret)"),
            "bad [hidden] ([hidden]:[hidden])"
        );
    }
}
