//! A run: one plan being applied, over as many attempts as it takes, as its journal entries add up.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::entry::{Confirmation, Intent, JournalEntry, Outcome};
use crate::account::{Object, UserId};
use crate::plan::{ChangeId, Leaver, OperationId, Plan, PlanProgress, RunId, Task};

#[derive(Clone, Debug, PartialEq)]
pub struct TaskState {
    pub task: Task,
    /// An operation that asks for it has gone ahead.
    pub is_wanted: bool,
    /// When, and on what grounds.
    pub closed: Option<(Timestamp, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RunStatus {
    Undone,
    Unfinished,
    #[serde(rename = "partly held")]
    #[strum(to_string = "partly held")]
    PartlyHeld,
    /// Reading back found something other than the review showed.
    Differs,
    Done,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub id: RunId,
    /// On this machine.
    pub number: u32,
    /// This machine began it, and so alone may resume it. Any other run is known from its records.
    pub is_own: bool,
    /// The format version of the journal's line that began it.
    pub(super) journal_version: u32,
    /// How many of its lines only its own machine could write.
    pub(super) steps: u32,
    /// Whether any attempt has gone through every change.
    pub(super) has_ever_ended: bool,
    /// Of its plan.
    pub digest: String,
    pub plan: Plan,
    pub began_at: Timestamp,
    /// When the latest attempt began.
    pub confirmed_at: Timestamp,
    pub by: String,
    /// The latest attempt's, with all that earlier attempts made.
    pub confirmation: Confirmation,
    /// The last write sent for each change, in the order of sending.
    pub intents: Vec<(Timestamp, Intent)>,
    pub outcomes: BTreeMap<ChangeId, (Timestamp, Outcome)>,
    pub progress: PlanProgress,
    /// The changes whose latest secret someone has.
    pub secrets_delivered: BTreeSet<ChangeId>,
    /// When its own machine last wrote of it.
    pub last_step_at: Timestamp,
    /// The last attempt went through every change, rather than being killed or stopped.
    pub ended: bool,
    /// The changes that attempts which ended in part have verified. Empty once the run has ended.
    pub verified_in_part: BTreeSet<ChangeId>,
    /// Between the review and what was read back.
    pub differences: Vec<String>,
    pub tasks: Vec<TaskState>,
    /// When a read-back first showed each leaver to have no access.
    pub verified: BTreeMap<UserId, Timestamp>,
    pub undone_by: Option<u32>,
    /// The later run that made the last of the changes that this one failed to.
    pub finished_by: Option<u32>,
}

/// What is known of a run besides its first line.
pub(super) struct Origin {
    pub id: RunId,
    pub number: u32,
    pub is_own: bool,
    pub journal_version: u32,
    pub digest: String,
}

impl Run {
    pub(super) fn begin(origin: Origin, plan: Plan, at: Timestamp, by: String) -> Self {
        let unconfirmed = |task: &Task| TaskState {
            task: task.clone(),
            is_wanted: false,
            closed: None,
        };
        Self {
            id: origin.id,
            number: origin.number,
            is_own: origin.is_own,
            journal_version: origin.journal_version,
            digest: origin.digest,
            steps: 1,
            has_ever_ended: false,
            tasks: plan.tasks.iter().map(unconfirmed).collect(),
            plan,
            began_at: at,
            confirmed_at: at,
            by,
            confirmation: Confirmation::default(),
            intents: Vec::new(),
            outcomes: BTreeMap::new(),
            progress: PlanProgress::default(),
            secrets_delivered: BTreeSet::new(),
            last_step_at: at,
            ended: false,
            verified_in_part: BTreeSet::new(),
            differences: Vec::new(),
            verified: BTreeMap::new(),
            undone_by: None,
            finished_by: None,
        }
    }

    pub(super) fn add(&mut self, entry: JournalEntry, at: Timestamp) {
        if !entry.is_follow_up() {
            self.steps += 1;
            self.last_step_at = at;
        }
        match entry {
            JournalEntry::Begun(_) => {}
            JournalEntry::Confirmed(confirmation) => self.confirm(confirmation, at),
            JournalEntry::Intent(intent) => {
                self.outcomes.remove(&intent.item);
                self.secrets_delivered.remove(&intent.item);
                self.intents
                    .retain(|(_, earlier)| earlier.item != intent.item);
                self.intents.push((at, *intent));
            }
            JournalEntry::Outcome {
                item,
                outcome,
                created,
                ..
            } => {
                if outcome.is_settled()
                    && let Some(planned) = self.plan.change(item)
                {
                    self.progress.settle(planned, created);
                }
                self.outcomes.insert(item, (at, outcome));
            }
            JournalEntry::SecretDelivered(change) => {
                self.secrets_delivered.insert(change);
            }
            JournalEntry::PolicyEdited(operation) => {
                self.progress.policy_edited.insert(operation);
            }
            JournalEntry::Ended { differences } => {
                self.note_differences(differences);
                self.verified_in_part.clear();
                self.ended = true;
                self.has_ever_ended = true;
            }
            JournalEntry::EndedInPart { differences } => {
                self.note_differences(differences);
                self.verified_in_part = self.progress.settled.clone();
            }
            JournalEntry::TaskAdded(task) => self.tasks.push(TaskState {
                task: *task,
                is_wanted: true,
                closed: None,
            }),
            JournalEntry::TaskClosed { task, grounds } => {
                if let Some(state) = self.tasks.get_mut(task) {
                    state.closed.get_or_insert((at, grounds));
                }
            }
            JournalEntry::Verified(user) => {
                self.verified.entry(user).or_insert(at);
            }
        }
    }

    /// What was found in earlier parts stands, since nothing has looked at those again.
    fn note_differences(&mut self, differences: Vec<String>) {
        if self.verified_in_part.is_empty() {
            self.differences.clear();
        }
        self.differences.extend(differences);
    }

    /// What an earlier attempt confirmed and this one skips or holds back is no longer left to do,
    /// nor asked of the identity provider.
    fn confirm(&mut self, latest: Confirmation, at: Timestamp) {
        let earlier = std::mem::take(&mut self.confirmation);
        let given_up = &earlier.operations - &latest.operations;
        let mut half_done = given_up.clone();
        half_done.retain(|id| self.has_sent_part_of(*id));
        for state in &mut self.tasks {
            let task = &state.task;
            if task.belongs_to_any(&latest.operations) {
                state.is_wanted = true;
            } else if task.belongs_to_any(&given_up) && state.closed.is_none() {
                state.is_wanted = task.request().is_none() && task.belongs_to_any(&half_done);
            }
        }
        self.confirmation = Confirmation {
            operations: &latest.operations | &half_done,
            changes: &latest.changes | &self.progress.settled,
            approver: latest.approver.or(earlier.approver),
            ticket: latest.ticket.or(earlier.ticket),
            waiver: latest.waiver.or(earlier.waiver),
            ..latest
        };
        self.confirmed_at = at;
        self.ended = false;
    }

    fn has_sent_part_of(&self, id: OperationId) -> bool {
        let mut sent = self
            .intents
            .iter()
            .filter_map(|(_, intent)| self.plan.change(intent.item));
        sent.any(|planned| planned.operations.contains(&id))
    }

    pub fn sent_at(&self, id: ChangeId) -> Option<Timestamp> {
        let sent = self.intents.iter().find(|(_, intent)| intent.item == id);
        sent.map(|(at, _)| *at)
    }

    /// Whether it went on writing after this moment.
    pub fn has_sent_since(&self, moment: Timestamp) -> bool {
        self.intents.iter().any(|(at, _)| *at > moment)
    }

    pub fn outcome(&self, id: ChangeId) -> Option<&Outcome> {
        self.outcomes.get(&id).map(|(_, outcome)| outcome)
    }

    /// What became of a change, in a word or two.
    pub fn result(&self, id: ChangeId) -> &'static str {
        match self.outcome(id) {
            Some(outcome) => outcome.word(),
            None if self.is_in_doubt(id) => "in doubt",
            None if self.confirmation.changes.contains(&id) => "left",
            None => "skipped",
        }
    }

    /// What became of an operation: the result of its first change that is not made.
    pub fn result_of(&self, id: OperationId) -> &'static str {
        if self.confirmation.held.contains_key(&id) {
            return "held back";
        }
        if !self.confirmation.operations.contains(&id) {
            return "skipped";
        }
        let mut changes = self.plan.changes_of(id);
        let unmade = changes.find(|planned| !self.progress.is_settled(planned));
        unmade.map_or("done", |planned| self.result(planned.id))
    }

