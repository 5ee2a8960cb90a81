//! The account's folder: its policy, its access file and its records.

mod find;
mod init;
mod records;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub use find::{Search, repository_root};
pub use init::MovedIn;
pub use records::RecordKind;

use crate::account::AccountId;
use crate::checks::Check;
use crate::error::{Error, Result};
use crate::policy::{Edit, Policy};
use crate::{files, policy};

const POLICY: &str = "fivekeep.toml";
const ACCESS_FILE: &str = "access.toml";
pub const RECORDS: &str = "fivekeep-records";

/// How the folder was found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Found {
    /// By `--policy`.
    Named,
    /// By `--policy`, for a command that creates the file if it has to.
    NamedAndMayBeNew,
    /// In the working folder, or above it.
    Nearest,
    Remembered,
    /// There was no other, so it is among fivekeep's own data.
    #[default]
    Own,
}

/// The files that this process has written into the account's folder, for someone to commit.
#[derive(Clone, Debug, Default)]
pub struct Written(Arc<Mutex<BTreeSet<PathBuf>>>);

impl Written {
    fn add(&self, path: &Path) {
        let mut paths = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        paths.insert(path.to_owned());
    }

    /// Those since the last call.
    pub fn take(&self) -> Vec<PathBuf> {
        let mut paths = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::take(&mut *paths).into_iter().collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct AccountFolder {
    pub policy: PathBuf,
    pub found: Found,
    account: AccountId,
    /// This account's other policies that the search came upon.
    passed_over: Vec<PathBuf>,
    written: Written,
}

impl AccountFolder {
    pub fn path(&self) -> &Path {
        self.policy.parent().unwrap_or(Path::new(""))
    }

    pub fn access_file(&self) -> PathBuf {
        self.path().join(ACCESS_FILE)
    }

    /// A file that was named or remembered must be there, or its protections would quietly go.
    pub fn read_policy(&self) -> Result<Policy> {
        if let Some(policy) = read_policy(&self.policy)? {
            return Ok(policy);
        }
        if matches!(self.found, Found::Named | Found::Remembered) {
            let message = format!("there is no policy file at {}", self.policy.display());
            let hint = "Put it back, name another with --policy, or make a new folder for the \
                        account with `fivekeep init`.";
            return Err(Error::input(message).hint(hint));
        }
        Ok(Policy::default())
    }

    /// `decide` sees the file as it is under the lock, so that no other writer's edit is lost.
    pub fn edit_policy(&self, decide: impl FnOnce(&Policy) -> Result<Vec<Edit>>) -> Result<Policy> {
        let _lock = self.lock()?;
        let edits = decide(&self.read_policy()?)?;
        let before = files::read(&self.policy)?.unwrap_or_default();
        let (text, policy) = policy::edited(&before, &self.account, &edits)
            .map_err(|error| error.about(self.policy.display()))?;
        if text != before {
            self.write(&self.policy, text)?;
        }
        Ok(policy)
    }

    /// Rewrites a file under the lock. `edit` gets `None` if there is no such file.
    pub fn edit(
        &self,
        path: &Path,
        edit: impl FnOnce(Option<&str>) -> Result<String>,
    ) -> Result<()> {
        // Such as /dev/stdout, which is not to be read.
        if path.exists() && !path.is_file() {
            return files::write(path, edit(None)?);
        }
        let _lock = self.lock()?;
        let before = files::read(path)?;
        let after = edit(before.as_deref())?;
        if before.as_ref() != Some(&after) {
            self.write(path, after)?;
        }
        Ok(())
    }

    /// Also notes the file as one to commit, unless it is among fivekeep's own data.
    pub fn write(&self, path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
        files::write(path, contents)?;
        if self.found != Found::Own {
            self.written.add(path);
        }
        Ok(())
    }

    /// The lock is in a folder that has git ignore all of it.
    fn lock(&self) -> Result<File> {
        let folder = self.path().join(RECORDS).join(".lock");
        let lock = files::lock(&folder.join("lock"))?;
        let ignore = folder.join(".gitignore");
        if !ignore.exists() {
            files::write(&ignore, "*\n")?;
        }
        Ok(lock)
    }

    /// How a review names the policy.
    pub fn describe(&self) -> String {
        if self.policy.exists() {
            self.policy.display().to_string()
        } else {
            "none yet".into()
        }
    }
}

/// A policy knows nothing of the checks, so the names in its exceptions are checked here.
fn read_policy(path: &Path) -> Result<Option<Policy>> {
    let Some(text) = files::read(path)? else {
        return Ok(None);
    };
    let policy = Policy::parse(&text).map_err(|error| error.about(path.display()))?;
    for exception in &policy.exceptions {
        let name = &exception.check;
        if name.parse::<Check>().is_err() {
            let message = format!("there is no check \"{name}\"");
            return Err(policy::invalid(&text, name, &message).about(path.display()));
        }
    }
    Ok(Some(policy))
}
