//! The access file: remembering it, exporting it, and keeping it in step with what is done by hand.

mod comment;
mod planning;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use planning::takes_from_many;
pub use planning::{AccessRequest, Removals, follow_access_file};

use super::{Loaded, Session};
use crate::access_file::{
    AccessFile, Mismatch, {self},
};
use crate::account::{Account, Caller, Holder, Scope, Source};
use crate::error::{Error, Result};
use crate::facts::{Facts, Inputs};
use crate::plan::Change;
use crate::store::journal::History;
use crate::store::{Profiles, Run, files};
use crate::text;

/// An error is a file that is named and could not be read.
pub type AccessOrWhyNot = Option<Result<Arc<AccessFile>, String>>;

/// What a run has done that the access file does not say.
#[derive(Debug, Clone)]
pub struct AccessUpdate {
    pub path: PathBuf,
    pub mismatches: Vec<Mismatch>,
}

impl AccessUpdate {
    pub fn describe(&self) -> String {
        let path = self.path.display();
        let leavers = self
            .mismatches
            .iter()
            .filter_map(|mismatch| match mismatch {
                Mismatch::Leaver(address) => Some(address),
                _ => None,
            });
        let leavers = text::list(leavers);
        if leavers.is_empty() {
            let count = text::count(self.mismatches.len(), "difference");
            return format!(
                "This run has made {count} from {path}, which its next plan would take back."
            );
        }
        format!("{path} still lists {leavers}. It will not give them access again.")
    }
}

fn read_text(path: &Path) -> Result<String> {
    files::read(path)?.ok_or_else(|| {
        files::cannot_read(path, "there is no such file")
            .hint("`fivekeep export -o FILE` writes an access file.")
    })
}

pub fn read_access_file(path: &Path) -> Result<AccessFile> {
    AccessFile::parse(&read_text(path)?).map_err(|error| error.about(path.display()))
}

/// What is missing from a reading would be missing from the file, or be granted again.
fn ensure_read_whole(account: &Account) -> Result<()> {
    let is_filtered = matches!(account.caller, Caller::User(_)) && !account.caller_is_admin();
    let why = match account.why_partial().or(account.missing(Source::Identity)) {
        Some(why) => why,
        None if is_filtered => {
            "this is not an administrator's key, so Fivetran may leave things out".into()
        }
        None => return Ok(()),
    };
    let error = Error::unfinished(format!("the access file needs the whole account: {why}"));
    Err(error.hint("Nothing was written. `fivekeep doctor` shows what this key can read."))
}

impl Session {
    /// The profile's file is read afresh, since the console may have changed it.
    pub fn access_path(&self) -> Option<PathBuf> {
        Profiles::read(&self.home)
            .ok()?
            .profiles
            .remove(&self.name)?
            .access
    }

    /// `None` forgets it.
    pub fn remember_access_file(&self, path: Option<&Path>) -> Result<()> {
        let absolute =
            |path| std::path::absolute(path).map_err(|error| files::cannot_read(path, error));
        let access = path.map(absolute).transpose()?;
        Profiles::update(&self.home, &self.name, |profile| profile.access = access)?;
        Ok(())
    }

    /// A trial with a copy must not take the place of the real file.
    fn remember_first_access_file(&self, path: &Path) -> Result<()> {
        if path.is_file() && self.access_path().is_none_or(|known| !known.exists()) {
            self.remember_access_file(Some(path))?;
        }
        Ok(())
    }

    pub fn access_for_checks(&self) -> AccessOrWhyNot {
        let file = read_access_file(&self.access_path()?);
        Some(file.map(Arc::new).map_err(|error| error.message))
    }

    pub fn export_access(&self, facts: Facts, path: &Path) -> Result<()> {
        ensure_read_whole(facts.account)?;
        // Such as /dev/stdout, which is not to be read.
        let source = if path.is_file() {
            read_text(path)?
        } else {
            String::new()
        };
        let exported = facts.for_access_file(|context| access_file::export(&source, context));
        let hint = "It was left as it is. Correct it, or export to another name.";
        files::write(
            path,
            exported.map_err(|error| error.about(path.display()).hint(hint))?,
        )?;
        self.remember_first_access_file(path)
    }

    /// Writes the account's side of these mismatches into the profile's file.
    pub fn accept_into_access_file(
        &self,
        facts: Facts,
        mismatches: &[Mismatch],
    ) -> Result<PathBuf> {
        let path = self
            .access_path()
            .ok_or_else(|| Error::input("the profile has no access file"))?;
        let source = read_text(&path)?;
        let edited =
            facts.for_access_file(|context| access_file::accept(&source, context, mismatches));
        files::write(&path, edited.map_err(|error| error.about(path.display()))?)?;
        Ok(path)
    }

    /// `loaded` may be narrow, so only what the run has touched is compared.
    pub(super) fn access_update(
        &self,
        run: &Run,
        history: &History,
        loaded: &Loaded,
    ) -> Option<AccessUpdate> {
        let path = self.access_path()?;
        let file = read_access_file(&path).ok()?;
        let inputs = Inputs {
            offboarded: history.offboarded(),
            ..Inputs::default()
        };
        let facts = Facts {
            inputs: &inputs,
            ..loaded.facts()
        };
        let mut mismatches = facts
            .for_access_file(|context| file.resolve_what_is_known(context).mismatches(context));
        let written: Vec<_> = run.written().map(|(_, intent)| &intent.change).collect();
        let roles = roles_set_by(&written);
        mismatches.retain(|mismatch| match mismatch {
            Mismatch::Role { holder, scope, .. } => roles.contains(&(holder, scope)),
            Mismatch::Leaver(address) => run
                .leavers()
                .any(|leaver| leaver.user.email.eq_ignore_ascii_case(address)),
            Mismatch::MissingTeam(team) => written.iter().any(|change| match change {
                Change::DeleteTeam { name, .. } => name.eq_ignore_ascii_case(&team.name),
                _ => false,
            }),
            Mismatch::TeamDetails { .. } => written.iter().any(|change| {
                matches!(change, Change::EditTeam { .. }) && change.subject() == mismatch.object()
            }),
        });
        (!mismatches.is_empty()).then_some(AccessUpdate { path, mismatches })
    }
}

fn roles_set_by<'a>(changes: &[&'a Change]) -> BTreeSet<(&'a Holder, &'a Scope)> {
    let role = |change: &&'a Change| match change {
        Change::Role { holder, scope, .. } => Some((holder, scope)),
        _ => None,
    };
    changes.iter().filter_map(role).collect()
}
