//! Lake secrets that a catalog was seen to accept, kept as salted hashes until it is seen to refuse them.

use crate::plan::LakeSecret;
use std::collections::BTreeSet;
use std::{num::NonZeroU32, path::PathBuf};

use aws_lc_rs::{pbkdf2, rand};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::{Home, credentials::Credentials, files};
use crate::{
    account::{AccountId, DestinationId},
    error::{Error, Result},
};

const VERSION: u32 = 1;
const ROUNDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(99_999);

#[derive(Serialize, Deserialize)]
struct Sighting {
    lake: DestinationId,
    salt: String,
    hash: String,
    #[serde(flatten)]
    acceptance: Acceptance,
}

/// What was known when a pair was accepted. Regenerating may change a client id, so it cannot be worked out later.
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
        let salt = format!("{salt} {}", self.host);
        pbkdf2::derive(
            pbkdf2::PBKDF2_HMAC_SHA256,
            ROUNDS,
            salt.as_bytes(),
            self.pair.pair().expose_secret().as_bytes(),
            &mut hash,
        );
        BASE64_STANDARD.encode(hash)
    }

    /// The file, its other sightings, and this pair's.
    fn take(
        &self,
        home: &Home,
        account: &AccountId,
    ) -> Result<(PathBuf, Stored, Option<Sighting>)> {
        let path = home.account(account).join("lake-secrets.json");
        let mut stored: Stored = files::read_json(&path, VERSION)?.unwrap_or_default();
        let own = stored
            .accepted
            .iter()
            .position(|seen| seen.lake == *self.lake && seen.hash == self.hash(&seen.salt));
        let own = own.map(|at| stored.accepted.remove(at));
        Ok((path, stored, own))
    }

    pub fn accepted(&self, home: &Home, account: &AccountId, acceptance: Acceptance) -> Result<()> {
        let ((path, mut stored, _), mut salt) = (self.take(home, account)?, [0; 16]);
        rand::fill(&mut salt)
            .map_err(|_| Error::unfinished("the system gives no random numbers"))?;
        let salt = BASE64_STANDARD.encode(salt);
        stored.accepted.push(Sighting {
            lake: self.lake.clone(),
            hash: self.hash(&salt),
            salt,
            acceptance,
        });
        files::write_json(&path, VERSION, &stored)
    }

    /// When the pair was last accepted, if it ever was.
    pub fn last_accepted(&self, home: &Home, account: &AccountId) -> Result<Option<Acceptance>> {
        Ok(self.take(home, account)?.2.map(|seen| seen.acceptance))
    }
}
