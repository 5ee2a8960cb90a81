//! The policy file in force.

use std::path::{Path, PathBuf};

use super::files;
use crate::account::AccountId;
use crate::checks::Check;
use crate::error::{Error, Result};
use crate::policy::{
    Edit, Policy, {self},
};

#[derive(Clone, Debug)]
pub struct PolicyFile {
    pub path: PathBuf,
    /// Someone named this file, so its absence would quietly drop the protections in it.
    pub required: bool,
}

impl PolicyFile {
    pub fn read(&self) -> Result<Policy> {
        if let Some(text) = files::read(&self.path)? {
            return parse(&text).map_err(|error| error.about(self.path.display()));
        }
        if self.required {
            let message = format!("there is no policy file at {}", self.path.display());
            let hint = "Put it back, name another with --policy, \
                or create an empty file there to start afresh.";
            return Err(Error::input(message).hint(hint));
        }
        Ok(Policy::default())
    }

    /// Reads the file again first, so that what someone typed into it meanwhile is kept.
    pub fn edit(&self, account: &AccountId, edits: &[Edit]) -> Result<Policy> {
        let before = files::read(&self.path)?.unwrap_or_default();
        let (text, policy) = policy::edited(&before, account, edits)
            .map_err(|error| error.about(self.path.display()))?;
        files::write(&self.path, text)?;
        Ok(policy)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// How a review names it.
    pub fn describe(&self) -> String {
        if self.path.exists() {
            self.path.display().to_string()
        } else {
            format!("none (no {})", self.path.display())
        }
    }
}

/// A policy knows nothing of the checks, so the names in its exceptions are checked here.
fn parse(text: &str) -> Result<Policy> {
    let policy = Policy::parse(text)?;
    for exception in &policy.exceptions {
        let name = &exception.check;
        if name.parse::<Check>().is_err() {
            let message = format!("there is no check \"{name}\"");
            return Err(policy::invalid(text, name, &message));
        }
    }
    Ok(policy)
}
