//! What the console remembers between sittings: staged changes, and how far the hardening pass has got.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Home, files};
use crate::{
    account::AccountId,
    checks::Check,
    error::Result,
    plan::{Draft, recertify::Decision},
};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub staged: Draft,
    /// The step that the pass is on. `None` until it is started.
    pub step: Option<u8>,
    pub steps_done: BTreeSet<u8>,
    pub seconds_spent: u64,
    /// How many findings each check had when the pass began, for the before-and-after report.
    pub before: BTreeMap<Check, usize>,
    /// The access review so far.
    pub decisions: Vec<Decision>,
}

impl Progress {
    pub fn read(home: &Home, account: &AccountId) -> Result<Self> {
        Ok(
            files::read_json(&home.account(account).join("progress.json"), VERSION)?
                .unwrap_or_default(),
        )
    }

    pub fn write(&self, home: &Home, account: &AccountId) -> Result<()> {
        files::write_json(&home.account(account).join("progress.json"), VERSION, self)
    }
}