    /// Whether an operation went ahead, and all of its changes are made.
    pub fn is_made(&self, id: OperationId) -> bool {
        self.confirmation.operations.contains(&id)
            && self
                .plan
                .changes_of(id)
                .all(|planned| self.progress.is_settled(planned))
    }

    pub fn is_in_doubt(&self, id: ChangeId) -> bool {
        self.in_doubt().any(|intent| intent.item == id)
    }

    /// Writes that were sent and may or may not have taken effect.
    pub fn in_doubt(&self) -> impl Iterator<Item = &Intent> {
        let sent = self.intents.iter().map(|(_, intent)| intent);
        sent.filter(|intent| self.outcome(intent.item).is_none_or(Outcome::is_in_doubt))
    }

    pub fn written(&self) -> impl Iterator<Item = &(Timestamp, Intent)> {
        self.intents
            .iter()
            .filter(|(_, intent)| self.outcome(intent.item).is_some_and(Outcome::is_written))
    }

    /// Confirmed changes that are not made.
    pub fn left(&self) -> BTreeSet<ChangeId> {
        &self.confirmation.changes - &self.progress.settled
    }

    /// Whether it was killed or stopped, or does not know what became of a write. A new plan for
    /// the same thing could then rotate twice, or find nobody to remove.
    pub fn is_cut_off(&self) -> bool {
        self.undone_by.is_none() && (!self.ended || self.in_doubt().next().is_some())
    }

