//! Making a folder the account's own, with the workflows that a team runs from it.

use std::path::{Path, PathBuf};

use super::{Loaded, Session};
use crate::account::Account;
use crate::error::{Error, Result};
use crate::files;
use crate::files::generated::Generated;
use crate::folder::{AccountFolder, MovedIn, RecordKind, repository_root};
use crate::plan::{Document, PolicyEdit};
use crate::policy::Day;
use crate::store::Profiles;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workflows {
    None,
    GitHub,
}

impl Session {
    /// Gives the folder, and the policies that were copied into it.
    pub fn init(
        &mut self,
        account: Account,
        target: &Path,
        workflows: Workflows,
    ) -> Result<MovedIn> {
        // No run may be under way while its policy moves.
        let journal = self.open_journal(&account)?;
        let earlier = self.folder(&account.id)?;
        let access_file = self.access_path(&earlier, &account.id);
        let moved = earlier.move_to(&self.home, target)?;
        drop(journal);

        let folder = &moved.folder;
        self.options.policy = Some(folder.policy.clone());
        if let Some(path) =
            access_file.filter(|path| path.is_file() && !folder.access_file().exists())
        {
            folder.write(&folder.access_file(), files::read_and_hash(&path)?.0)?;
        }
        if Profiles::read(&self.home)?
            .profiles
            .contains_key(&self.name)
        {
            Profiles::update(&self.home, &self.name, |profile| {
                profile.policy = None;
                profile.access = None;
            })?;
        }
        self.restore_records(&account)?;
        self.share_census(&account)?;
        self.record_local_documents(folder, &account)?;
        let loaded = self.gather(account)?;
        list_leavers(&loaded)?;
        if workflows == Workflows::GitHub {
            self.write_workflows(&loaded)?;
        }
        Ok(moved)
    }

    /// Earlier versions kept offboarding records and the pass's reports on this machine alone.
    fn record_local_documents(&self, folder: &AccountFolder, account: &Account) -> Result<()> {
        let mut known = Vec::new();
        for path in folder.records(RecordKind::Documents)? {
            known.push(files::read_and_hash(&path)?.1);
        }
        for path in files::list(&self.home.account(&account.id).join("records"))? {
            let (bytes, hash) = files::read_and_hash(&path)?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !known.contains(&hash) {
                folder.add_record(RecordKind::Documents, &name, bytes)?;
            }
        }
        Ok(())
    }

    /// A workflow that is there may have been edited, and stays.
    fn write_workflows(&self, loaded: &Loaded) -> Result<()> {
        let folder = &loaded.folder;
        let facts = loaded.facts();
        let root = repository_root(folder.path()).unwrap_or(folder.path());
        for document in [
            Document::AccessWorkflow,
            Document::ScheduledCheck,
            Document::ScheduledExpiry,
        ] {
            let contents = self.render_document(facts, document, folder)?;
            let mut named = document.file_names().iter().zip(contents);
            let (name, workflow) = named
                .next()
                .ok_or_else(|| Error::unfinished("the document has no workflow"))?;
            let path: PathBuf = root.join(".github").join("workflows").join(name);
            if !path.exists() {
                folder.write(&path, Generated::at(&path, &workflow)?.text)?;
                let by = facts.account.caller_name();
                folder
                    .edit_policy(|policy| Ok(document.noted_in(policy, &by, Day(facts.today()))))?;
            }
        }
        Ok(())
    }
}

/// Writes into the policy the leavers whom only the journal knows.
fn list_leavers(loaded: &Loaded) -> Result<()> {
    let listings = loaded
        .inputs()
        .offboardings
        .latest()
        .map(|(address, offboarding)| PolicyEdit::Leave {
            address: address.clone(),
            offboarding: offboarding.clone(),
        });
    loaded
        .folder
        .edit_policy(|policy| Ok(listings.flat_map(|listing| listing.edits(policy)).collect()))?;
    Ok(())
}
