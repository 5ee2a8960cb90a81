//! An API key with its secret, and keeping secrets out of messages.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug)]
pub struct Credentials {
    key: SecretString,
    secret: SecretString,
}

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
    let mut scrubbed = message.to_owned();
    // Anything shorter would match ordinary words.
    for secret in secrets.iter().filter(|secret| secret.len() > 3) {
        scrubbed = scrubbed.replace(secret, "[hidden]");
    }
    scrubbed
}

fn decode_base64(text: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(text).ok()?;
    String::from_utf8(bytes).ok()
}

impl Credentials {
    pub fn new(key: &str, secret: &str) -> Self {
        Self {
            key: key.trim().into(),
            secret: secret.trim().into(),
        }
    }

    /// Reads `key:secret`, the two on a line each, or the Base64 form that Fivetran's dashboard
    /// shows.
    pub fn parse(text: &str) -> Option<Self> {
        let decoded = decode_base64(text.trim());
        let pair = decoded.as_deref().unwrap_or(text).trim();
        let (key, secret) = pair.split_once([':', '\n'])?;
        if key.trim().is_empty() || secret.trim().is_empty() {
            return None;
        }
        Some(Self::new(key, secret))
    }

    /// The key and the secret.
    pub fn parts(&self) -> (&str, &str) {
        (self.key.expose_secret(), self.secret.expose_secret())
    }

    pub fn pair(&self) -> SecretString {
        let (key, secret) = self.parts();
        format!("{key}:{secret}").into()
    }

    /// The pair as HTTP's Basic authentication carries it.
    pub fn basic(&self) -> SecretString {
        BASE64_STANDARD.encode(self.pair().expose_secret()).into()
    }

    /// Tells this key from another. It is made from the key alone, never from the secret.
    pub fn fingerprint(&self) -> String {
        digest(self.key.expose_secret())
    }

    pub fn scrub(&self, message: &str) -> String {
        let (key, secret) = self.parts();
        scrub(message, &[self.basic().expose_secret(), secret, key])
    }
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
            let pair = Credentials::parse(text).unwrap().pair();
            assert_eq!(pair.expose_secret(), "key1:s3cret", "{text:?}");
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
