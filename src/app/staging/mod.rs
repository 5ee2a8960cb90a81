//! What each thing that a person can ask for comes to. The commands and the console both call
//! these, so that each rule is here once.

mod joining;
mod leavers;
mod roles;
mod teams;

pub(super) use joining::beyond_jobs;
pub use joining::{PlacementWish, find_successor, onboarding, relocation};
pub use leavers::{hand_overs, offboardings, webhook_deletion, webhook_deletions};
pub use roles::{
    NO_EXPIRY, ending, endings_due, fitting_teams, grant, remaining_paths, revocation,
};
pub use teams::{team_additions, team_creation};
