//! Which operations of a review are confirmed or skipped. The console and the commands both drive
//! this, and a run writes nothing that it does not give out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Review;
use crate::account::Shift;
use crate::app::Memory;
use crate::error::{Error, Result};
use crate::plan::{
    AdminMinimum, ChangeId, Guards, Hold, OperationId, PlannedChange, PlannedOperation, Rehearsal,
    Task, Verdict,
};
use crate::store::Confirmation;
use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub enum OperationState {
    Undecided,
    Confirmed,
    Skipped,
    /// It needs, or is tied to, one that was skipped.
    Dropped,
    /// None of it can be made.
    Held(Hold),
    /// It has nothing to write: it is so already, or waits for the identity provider.
    NothingToWrite,
    /// An earlier attempt made it.
    MadeEarlier,
}

/// What goes into the journal with the decisions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Approval {
    pub approver: Option<String>,
    pub ticket: Option<String>,
}

/// Whether a run writes its changes into the access file too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AccessFileUpdate {
    KeepTrue,
    LeaveAlone,
}

#[derive(Clone, Debug)]
pub struct Decisions {
    pub access_file: AccessFileUpdate,
    review: Arc<Review>,
    pub approval: Approval,
    /// The reason for going below the minimum of administrators.
    waiver: Option<String>,
    skipped: BTreeSet<OperationId>,
    /// For each confirmed operation, the writes that it showed at the time. If another decision
    /// frees a further one, the operation is undecided again.
    confirmed: BTreeMap<OperationId, BTreeSet<ChangeId>>,
    /// Neither skipped nor dropped.
    chosen: BTreeSet<OperationId>,
    /// Of `chosen`.
    rehearsal: Arc<Rehearsal>,
}

impl Decisions {
    /// With nothing decided.
    pub fn new(review: Review) -> Self {
        let mut decisions = Self {
            review: Arc::new(review),
            approval: Approval::default(),
            access_file: AccessFileUpdate::KeepTrue,
            waiver: None,
            skipped: BTreeSet::new(),
            confirmed: BTreeMap::new(),
            chosen: BTreeSet::new(),
            rehearsal: Arc::default(),
        };
        decisions.rehearse();
        decisions
    }

    /// With what was decided before the run was interrupted. A name must be typed again.
    pub fn resumed(review: Review) -> Self {
        let earlier = review.resumes.clone();
        let mut decisions = Self::new(review);
        let Some(earlier) = earlier.map(|resumed| resumed.confirmation) else {
            return decisions;
        };
        let mut skipped = &decisions.review.plan.operation_ids() - &earlier.operations;
        skipped.retain(|id| !earlier.held.contains_key(id));
        decisions.skipped = skipped;
        decisions.waiver = earlier.waiver;
        decisions.rehearse();
        for id in decisions.confirmable_together() {
            let was_confirmed = earlier.operations.contains(&id)
                && decisions
                    .ready_writes(id)
                    .all(|planned| earlier.writes.contains(&planned.id));
            if was_confirmed {
                decisions.accept(id);
            }
        }
        decisions
    }

    /// The same decisions under the policy and the history as they are when the run starts.
    pub fn tightened(&self, memory: Memory) -> Self {
        let review = Arc::new(self.review.tightened(memory));
        let mut decisions = Self {
            review,
            ..self.clone()
        };
        decisions.rehearse();
        decisions
    }

    fn minimum(&self) -> AdminMinimum {
        match self.waiver {
            Some(_) => AdminMinimum::Waived,
            None => AdminMinimum::Kept,
        }
    }

    fn rehearse(&mut self) {
        self.chosen = self
            .review
            .plan
            .without(&self.skipped, &self.review.progress);
        self.rehearsal = Arc::new(self.review.rehearse(&self.chosen, self.minimum()));
    }

    pub fn review(&self) -> &Review {
        &self.review
    }

    pub fn rehearsal(&self) -> &Rehearsal {
        &self.rehearsal
    }

    pub fn guards(&self) -> Guards {
        self.review.guards(self.minimum())
    }

    /// The access diff of everything that is neither skipped nor held back.
    pub fn diff(&self) -> &[Shift] {
        &self.rehearsal.diff
    }

    pub fn waiver(&self) -> Option<&str> {
        self.waiver.as_deref()
    }

    /// The changes of an operation that would be sent.
    pub fn ready_writes(&self, id: OperationId) -> impl Iterator<Item = &PlannedChange> + Clone {
        self.review
            .changes_of(id)
            .filter(|planned| self.rehearsal.is_ready(planned.id))
    }

