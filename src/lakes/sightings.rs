//! Lake secrets that a catalog was seen to accept, kept as salted hashes until it is seen to refuse
//! them.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::PathBuf;

use aws_lc_rs::{pbkdf2, rand};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::account::{AccountId, DestinationId};
use crate::error::{Error, Result};
use crate::files;
use crate::home::Home;
use crate::plan::LakeSecret;
use crate::secret::Credentials;

const VERSION: u32 = 1;
/// 100,000 rounds of PBKDF2.
const ROUNDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(99_999);

#[derive(Serialize, Deserialize)]
struct Sighting {
    lake: DestinationId,
    salt: String,
    /// Of the pair, with the salt and the host.
    hash: String,
    #[serde(flatten)]
    acceptance: Acceptance,
}

/// What was known when a pair was accepted. Regenerating may change a client id, so it cannot be
/// worked out later.
#[derive(Serialize, Deserialize)]
pub struct Acceptance {
    pub accepted_at: Timestamp,
    /// Which of the lake's pairs it is.
    pub secret: Option<LakeSecret>,
    /// Those in its open tasks whose access had not been removed yet.
    pub exposed_to: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    accepted: Vec<Sighting>,
}

/// One pair, tried on one lake at one host.
pub struct Trial<'a> {
    pub lake: &'a DestinationId,
    pub host: &'a str,
    pub pair: &'a Credentials,
}

impl Trial<'_> {
    fn hash(&self, salt: &str) -> String {
        let mut hash = [0; 32];
        let salt_and_host = format!("{salt} {}", self.host);
        pbkdf2::derive(
            pbkdf2::PBKDF2_HMAC_SHA256,
            ROUNDS,
            salt_and_host.as_bytes(),
            self.pair.pair().expose_secret().as_bytes(),
            &mut hash,
        );
        BASE64_STANDARD.encode(hash)
    }

    /// Takes this pair's sighting out of what is stored.
    fn take_sighting(&self, stored: &mut Stored) -> Option<Sighting> {
        let is_own = |sighting: &Sighting| {
            sighting.lake == *self.lake && sighting.hash == self.hash(&sighting.salt)
        };
        let index = stored.accepted.iter().position(is_own)?;
        Some(stored.accepted.remove(index))
    }

    /// Records that the pair was accepted, in place of any earlier sighting of it.
    pub fn accepted(&self, home: &Home, account: &AccountId, acceptance: Acceptance) -> Result<()> {
        let mut stored = read(home, account)?;
        self.take_sighting(&mut stored);
        let salt = new_salt()?;
        stored.accepted.push(Sighting {
            lake: self.lake.clone(),
            hash: self.hash(&salt),
            salt,
            acceptance,
        });
        files::write_json(&path(home, account), VERSION, &stored)
    }

    /// When the pair was last accepted, if it ever was.
    pub fn last_accepted(&self, home: &Home, account: &AccountId) -> Result<Option<Acceptance>> {
        let mut stored = read(home, account)?;
        let sighting = self.take_sighting(&mut stored);
        Ok(sighting.map(|sighting| sighting.acceptance))
    }
}

fn path(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("lake-secrets.json")
}

fn read(home: &Home, account: &AccountId) -> Result<Stored> {
    let stored = files::read_json(&path(home, account), VERSION)?;
    Ok(stored.unwrap_or_default())
}

fn new_salt() -> Result<String> {
    let mut bytes = [0; 16];
    rand::fill(&mut bytes).map_err(|_| Error::unfinished("the system gives no random numbers"))?;
    Ok(BASE64_STANDARD.encode(bytes))
}
