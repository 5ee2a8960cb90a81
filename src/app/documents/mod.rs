//! Saving the documents of the hardening pass.

pub mod schedules;
pub mod texts;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use schedules::{CronContext, WorkflowContext};
use texts::Tally;

use super::{Session, open_tasks};
use crate::checks::{Check, CommonCause, by_cause};
use crate::error::Result;
use crate::facts::Facts;
use crate::files;
use crate::files::generated::Generated;
use crate::folder::{AccountFolder, RecordKind, repository_root};
use crate::hardening::Outlook;
use crate::plan::Document;
use crate::policy::Day;
use crate::tui::Progress;

/// How many open findings each check of the pass has.
fn open_counts(facts: Facts) -> BTreeMap<Check, usize> {
    let mut counts = BTreeMap::new();
    for check in Check::all().filter(|check| check.about().step.is_some()) {
        let open = facts
            .check(check)
            .into_iter()
            .filter(|finding| finding.counts());
        counts.insert(check, open.count());
    }
    counts
}

/// Each check of the pass that had or has open findings, with how many.
pub fn tallies(before: &BTreeMap<Check, usize>, after: &BTreeMap<Check, usize>) -> Vec<Tally> {
    let mut tallies = Vec::new();
    for check in Check::all() {
        let about = check.about();
        let Some(step) = about.step else {
            continue;
        };
        let before = before.get(&check).copied().unwrap_or_default();
        let after = after.get(&check).copied().unwrap_or_default();
        if before + after > 0 {
            tallies.push(Tally {
                step,
                title: &about.title,
                before,
                after,
            });
        }
    }
    tallies
}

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

    pub fn save_pass_report(&self, facts: Facts, progress: &Progress) -> Result<PathBuf> {
        let minutes = progress.seconds_spent / 60;
        let tallies = tallies(&progress.before, &open_counts(facts));
        let open = open_tasks(&self.history(&facts.account.id)?.runs);
        let outlook = Outlook::of(facts, &open.iter().map(|open| &open.task).collect_vec());
        let causes = by_cause(outlook.findings_left());
        let line = |cause: &CommonCause| {
            format!("{}: {}", cause.key.severity(), cause.summary(facts.account))
        };
        let left = causes.iter().map(line).collect_vec();
        let report = texts::pass_report(facts, minutes, &tallies, &outlook.verdict(), &left)?;
        let folder = self.folder_to_write(&facts.account.id)?;
        folder.add_record(RecordKind::Documents, "pass.md", report)
    }
}
