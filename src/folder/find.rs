//! Finding the account's folder from anywhere, and noticing when two compete.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{AccountFolder, Found, POLICY, Written, read_policy};
use crate::account::AccountId;
use crate::error::{Error, Result};
use crate::files;
use crate::home::Home;
use crate::policy::Policy;

const VERSION: u32 = 1;

/// Where this machine last found an account's policy.
#[derive(Serialize, Deserialize)]
struct Remembered {
    policy: PathBuf,
}

fn remembered_file(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("folder.json")
}

pub(super) fn own_policy(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("folder").join(POLICY)
}

/// The top of the git repository that `folder` is in, if it is in one.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The policies from `start` upwards. The search ends at the top of a repository, and at the user's
/// home folder.
fn policies_above(start: &Path) -> Vec<PathBuf> {
    let user_home = std::env::home_dir();
    let is_top =
        |folder: &Path| folder.join(".git").exists() || user_home.as_deref() == Some(folder);
    let folders = start
        .ancestors()
        .take_while_inclusive(|folder| !is_top(folder));
    let paths = folders.map(|folder| folder.join(POLICY));
    paths.filter(|path| path.is_file()).collect()
}

/// A file that cannot be read may be this account's, and says what is wrong once it is used.
fn is_for_another(path: &Path, account: &AccountId) -> bool {
    let named = read_policy(path)
        .ok()
        .flatten()
        .and_then(|policy| policy.account);
    !account.as_str().is_empty() && named.is_some_and(|named| named != *account)
}

/// The same for two spellings of one file's path.
pub(super) fn identity(path: &Path) -> PathBuf {
    let resolved = path.canonicalize().or_else(|_| std::path::absolute(path));
    resolved.unwrap_or_else(|_| path.to_owned())
}

/// All that says where an account's folder may be.
pub struct Search<'a> {
    pub home: &'a Home,
    /// What `--policy` names, and whether it has to exist.
    pub named: Option<(&'a Path, Found)>,
    /// The working folder.
    pub start: &'a Path,
    /// The profile's policy, which counts until one is remembered for the account.
    pub of_profile: Option<&'a Path>,
    pub written: &'a Written,
}

impl Search<'_> {
    /// With an empty id, no policy can be told to be another account's.
    pub fn find(&self, account: &AccountId) -> Result<AccountFolder> {
        let stored: Option<Remembered> =
            files::read_json(&remembered_file(self.home, account), VERSION)?;
        let remembered = stored
            .map(|stored| stored.policy)
            .or(self.of_profile.map(Path::to_owned));
        let nearest = policies_above(self.start).into_iter();
        let mut candidates = nearest.map(|path| (path, Found::Nearest)).collect_vec();
        candidates.extend(remembered.map(|path| (path, Found::Remembered)));
        let mut candidates = candidates
            .into_iter()
            .unique_by(|(path, _)| identity(path))
            .collect_vec();
        candidates.retain(|(path, _)| !is_for_another(path, account));

        let own = own_policy(self.home, account);
        let named = self.named.map(|(path, found)| (path.to_owned(), found));
        let (policy, found) = named
            .or(candidates.first().cloned())
            .unwrap_or((own.clone(), Found::Own));
        let others = candidates.into_iter().map(|(path, _)| path).chain([own]);
        let passed_over =
            others.filter(|path| path.is_file() && identity(path) != identity(&policy));
        Ok(AccountFolder {
            passed_over: passed_over.collect(),
            policy,
            found,
            account: account.clone(),
            written: self.written.clone(),
        })
    }
}

impl AccountFolder {
    /// The first policy that was passed over and has something that `policy` must not lack, with
    /// what that is.
    fn rival(&self, policy: &Policy, today: Date) -> Option<(&Path, String)> {
        self.passed_over.iter().find_map(|path| {
            let lack = match read_policy(path) {
                Ok(other) => policy.lacks_from(&other?, today)?,
                Err(_) => "cannot be read, and so may protect someone".into(),
            };
            Some((path.as_path(), lack))
        })
    }

    /// Nothing is written while two policies compete, unless `--policy` has chosen one.
    pub fn ensure_unrivalled(&self, today: Date) -> Result<()> {
        if matches!(self.found, Found::Named | Found::NamedAndMayBeNew) {
            return Ok(());
        }
        let Some((other, lack)) = self.rival(&self.read_policy()?, today) else {
            return Ok(());
        };
        let message = format!(
            "this account has two policies: {} is the one in force here, but only {} {lack}",
            self.policy.display(),
            other.display()
        );
        Err(Error::input(message).hint(
            "Nothing was written. Choose one for this command with --policy, or join them for good \
             with `fivekeep init DIR`, where DIR is the folder to keep.",
        ))
    }

    /// Has this machine find the folder from anywhere. One that competes with it is not forgotten
    /// for it.
    pub fn remember(&self, home: &Home, policy: &Policy, today: Date) -> Result<()> {
        let is_news = !matches!(self.found, Found::Own) && self.policy.is_file();
        if !is_news || self.account.as_str().is_empty() || self.rival(policy, today).is_some() {
            return Ok(());
        }
        self.remember_regardless(home)
    }

    pub(super) fn remember_regardless(&self, home: &Home) -> Result<()> {
        let path = remembered_file(home, &self.account);
        let policy = identity(&self.policy);
        let known: Option<Remembered> = files::read_json(&path, VERSION)?;
        if known.is_some_and(|known| known.policy == policy) {
            return Ok(());
        }
        files::write_json(&path, VERSION, &Remembered { policy })
    }
}
