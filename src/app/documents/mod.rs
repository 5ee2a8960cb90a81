//! Saving the rules, the change-review query and the scheduled jobs beside the policy.

pub mod schedules;
pub mod texts;

use std::path::Path;

use schedules::{CronContext, WorkflowContext};

use super::Session;
use crate::error::Result;
use crate::facts::Facts;
use crate::files;
use crate::files::generated::Generated;
use crate::folder::{AccountFolder, repository_root};
use crate::plan::Document;
use crate::policy::Day;

impl Session {
    /// Writes a document into `target`, or beside the policy, and notes in the policy that it
    /// exists.
    pub fn save(
        &self,
        facts: Facts,
        document: Document,
        target: Option<&Path>,
    ) -> Result<Vec<Generated>> {
        let folder = self.folder_to_write(&facts.account.id)?;
        let written =
            self.write_document(facts, document, &folder, target.unwrap_or(folder.path()))?;
        let by = facts.account.caller_name();
        folder.edit_policy(|policy| Ok(document.noted_in(policy, &by, Day(facts.today()))))?;
        Ok(written)
    }

    pub(super) fn write_document(
        &self,
        facts: Facts,
        document: Document,
        folder: &AccountFolder,
        target: &Path,
    ) -> Result<Vec<Generated>> {
        let mut written = Vec::new();
        let contents = self.render_document(facts, document, folder)?;
        for (name, contents) in document.file_names().iter().zip(contents) {
            let file = Generated::at(&target.join(name), &contents)?;
            folder.write(&file.path, &file.text)?;
            written.push(file);
        }
        Ok(written)
    }

    /// The contents of each of a document's files, in the order of their names.
    pub(super) fn render_document(
        &self,
        facts: Facts,
        document: Document,
        folder: &AccountFolder,
    ) -> Result<Vec<String>> {
        let program = std::env::current_exe().unwrap_or("fivekeep".into());
        let policy = std::path::absolute(&folder.policy)
            .map_err(|error| files::cannot_read(&folder.policy, error))?;
        let cron = CronContext {
            program: &program,
            profile: &self.name,
            policy: &policy,
            has_directory: self.profile.directory.is_some(),
        };
        let beside = policy.parent().unwrap_or(&policy);
        let root = repository_root(beside).unwrap_or(beside);
        let workflows = WorkflowContext {
            folder: beside.strip_prefix(root).unwrap_or(Path::new("")),
            directory: self.profile.directory.as_ref(),
        };
        Ok(match document {
            Document::ChangeReview => vec![texts::change_review(
                &self.warehouse_or_guess(facts.account),
            )?],
            Document::ScheduledCheck => vec![workflows.check()?, cron.check()?],
            Document::ScheduledExpiry => vec![workflows.expiry()?, cron.expiry()?],
            Document::AccessWorkflow => vec![workflows.access()?],
            Document::Rules => vec![texts::rules(facts)?],
        })
    }
}
