//! A plan: operations, with the changes, tasks and policy edits that they compile to.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Change, Ids, Leaver, Operation, OperationId, PolicyEdit, Premise, Protections, Task};
use crate::account::{Account, AccountId, Shift};
use crate::checks::Step;
use crate::policy::TemporaryGrant;

/// A change's number in its plan, from 1.
pub type ChangeId = u32;

/// What tells a run from all others, the same on every machine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RunId(pub String);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedOperation {
    pub id: OperationId,
    pub operation: Operation,
    pub title: String,
    pub why: String,
    /// The step of the hardening pass that proposed it.
    pub step: Option<Step>,
    /// What all of it rests on.
    pub premises: Vec<Premise>,
    pub policy_edits: Vec<PolicyEdit>,
    /// The terms on the roles that it changes, besides those that it edits. With any others there,
    /// it is held back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_terms: Vec<TemporaryGrant>,
    /// Operations that set the same thing as this one. Their writes are folded into one, so they
    /// go ahead together or not at all.
    pub tied_to: BTreeSet<OperationId>,
}

impl PlannedOperation {
    /// `id` is given when it joins a plan.
    pub fn new(operation: Operation, title: String, why: String) -> Self {
        Self {
            id: OperationId::default(),
            operation,
            title,
            why,
            step: None,
            premises: Vec::new(),
            policy_edits: Vec::new(),
            other_terms: Vec::new(),
            tied_to: BTreeSet::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedChange {
    pub id: ChangeId,
    /// For readers of the file and the journal. Review describes `change` afresh and never trusts
    /// this.
    pub summary: String,
    pub why: String,
    pub change: Change,
    /// Changes that must have been made, and read back, before this one.
    pub needs: BTreeSet<ChangeId>,
    pub premises: Vec<Premise>,
    /// It is made if any of these goes ahead.
    #[serde(default)]
    pub operations: BTreeSet<OperationId>,
}

impl PlannedChange {
    pub fn belongs_to_any(&self, operations: &BTreeSet<OperationId>) -> bool {
        self.operations.iter().any(|id| operations.contains(id))
    }
}

/// A change that cannot be written until the identity provider has done its part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitingChange {
    pub change: Change,
    pub operations: BTreeSet<OperationId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub title: String,
    pub account: AccountId,
    pub account_name: String,
    /// By this machine's clock, as the journal's times are.
    pub made_at: Timestamp,
    pub made_by: String,
    pub protections: Protections,
    /// The run that this plan takes back, by its number on this machine.
    pub undoes: Option<u32>,
    /// The same run by its id, from which another machine works out its own number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes_id: Option<RunId>,
    /// The ids of the runs and access reviews whose revocations it was known to reverse when it was
    /// made. A gain that reverses any other is held back.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub gives_back: BTreeSet<String>,
    /// For an undo from before format version 3, which has no policy edits that say so: the
    /// offboardings that it takes back. Its review works them out.
    #[serde(skip)]
    pub unstated_returns: Vec<PolicyEdit>,
    #[serde(default)]
    pub operations: Vec<PlannedOperation>,
    /// In the order of writing.
    pub changes: Vec<PlannedChange>,
    pub tasks: Vec<Task>,
    /// `waiting_changes` in words.
    pub waiting: Vec<String>,
    /// They count towards the access diff, and are left to a later plan.
    #[serde(default)]
    pub waiting_changes: Vec<WaitingChange>,
    pub leavers: Vec<Leaver>,
    /// As it was when the plan was made. Review works it out afresh, and holds back any gain that
    /// is not in this.
    pub access_diff: Vec<Shift>,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        let edits_nothing = self
            .operations
            .iter()
            .all(|planned| planned.policy_edits.is_empty());
        self.changes.is_empty() && self.tasks.is_empty() && edits_nothing
    }

    pub fn change(&self, id: ChangeId) -> Option<&PlannedChange> {
        // Ids are positions unless the file was edited.
        let at_position = self.changes.get((id as usize).wrapping_sub(1));
        let by_search = || self.changes.iter().find(|planned| planned.id == id);
        at_position
            .filter(|planned| planned.id == id)
            .or_else(by_search)
    }

    pub fn operation(&self, id: OperationId) -> Option<&PlannedOperation> {
        let at_position = self.operations.get((id.0 as usize).wrapping_sub(1));
        let by_search = || self.operations.iter().find(|planned| planned.id == id);
        at_position
            .filter(|planned| planned.id == id)
            .or_else(by_search)
    }

    pub fn change_ids(&self) -> BTreeSet<ChangeId> {
        self.changes.iter().map(|planned| planned.id).collect()
    }

    pub fn operation_ids(&self) -> BTreeSet<OperationId> {
        self.operations.iter().map(|planned| planned.id).collect()
    }

    pub fn changes_of(&self, id: OperationId) -> impl Iterator<Item = &PlannedChange> {
        self.changes
            .iter()
            .filter(move |planned| planned.operations.contains(&id))
    }

    /// Whether it is made of exactly the same operations as `other`, in any order.
    pub fn means_the_same_as(&self, other: &Self) -> bool {
        let includes = |plan: &Self, part: &Self| {
            let mut wanted = part.operations.iter();
            wanted.all(|wanted| {
                plan.operations
                    .iter()
                    .any(|own| own.operation == wanted.operation)
            })
        };
        includes(self, other) && includes(other, self)
    }

    /// The operations that can go ahead without `skipped`: not those that are tied to one of them,
    /// or need a change that only they would make.
    pub fn without(
        &self,
        skipped: &BTreeSet<OperationId>,
        progress: &PlanProgress,
    ) -> BTreeSet<OperationId> {
        let mut chosen = &self.operation_ids() - skipped;
        loop {
            let count = chosen.len();
            for planned in &self.operations {
                if !planned.tied_to.is_subset(&chosen) {
                    chosen.remove(&planned.id);
                }
            }
            for planned in self
                .changes
                .iter()
                .filter(|planned| !progress.is_settled(planned))
            {
                let mut needs = planned.needs.iter().filter_map(|id| self.change(*id));
                if needs.any(|need| !progress.is_settled(need) && !need.belongs_to_any(&chosen)) {
                    chosen.retain(|id| !planned.operations.contains(id));
                }
            }
            if chosen.len() == count {
                return chosen;
            }
        }
    }
}

/// How far a plan has got.
#[derive(Clone, Debug, Default)]
pub struct PlanProgress {
    pub ids: Ids,
    /// The changes that are made and read back, or were found to be so already.
    pub settled: BTreeSet<ChangeId>,
    /// The operations whose policy edits are made, or have become tasks.
    pub policy_edited: BTreeSet<OperationId>,
}

impl PlanProgress {
    pub fn is_settled(&self, planned: &PlannedChange) -> bool {
        self.settled.contains(&planned.id)
    }

    /// Notes that a change is made. `created` is the id of what it created, if it did.
    pub fn settle(&mut self, planned: &PlannedChange, created: Option<String>) {
        self.ids.learn(&planned.change, created);
        self.settled.insert(planned.id);
    }

    /// The account with everything that the plan creates, so that each change can be put into
    /// words.
    pub fn names(&self, plan: &Plan, account: &Account) -> Account {
        let mut names = account.clone();
        let written = plan.changes.iter().map(|planned| &planned.change);
        for change in written.chain(plan.tasks.iter().filter_map(Task::request)) {
            let change = self.ids.resolve(change);
            if change.creates().is_some_and(|new| !account.contains(&new)) {
                change.project(&mut names, plan.made_at);
            }
        }
        names
    }
}
