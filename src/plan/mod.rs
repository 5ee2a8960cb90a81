//! From what an administrator means to an ordered list of writes.
//!
//! [`Operation`]s are staged in a [`Draft`], which compiles them against an account into a
//! [`Plan`]: changes in a safe order, manual tasks and policy edits. A [`Judge`] then says whether
//! each change may be written, in rehearsal and for real alike.

mod builder;
mod change;
mod charges;
mod document;
mod draft;
mod earlier_decisions;
mod gains;
mod guards;
mod judge;
pub mod keys;
mod lakes;
mod lifetime;
mod model;
pub mod moves;
mod needs;
mod offboard;
mod operation;
mod order;
mod planner;
mod policy_edit;
mod policy_premises;
mod premise;
mod proposal;
mod rehearsal;
pub mod savings;
mod task;
mod terms;
#[cfg(test)]
mod tests;
pub mod undo;

pub use builder::{Compiled, LeftOut, PlanBuilder};
pub use change::{Change, ChangeKind, ChangeStatus, Expiry, Ids, Sink};
pub use charges::Charge;
pub use document::Document;
pub use draft::{Cause, Draft, Requested, Staged};
pub use earlier_decisions::EarlierDecisions;
pub use gains::ShownGains;
pub use guards::{AdminMinimum, Guards, Protections};
pub use judge::{Hold, Judge, Verdict};
pub use lifetime::Lifetime;
pub use model::{ChangeId, Plan, PlanProgress, PlannedChange, PlannedOperation, RunId};
pub use moves::Placement;
pub use offboard::{Leaver, Remaining, remaining_access};
pub use operation::{FixedWrites, NewKey, Operation, OperationId, Removal, RoleFate};
pub use policy_edit::PolicyEdit;
pub use premise::Premise;
pub use rehearsal::Rehearsal;
pub use task::{Exposure, LakeSecret, Proof, Task, TaskKind};

/// The first of `name(1)`, `name(2)`, … that is not taken.
fn free_name(name: impl Fn(u32) -> String, taken: impl Fn(&str) -> bool) -> String {
    (1..)
        .map(name)
        .find(|name| !taken(name))
        .unwrap_or_default()
}
