//! What a run writes to the policy: a grant's end before the grant, and the rest afterwards.

use super::runner::{Halt, Runner};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::plan::{PolicyEdit, Task, TaskKind};
use crate::store::journal::JournalEntry;

impl Runner<'_> {
    /// Without its end on record, no temporary grant is made.
    pub(super) fn record_end_dates(&mut self) -> Result<(), Halt> {
        let mut edits = Vec::new();
        for planned in &self.judge.plan.operations {
            let is_due = self.confirmation.operations.contains(&planned.id)
                && !self.left_for_later.contains(&planned.id)
                && !self
                    .journal
                    .run(self.run)?
                    .progress
                    .policy_edited
                    .contains(&planned.id);
            let early = planned
                .policy_edits
                .iter()
                .filter(|edit| is_due && edit.comes_before_the_writes());
            edits.extend(early.cloned());
        }
        if !edits.is_empty() {
            let stop = |error: Error| {
                Halt::Stopped(format!(
                    "the grant's end could not be recorded: {}",
                    error.message
                ))
            };
            self.make_edits(&edits).map_err(stop)?;
        }
        Ok(())
    }

    /// Makes the edits of all finished operations in one go. If that fails, each is tried alone.
    pub(super) fn edit_policy(&mut self) -> Result<(), Halt> {
        let run = self.journal.run(self.run)?;
        let mut due = Vec::new();
        let mut listings = Vec::new();
        for planned in &self.decisions.review().plan.operations {
            if planned.policy_edits.is_empty() || run.progress.policy_edited.contains(&planned.id) {
                continue;
            }
            if run.is_made(planned.id) && !self.left_for_later.contains(&planned.id) {
                due.push(planned);
            } else if run.leavers().any(|leaver| leaver.operation == planned.id) {
                // A leaver has left even if some of their access could not be removed.
                let edits = planned.policy_edits.iter().cloned();
                listings.extend(edits.filter(|edit| matches!(edit, PolicyEdit::Leave { .. })));
            }
        }
        if let Err(error) = self.make_edits(&listings) {
            self.leave_to_a_person(&listings, &error)?;
        }
        let all: Vec<_> = due
            .iter()
            .flat_map(|planned| planned.policy_edits.clone())
            .collect();
        let is_made = self.make_edits(&all).is_ok();
        for planned in due {
            if !is_made && let Err(error) = self.make_edits(&planned.policy_edits) {
                self.leave_to_a_person(&planned.policy_edits, &error)?;
            }
            self.journal
                .add(self.run, JournalEntry::PolicyEdited(planned.id))?;
        }
        Ok(())
    }

    fn make_edits(&self, edits: &[PolicyEdit]) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        let loaded = &self.decisions.review().loaded;
        let folder = &loaded.folder;
        for edit in edits {
            if let PolicyEdit::Document { document, .. } = edit {
                let policy = folder.read_policy()?;
                let facts = Facts {
                    policy: &policy,
                    ..loaded.facts().with(&self.account)
                };
                self.session
                    .write_document(facts, *document, folder, folder.path())?;
            }
        }
        folder.edit_policy(|policy| {
            let mut policy = policy.clone();
            let mut settings = Vec::new();
            for edit in edits {
                match edit.why_stale(&policy) {
                    None => settings.extend(edit.edits(&policy)),
                    // Its write is made, and a record that someone else has removed needs no more.
                    Some(_) if edit.term().is_some() && !edit.comes_before_the_writes() => continue,
                    Some(why) => return Err(Error::unfinished(why)),
                }
                edit.project(&mut policy);
            }
            Ok(settings)
        })?;
        Ok(())
    }

    /// A policy file that cannot be written, as in CI, must not keep the run from ending.
    fn leave_to_a_person(&mut self, edits: &[PolicyEdit], error: &Error) -> Result<()> {
        // The task goes into a record, which holds no local path.
        let folder = self.decisions.review().loaded.folder.path().join("");
        let why = error.message.replace(&*folder.to_string_lossy(), "");
        for edit in edits {
            let task = Task::new(
                TaskKind::EditPolicy(Box::new(edit.clone())),
                format!("Edit the policy file: {edit}"),
                format!("fivekeep could not: {why}."),
            );
            self.journal
                .append(self.run, JournalEntry::TaskAdded(Box::new(task)))?;
        }
        Ok(())
    }
}
