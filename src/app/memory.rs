//! What fivekeep remembers about an account: its folder, its policy and its history.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use jiff::Timestamp;

use super::Session;
use crate::access_review::storage::AccessReviews;
use crate::account::{Account, AccountId};
use crate::error::Result;
use crate::folder::{AccountFolder, Found, RECORDS, RecordKind, Search};
use crate::policy::{Edit, Policy};
use crate::store::journal::{self, History, Journal};
use crate::text;

/// What a history was read from. The journal only grows, and no record is ever edited.
#[derive(PartialEq)]
struct Sources {
    account: AccountId,
    journal_length: u64,
    records: Vec<PathBuf>,
}

/// The history as it was last read, which with thousands of records takes a moment.
#[derive(Clone, Default)]
pub(super) struct KnownHistory(Arc<Mutex<Option<ReadHistory>>>);

type ReadHistory = (Sources, Arc<History>);

impl Session {
    pub fn folder(&self, account: &AccountId) -> Result<AccountFolder> {
        let found = if self.options.may_create_policy {
            Found::NamedAndMayBeNew
        } else {
            Found::Named
        };
        let search = Search {
            home: &self.home,
            named: self.options.policy.as_deref().map(|path| (path, found)),
            start: &self.working_folder,
            of_profile: self.profile.policy.as_deref(),
            written: &self.written,
        };
        search.find(account)
    }

    /// For when Fivetran cannot be asked which account it is: that of the account last read.
    pub fn likely_folder(&self) -> Result<AccountFolder> {
        self.folder(&self.cached().unwrap_or_default().id)
    }

    /// Finds a mistake in the policy that is named or nearest, before any request.
    pub fn vet_policy(&self) -> Result<()> {
        let folder = self.folder(&AccountId::default())?;
        if folder.found != Found::Remembered {
            folder.read_policy()?;
        }
        Ok(())
    }

    /// The folder, unless another competes with it.
    pub fn folder_to_write(&self, account: &AccountId) -> Result<AccountFolder> {
        let folder = self.folder(account)?;
        folder.ensure_unrivalled(text::day(Timestamp::now()))?;
        Ok(folder)
    }

    pub fn history(&self, account: &AccountId) -> Result<Arc<History>> {
        let folder = self.folder(account)?;
        let journal = std::fs::metadata(journal::path(&self.home, account));
        let sources = Sources {
            account: account.clone(),
            journal_length: journal.map_or(0, |file| file.len()),
            records: folder.records(RecordKind::Runs)?,
        };
        let mut known = self
            .known_history
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some((_, history)) = known.as_ref().filter(|(earlier, _)| *earlier == sources) {
            return Ok(history.clone());
        }
        let history = Arc::new(journal::read(&self.home, account, &folder)?);
        *known = Some((sources, history.clone()));
        Ok(history)
    }

    /// Call `Journal::write_records` once the last entry is in.
    pub fn open_journal(&self, account: &Account) -> Result<Journal> {
        let history = || Ok(History::clone(&*self.history(&account.id)?));
        Journal::open(&self.home, &account.id, account.caller_name(), history)
    }

    pub fn access_reviews(&self, account: &AccountId) -> Result<AccessReviews> {
        Ok(AccessReviews::of(
            &self.home,
            account,
            self.folder(account)?,
        ))
    }

    /// Writes again the records of this machine's work that the folder lacks, as after a kill.
    pub fn restore_records(&self, account: &Account) -> Result<()> {
        let folder = self.folder_to_write(&account.id)?;
        if self.history(&account.id)?.has_unrecorded() {
            self.open_journal(account)?.write_records(&folder)?;
        }
        AccessReviews::of(&self.home, &account.id, folder).write_missing_records()
    }

    /// The files as `git add` takes them in the working folder. One name stands for all records.
    pub fn names_to_commit(&self, paths: &[PathBuf]) -> Vec<String> {
        if self.options.demo {
            return Vec::new();
        }
        let name = |path: &PathBuf| {
            let records = path.ancestors().find(|above| above.ends_with(RECORDS));
            let path = records.unwrap_or(path);
            let near = path.strip_prefix(&self.working_folder).unwrap_or(path);
            shell_words::quote(&near.to_string_lossy()).into_owned()
        };
        paths.iter().map(name).unique().collect()
    }

    /// Records decisions in the policy.
    pub fn decide(&self, account: &AccountId, edits: &[Edit]) -> Result<Policy> {
        self.folder_to_write(account)?
            .edit_policy(|_| Ok(edits.to_vec()))
    }
}
