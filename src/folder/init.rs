//! Making a folder the account's, and moving into it what this machine already has.

use std::path::{Path, PathBuf};

use super::find::{identity, own_policy};
use super::records::RecordKind;
use super::{AccountFolder, Found, POLICY, read_policy};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::{files, policy};

pub struct MovedIn {
    pub folder: AccountFolder,
    /// The user's other policies that were copied into it. They are left where they are.
    pub copied: Vec<PathBuf>,
}

impl AccountFolder {
    /// The folder `target`, with all that this one and those that were passed over hold.
    pub fn move_to(&self, home: &Home, target: &Path) -> Result<MovedIn> {
        std::fs::create_dir_all(target).map_err(|error| files::cannot_write(target, error))?;
        let folder = Self {
            policy: identity(target).join(POLICY),
            found: Found::NamedAndMayBeNew,
            passed_over: Vec::new(),
            ..self.clone()
        };
        if let Some(other) = folder
            .read_policy()?
            .account
            .filter(|id| *id != self.account)
        {
            let message = format!(
                "{} is the policy of account {other}",
                folder.policy.display()
            );
            return Err(Error::input(message).hint("Give each account a folder of its own."));
        }

        let own = own_policy(home, &self.account);
        let mut copied = Vec::new();
        for policy in [&self.policy].into_iter().chain(&self.passed_over) {
            if identity(policy) == folder.policy {
                continue;
            }
            let source = Self {
                policy: policy.clone(),
                ..self.clone()
            };
            folder.take_from(&source)?;
            if *policy != own && policy.is_file() {
                copied.push(policy.clone());
            }
        }
        folder.edit_policy(|_| Ok(Vec::new()))?;
        folder.remember_regardless(home)?;
        if identity(&own) != folder.policy {
            folder.empty_own_folder(&Self {
                policy: own,
                ..self.clone()
            })?;
        }
        Ok(MovedIn { folder, copied })
    }

    fn take_from(&self, source: &Self) -> Result<()> {
        if read_policy(&source.policy)?.is_some() {
            let theirs = files::read(&source.policy)?.unwrap_or_default();
            self.edit(&self.policy, |own| {
                policy::merged(own.unwrap_or_default(), &theirs)
            })?;
        }
        for kind in RecordKind::ALL {
            for record in source.records(kind)? {
                self.copy_in(&record, &self.shelf(kind))?;
            }
        }
        Ok(())
    }

    /// Copies a file into `folder`, unless one of its name is there. False if that one differs.
    fn copy_in(&self, original: &Path, folder: &Path) -> Result<bool> {
        let copy = folder.join(original.file_name().unwrap_or_default());
        let (bytes, _) = files::read_and_hash(original)?;
        if copy.exists() {
            return Ok(files::read_and_hash(&copy)?.0 == bytes);
        }
        self.write(&copy, bytes)?;
        Ok(true)
    }

    /// Moves out the documents that were saved among fivekeep's own data, and removes the policy
    /// and the records that have been copied from there.
    fn empty_own_folder(&self, own: &Self) -> Result<()> {
        self.take_from(own)?;
        files::remove(&own.policy)?;
        files::remove(&own.path().join(super::RECORDS))?;
        for path in files::list(own.path())? {
            if path.is_file() && self.copy_in(&path, self.path())? {
                files::remove(&path)?;
            }
        }
        Ok(())
    }
}
