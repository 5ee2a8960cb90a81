//! From wishes to an ordered list of writes.
//!
//! Planners make [`Proposal`]s. A [`Draft`] collects them, and compiles them against an account into a [`Plan`],
//! working out what must come before what. A [`PlanProgress`] then walks the plan, in rehearsal and for real alike.

mod change;
mod draft;
mod guards;
pub mod keys;
mod lakes;
pub mod moves;
mod offboard;
mod order;
pub mod pass;
mod premise;
mod progress;
pub mod recertify;
mod remedies;
pub mod savings;
pub mod sso;
mod task;
#[cfg(test)]
mod tests;
pub mod undo;
mod words;

use std::collections::BTreeSet;

pub use change::{Change, ChangeStatus, Ids};
pub use draft::{Draft, Proposal};
pub use guards::{Guards, Protections};
use jiff::Timestamp;
pub use keys::{Expiry, Sink};
pub use lakes::{Exposure, LakeSecret};
pub use offboard::{Leaver, Removal, offboard, remaining_access};
pub use premise::Premise;
pub use progress::{Hold, PlanProgress, Rehearsal, Verdict};
pub use remedies::{Action, Adviser, Document, Question, Remedy, platform_connector};
use serde::{Deserialize, Serialize};
pub use task::{Proof, Task};

use crate::account::{AccountId, Object, Shift, UserId};

/// A change's number in its plan, from 1.
pub type ChangeId = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedChange {
    pub id: ChangeId,
    /// For readers of the file and the journal. Review describes `change` afresh and never trusts this.
    pub summary: String,
    pub why: String,
    pub change: Change,
    /// Changes that must have been made, and read back, before this one.
    pub needs: BTreeSet<ChangeId>,
    pub premises: Vec<Premise>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub title: String,
    pub account: AccountId,
    pub account_name: String,
    pub made_at: Timestamp,
    pub made_by: String,
    pub protections: Protections,
    /// The run that this plan takes back.
    pub undoes: Option<u32>,
    pub changes: Vec<PlannedChange>,
    pub tasks: Vec<Task>,
    /// Changes left out until the identity provider has done its part.
    pub waiting: Vec<String>,
    pub leavers: Vec<Leaver>,
    /// For readers of the file. Review works it out afresh.
    pub access_diff: Vec<Shift>,
}

impl Plan {
    pub const VERSION: u32 = 1;

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.tasks.is_empty()
    }

    pub fn item(&self, id: ChangeId) -> Option<&PlannedChange> {
        // Ids are positions unless the file was edited.
        let at_position = self
            .changes
            .get((id as usize).wrapping_sub(1))
            .filter(|item| item.id == id);
        at_position.or_else(|| self.changes.iter().find(|item| item.id == id))
    }

    pub fn ids(&self) -> BTreeSet<ChangeId> {
        self.changes.iter().map(|item| item.id).collect()
    }

    /// Everyone whom it changes directly.
    pub fn users(&self) -> BTreeSet<UserId> {
        let changed = self.changes.iter().filter_map(|item| {
            if let Object::User(id) = item.change.subject() {
                Some(id)
            } else {
                None
            }
        });
        changed
            .chain(self.leavers.iter().map(|leaver| leaver.user.id.clone()))
            .collect()
    }

    /// `skipped`, and every change that depends on one of them.
    pub fn with_dependants(&self, skipped: &BTreeSet<ChangeId>) -> BTreeSet<ChangeId> {
        self.changes
            .iter()
            .fold(skipped.clone(), |mut dropped, item| {
                dropped.extend((!item.needs.is_disjoint(&dropped)).then_some(item.id));
                dropped
            })
    }
}

/// The first of `name(1)`, `name(2)`, … that is not taken.
fn free_name(name: impl Fn(u32) -> String, taken: impl Fn(&str) -> bool) -> String {
    (1..)
        .map(name)
        .find(|name| !taken(name))
        .unwrap_or_default()
}
