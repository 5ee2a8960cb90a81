//! The access file: finding it, exporting it, and keeping it true after each run.

mod comment;
mod planning;
mod since;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use comment::{comment_on_failure, comment_on_plan};
pub(super) use planning::takes_from_many;
pub use planning::{AccessRequest, Removals, follow_access_file};

use super::{Loaded, Session};
use crate::access_file::{
    AccessFile, Mismatch, Turnover, {self},
};
use crate::account::{AccountId, Source};
use crate::error::{Error, Result};
use crate::facts::{Facts, Unproven};
use crate::files;
use crate::folder::AccountFolder;
use crate::plan::{Change, OperationId, PolicyEdit};
use crate::store::{Profiles, Run};

/// An error is a file that is named and could not be read.
pub type AccessOrWhyNot = Option<Result<Arc<AccessFile>, String>>;

fn read_text(path: &Path) -> Result<String> {
    files::read(path)?.ok_or_else(|| {
        files::cannot_read(path, "there is no such file")
            .hint("`fivekeep export -o FILE` writes an access file.")
    })
}

pub fn read_access_file(path: &Path) -> Result<AccessFile> {
    AccessFile::parse(&read_text(path)?).map_err(|error| error.about(path.display()))
}

const NEEDS_IT_WHOLE: &str = "the access file needs the whole account";

/// What is known to be missing from a reading would be granted again. A plan needs no proof beyond
/// that: it forgets nothing, and each of its writes is judged on a read of its own.
fn ensure_fit_for_planning(facts: Facts) -> Result<()> {
    let anonymous = facts
        .account
        .missing(Source::Identity)
        .map(Unproven::Partial);
    match anonymous.or(facts.proven().err()) {
        None | Some(Unproven::TeamsRefused | Unproven::NothingToCompareWith | Unproven::Old) => {
            Ok(())
        }
        Some(why) => Err(why.refusal(NEEDS_IT_WHOLE)),
    }
}

impl Session {
    /// The one in the account's folder, or else the profile's. The profile is read afresh, since
    /// the console may have changed it.
    pub(super) fn access_path(
        &self,
        folder: &AccountFolder,
        account: &AccountId,
    ) -> Option<PathBuf> {
        let of_profile = || {
            Profiles::read(&self.home)
                .ok()?
                .profiles
                .remove(&self.name)?
                .access
        };
        let is_for_another =
            |path: &PathBuf| read_access_file(path).is_ok_and(|file| file.is_for_another(account));
        let in_folder =
            Some(folder.access_file()).filter(|path| path.is_file() && !is_for_another(path));
        in_folder.or_else(of_profile)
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
    fn remember_first_access_file(&self, account: &AccountId, path: &Path) -> Result<()> {
        let known = self.access_path(&self.folder(account)?, account);
        if path.is_file() && known.is_none_or(|known| !known.exists()) {
            self.remember_access_file(Some(path))?;
        }
        Ok(())
    }

    pub fn export_access(&self, facts: Facts, path: &Path) -> Result<()> {
        let account = facts.account;
        ensure_fit_for_planning(facts)?;
        facts.proven().map_err(|why| why.refusal(NEEDS_IT_WHOLE))?;
        let standing = facts.standing_account();
        let facts = facts.with(&standing);
        self.folder_to_write(&account.id)?.edit(path, |source| {
            let source = source.unwrap_or_default();
            let exported = facts.for_access_file(|context| access_file::export(source, context));
            let hint = "It was left as it is. Correct it, or export to another name.";
            exported.map_err(|error| error.about(path.display()).hint(hint))
        })?;
        self.share_census(account)?;
        self.remember_first_access_file(&account.id, path)
    }

    /// Writes the account's side of these mismatches into the access file.
    pub fn accept_into_access_file(
        &self,
        facts: Facts,
        mismatches: &[Mismatch],
    ) -> Result<PathBuf> {
        let id = &facts.account.id;
        let folder = self.folder_to_write(id)?;
        let path = self
            .access_path(&folder, id)
            .ok_or_else(|| Error::input("the account has no access file"))?;
        edit_access_file(&folder, &path, |source| {
            facts.for_access_file(|context| access_file::accept(source, context, mismatches))
        })?;
        Ok(path)
    }
}

fn edit_access_file(
    folder: &AccountFolder,
    path: &Path,
    edit: impl FnOnce(&str) -> Result<String>,
) -> Result<()> {
    folder.edit(path, |source| {
        let source = source.ok_or_else(|| files::cannot_read(path, "there is no such file"))?;
        edit(source).map_err(|error| error.about(path.display()))
    })
}

/// Writes what an attempt has `made`, and the operations whose policy edits it has `edited`, into
/// the access file. `loaded` may be narrow, so nothing else is compared.
pub(super) fn keep_true(
    loaded: &Loaded,
    run: &Run,
    made: &[Change],
    edited: &BTreeSet<OperationId>,
) -> Result<()> {
    let Some(path) = &loaded.access_path else {
        return Ok(());
    };
    let facts = loaded.facts();
    let standing = facts.account_with(&facts.recorded_tenures());
    let facts = facts.with(&standing);
    let mut turnover = Turnover::default();
    let mut touched = BTreeSet::new();
    for leaver in run.leavers() {
        let user = &leaver.user;
        // Someone who has been onboarded again since stays.
        if !facts
            .offboardings_of(Some(&user.id), &user.email)
            .is_empty()
        {
            turnover.people_gone.push(user.email.clone());
        }
    }
    for change in made.iter().cloned() {
        match change {
            Change::Role { holder, scope, .. } => _ = touched.insert((holder, scope)),
            Change::DeleteUser { email, .. } => turnover.people_gone.push(email),
            Change::CreateTeam { team, name, .. } => turnover.teams_edited.push((team, name)),
            Change::EditTeam { team, from, .. } => turnover.teams_edited.push((team, from.name)),
            Change::DeleteTeam { name, .. } => turnover.teams_gone.push(name),
            _ => {}
        }
    }
    // A standing role can change with no write, and a write can leave it as it is.
    for planned in &run.plan.operations {
        let terms = planned.policy_edits.iter().filter_map(PolicyEdit::term);
        for seat in terms.map(|term| (term.holder.clone(), term.scope.clone())) {
            if planned.operation.is_about_terms() {
                touched.remove(&seat);
            } else if edited.contains(&planned.id) {
                touched.insert(seat);
            }
        }
    }
    if touched.is_empty() && turnover == Turnover::default() {
        return Ok(());
    }
    edit_access_file(&loaded.folder, path, |source| {
        facts
            .for_access_file(|context| access_file::after_run(source, context, &turnover, &touched))
    })
}