    /// Of its writes, and of its requests to the identity provider.
    fn verdicts(&self, id: OperationId) -> Vec<&Verdict> {
        let writes = self
            .review
            .changes_of(id)
            .filter_map(|planned| self.rehearsal.writes.get(&planned.id));
        let requests = self
            .review
            .tasks_of(id)
            .filter_map(|(position, _)| self.rehearsal.requests.get(&position));
        writes.chain(requests).collect()
    }

    pub fn state(&self, id: OperationId) -> OperationState {
        if self.was_made_earlier(id) {
            return OperationState::MadeEarlier;
        }
        if self.skipped.contains(&id) {
            return OperationState::Skipped;
        }
        if !self.chosen.contains(&id) {
            return OperationState::Dropped;
        }
        if let Some(hold) = self.rehearsal.held.get(&id) {
            return OperationState::Held(hold.clone());
        }
        let verdicts = self.verdicts(id);
        let edits_the_policy = self
            .review
            .plan
            .operation(id)
            .is_some_and(|planned| !planned.policy_edits.is_empty());
        let is_only_tasks = verdicts.is_empty() && self.review.tasks_of(id).next().is_some();
        // An edit of the policy is confirmed like a write, even where Fivetran needs none.
        let is_only_edits =
            edits_the_policy && verdicts.iter().all(|verdict| verdict.hold().is_none());
        if verdicts.iter().any(|verdict| verdict.is_ready()) || is_only_tasks || is_only_edits {
            let shown = self.confirmed.get(&id);
            if shown.is_some_and(|shown| {
                self.ready_writes(id)
                    .all(|planned| shown.contains(&planned.id))
            }) {
                return OperationState::Confirmed;
            }
            return OperationState::Undecided;
        }
        match verdicts.iter().find_map(|verdict| verdict.hold()) {
            Some(hold) => OperationState::Held(hold.clone()),
            None => OperationState::NothingToWrite,
        }
    }

    fn was_made_earlier(&self, id: OperationId) -> bool {
        let Some(resumed) = &self.review.resumes else {
            return false;
        };
        let has_requests = self
            .review
            .tasks_of(id)
            .any(|(_, task)| task.request().is_some());
        let is_policy_only = self.review.changes_of(id).next().is_none() && !has_requests;
        let planned = self.review.plan.operation(id);
        let owes_edits = planned.is_some_and(|planned| !planned.policy_edits.is_empty())
            && !self.review.progress.policy_edited.contains(&id);
        resumed.confirmation.operations.contains(&id)
            && !(is_policy_only && owes_edits)
            && (resumed.ended || !has_requests)
            && self
                .review
                .changes_of(id)
                .all(|planned| self.review.progress.is_settled(planned))
    }

    /// In the plan's order.
    pub fn in_state(&self, wanted: &OperationState) -> Vec<OperationId> {
        let ids = self.review.plan.operations.iter().map(|planned| planned.id);
        ids.filter(|id| self.state(*id) == *wanted).collect()
    }

    pub fn undecided(&self) -> Vec<OperationId> {
        self.in_state(&OperationState::Undecided)
    }

    /// Why each operation, or part of one, is held back.
    pub fn objections(&self) -> Vec<(OperationId, &Hold)> {
        let mut objections = Vec::new();
        for id in self.review.plan.operations.iter().map(|planned| planned.id) {
            if !self.chosen.contains(&id) {
                continue;
            }
            let of_a_part = || self.verdicts(id).into_iter().find_map(Verdict::hold);
            if let Some(hold) = self.rehearsal.held.get(&id).or_else(of_a_part) {
                objections.push((id, hold));
            }
        }
        objections
    }

    /// Whether a run would do anything: write, hand over a task, close an unfinished run, or mark
    /// one as undone.
    pub fn is_worth_applying(&self) -> bool {
        let plan = &self.review.plan;
        !self.in_state(&OperationState::Confirmed).is_empty()
            || self.review.resumes.is_some()
            || (plan.undoes.is_some() && plan.is_empty() && !self.review.has_nothing_to_do())
    }

    /// The operations that are neither skipped, dropped nor held back whole.
    pub fn going_ahead(&self) -> impl Iterator<Item = &PlannedOperation> {
        let goes_ahead = |id| self.chosen.contains(id) && !self.rehearsal.held.contains_key(id);
        self.review
            .plan
            .operations
            .iter()
            .filter(move |planned| goes_ahead(&planned.id))
    }

    /// The manual tasks of the operations that go ahead.
    pub fn tasks(&self) -> Vec<&Task> {
        let ids = self.going_ahead().map(|planned| planned.id).collect();
        self.review
            .plan
            .tasks
            .iter()
            .filter(|task| task.belongs_to_any(&ids))
            .collect()
    }

