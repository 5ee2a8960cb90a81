//! What a run writes to the policy: a grant's end before the grant, and the rest afterwards.

use std::sync::Arc;

use super::runner::{Halt, Runner};
use crate::error::{Error, Result};
use crate::plan::{PolicyEdit, Task, TaskKind};
use crate::store::journal::Entry;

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
                    .policy_edited
                    .contains(&planned.id);
            let early = planned
                .policy_edits
                .iter()
                .filter(|edit| is_due && edit.comes_before_the_writes());
            edits.extend(early.flat_map(PolicyEdit::edits));
        }
        if !edits.is_empty() {
            let policy = self.session.decide(&self.account.id, &edits);
            let stop = |error: Error| {
                Halt::Stopped(format!(
                    "the grant's end could not be recorded: {}",
                    error.message
                ))
            };
            self.policy = Arc::new(policy.map_err(stop)?);
        }
        Ok(())
    }

    pub(super) fn edit_policy(&mut self) -> Result<(), Halt> {
        let review = self.decisions.review();
        for planned in review
            .plan
            .operations
            .iter()
            .filter(|planned| !planned.policy_edits.is_empty())
        {
            let run = self.journal.run(self.run)?;
            if !run.is_made(planned.id) || run.policy_edited.contains(&planned.id) {
                continue;
            }
            let edits: Vec<_> = planned
                .policy_edits
                .iter()
                .flat_map(PolicyEdit::edits)
                .collect();
            match self.session.decide(&self.account.id, &edits) {
                Ok(policy) => self.policy = Arc::new(policy),
                Err(error) => self.leave_to_a_person(&planned.policy_edits, &error)?,
            }
            self.journal
                .append(self.run, Entry::PolicyEdited(planned.id))?;
        }
        Ok(())
    }

    /// A policy file that cannot be written, as in CI, must not keep the run from ending.
    fn leave_to_a_person(&mut self, edits: &[PolicyEdit], error: &Error) -> Result<()> {
        for edit in edits {
            let task = Task::new(
                TaskKind::EditPolicy(Box::new(edit.clone())),
                format!("Edit the policy file: {edit}"),
                format!("fivekeep could not: {}.", error.message),
            );
            self.journal
                .append(self.run, Entry::TaskAdded(Box::new(task)))?;
        }
        Ok(())
    }
}
