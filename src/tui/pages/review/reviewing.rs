//! The review page's own state: the decisions, and then how the run goes.

use std::collections::{BTreeMap, BTreeSet};

use crate::app::{Decisions, OperationGroup, Pace, Report};
use crate::plan::{ChangeId, Draft, OperationId};
use crate::store::Outcome;
use crate::tui::content::Target;

#[derive(Debug)]
pub enum Phase {
    Deciding,
    /// The run has been asked for, and has not reached a change yet.
    Starting,
    /// It has begun on these changes.
    Applying(BTreeSet<ChangeId>),
    Done(Box<Report>),
}

#[derive(Debug)]
pub struct Reviewing {
    pub decisions: Decisions,
    /// The staged operations under review, until the run takes them over. `None` for an undo or a
    /// resumed run.
    pub draft: Option<Draft>,
    pub phase: Phase,
    /// Of this attempt, so far.
    pub outcomes: BTreeMap<ChangeId, Outcome>,
    /// While the run is under way.
    pub pace: Option<Pace>,
}

impl Reviewing {
    pub fn new(decisions: Decisions, draft: Option<Draft>) -> Self {
        Self {
            decisions,
            draft,
            phase: Phase::Deciding,
            outcomes: BTreeMap::new(),
            pace: None,
        }
    }

    pub fn group_of(&self, id: OperationId) -> Option<&OperationGroup> {
        self.decisions
            .review()
            .groups
            .iter()
            .find(|group| group.ids.contains(&id))
    }

    /// The operations that a row of the review stands for.
    pub fn operations_of(&self, row: &Target) -> Vec<OperationId> {
        match row {
            Target::Operation(id) => vec![*id],
            Target::Operations(first) => self
                .group_of(*first)
                .map(|group| group.ids.clone())
                .unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// Whether any of it comes from the hardening pass.
    pub fn is_of_pass(&self) -> bool {
        self.decisions
            .review()
            .plan
            .operations
            .iter()
            .any(|planned| planned.step.is_some())
    }
}