    /// The whole names of what these operations would lose for good, or stop.
    pub fn names_at_stake(&self, ids: &[OperationId]) -> Vec<String> {
        let writes = ids.iter().flat_map(|id| self.ready_writes(*id));
        writes
            .filter_map(|planned| self.review.name_to_type(&planned.change))
            .collect()
    }

    /// What must be typed to confirm them: one operation's names or, for several, their verb and
    /// their number.
    pub fn names_to_type(&self, ids: &[OperationId]) -> Vec<String> {
        let names = self.names_at_stake(ids);
        match ids.first().and_then(|id| self.review.plan.operation(*id)) {
            Some(first) if ids.len() > 1 && !names.is_empty() => {
                vec![format!("{} {}", first.operation.verb(), ids.len())]
            }
            _ => names,
        }
    }

    pub fn undecided_among(&self, ids: &[OperationId]) -> Vec<OperationId> {
        let undecided = ids
            .iter()
            .filter(|id| self.state(**id) == OperationState::Undecided);
        undecided.copied().collect()
    }

    /// The undecided operations for which no name must be typed.
    pub fn confirmable_together(&self) -> Vec<OperationId> {
        let mut ids = self.undecided();
        ids.retain(|id| self.names_at_stake(&[*id]).is_empty());
        ids
    }

    /// The changes that would be sent, of these operations. Each is listed once, in order.
    pub fn writes_of(&self, ids: &[OperationId]) -> Vec<&PlannedChange> {
        let ids = ids.iter().copied().collect();
        let ready = self
            .review
            .plan
            .changes
            .iter()
            .filter(|planned| self.rehearsal.is_ready(planned.id));
        ready
            .filter(|planned| planned.belongs_to_any(&ids))
            .collect()
    }

    fn accept(&mut self, id: OperationId) {
        let shown = self.ready_writes(id).map(|planned| planned.id).collect();
        self.confirmed.insert(id, shown);
    }

    /// Takes back a skip, which leaves the operations undecided.
    pub fn reopen(&mut self, ids: &[OperationId]) {
        self.skipped.retain(|id| !ids.contains(id));
        self.rehearse();
    }

    /// `typed` must be their `names_to_type`, in order and in any letter case.
    pub fn confirm(&mut self, ids: &[OperationId], typed: &[&str]) -> Result<()> {
        let names = self.names_to_type(ids);
        let is_typed =
            |(name, typed): (&String, &&str)| typed.eq_ignore_ascii_case(&text::clean(name));
        if names.len() != typed.len() || !names.iter().zip(typed).all(is_typed) {
            return Err(Error::input("That is not the name."));
        }
        for id in ids {
            self.accept(*id);
        }
        Ok(())
    }

    /// Gives how many it confirmed.
    pub fn confirm_reversible(&mut self) -> usize {
        let ids = self.confirmable_together();
        for id in &ids {
            self.accept(*id);
        }
        ids.len()
    }

    /// For a script, whose flags stand in for typed names.
    pub fn confirm_everything(&mut self) {
        for id in self.undecided() {
            self.accept(id);
        }
    }

    pub fn skip(&mut self, ids: &[OperationId]) {
        for id in ids {
            self.confirmed.remove(id);
            self.skipped.insert(*id);
        }
        self.rehearse();
    }

    pub fn waive_minimum(&mut self, reason: String) {
        self.waiver = Some(reason);
        self.rehearse();
    }

    /// What a run may do. An undecided operation is not part of it.
    pub fn confirmation(&self) -> Confirmation {
        let mut confirmation = Confirmation {
            approver: self.approval.approver.clone(),
            ticket: self.approval.ticket.clone(),
            waiver: self.waiver.clone(),
            policy: self.review.loaded.folder.describe(),
            ..Confirmation::default()
        };
        for id in self.review.plan.operation_ids() {
            match self.state(id) {
                OperationState::Undecided | OperationState::Skipped | OperationState::Dropped => {
                    continue;
                }
                OperationState::Confirmed => {
                    confirmation.operations.insert(id);
                    confirmation
                        .writes
                        .extend(self.ready_writes(id).map(|planned| planned.id));
                }
                OperationState::NothingToWrite | OperationState::MadeEarlier => {
                    confirmation.operations.insert(id);
                }
                // Its changes go along, so that the journal says why they were held.
                OperationState::Held(hold) => {
                    confirmation.held.insert(id, hold.to_string());
                }
            }
            confirmation
                .changes
                .extend(self.review.changes_of(id).map(|planned| planned.id));
        }
        confirmation
    }
}