    /// Whether trying again could get further. Changes that were held back need a new plan instead.
    pub fn is_interrupted(&self) -> bool {
        let has_failed = |id: &ChangeId| matches!(self.outcome(*id), Some(Outcome::Failed(_)));
        let is_open = self.undone_by.is_none() && self.finished_by.is_none();
        self.is_cut_off() || (is_open && self.left().iter().any(has_failed))
    }

    pub fn can_be_resumed(&self) -> bool {
        self.is_own && self.is_interrupted()
    }

    pub fn status(&self) -> RunStatus {
        if self.undone_by.is_some() {
            RunStatus::Undone
        } else if self.is_interrupted() {
            RunStatus::Unfinished
        } else if (!self.left().is_empty() && self.finished_by.is_none())
            || !self.confirmation.held.is_empty()
        {
            RunStatus::PartlyHeld
        } else if !self.differences.is_empty() {
            RunStatus::Differs
        } else {
            RunStatus::Done
        }
    }

    /// The tasks that apply, with their positions: not those whose changes were never made.
    pub fn live_tasks(&self) -> impl Iterator<Item = (usize, &TaskState)> {
        self.tasks
            .iter()
            .enumerate()
            .filter(|(_, state)| state.is_wanted && self.calls_for(&state.task))
    }

    /// The live tasks that nobody has closed, with their positions.
    pub fn open_tasks(&self) -> impl Iterator<Item = (usize, &Task)> {
        let open = self
            .live_tasks()
            .filter(|(_, state)| state.closed.is_none());
        open.map(|(position, state)| (position, &state.task))
    }

    fn calls_for(&self, task: &Task) -> bool {
        let after = task.after.iter().filter_map(|id| self.plan.change(*id));
        let mut made = after.filter(|planned| self.progress.is_settled(planned));
        if self.undone_by.is_some() {
            // What an undo could not take back still needs its tasks.
            return made.any(|planned| planned.change.loss().is_some());
        }
        task.after.is_empty() || made.next().is_some()
    }

    /// The people whose removal was confirmed, and not skipped on a later attempt before it began.
    pub fn leavers(&self) -> impl Iterator<Item = &Leaver> {
        self.plan
            .leavers
            .iter()
            .filter(|leaver| self.removes(leaver))
    }

    fn removes(&self, leaver: &Leaver) -> bool {
        if !self.confirmation.operations.contains(&leaver.operation) {
            return false;
        }
        let user = Object::User(leaver.user.id.clone());
        let changes = self.plan.changes_of(leaver.operation);
        let mut theirs = changes
            .filter(|planned| planned.change.subject() == user)
            .peekable();
        let is_meant = |id| {
            self.confirmation.changes.contains(&id)
                || self.progress.settled.contains(&id)
                || self.is_in_doubt(id)
        };
        theirs.peek().is_none() || theirs.any(|planned| is_meant(planned.id))
    }
}
