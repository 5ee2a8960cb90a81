//! The workflows that the console and the commands share: load, plan, review, apply, verify, undo.

mod access;
mod apply;
mod costs;
mod data;
mod directory;
mod doctor;
pub mod documents;
mod everyday;
mod expiry;
mod exposures;
mod follow_up;
mod gather;
mod init;
mod joining;
mod kept_read;
mod login;
mod lookup;
mod memory;
mod planning;
mod reading;
mod requests;
mod review;
mod rosters;
mod session;
mod status;
mod undo;
mod verify;

pub use access::{
    AccessOrWhyNot, AccessRequest, Comment, Removals, follow_access_file, read_access_file,
};
pub use apply::{IfQuotaShort, NewSecret, Report, Shortfall, Update};
pub use costs::Costs;
pub use data::{Freshness, LatestChange, NO_SOURCE, SECRET_VARIABLE, run_blocking};
pub use directory::DIRECTORY_VARIABLE;
pub use doctor::Diagnosis;
pub use documents::tallies;
pub use everyday::{
    Everyday, NO_EXPIRY, ending, endings_due, fitting_teams, grant, remaining_paths, team_creation,
};
pub use exposures::{RotationTask, lake_losses, rotation_tasks, still_exposed};
pub use follow_up::{Departure, OpenTask, open_tasks};
pub use gather::{Loaded, Memory};
pub use init::Workflows;
pub use joining::{PlacementWish, onboarding, relocation};
pub use login::Keep;
pub use lookup::{Lookup, count_risks, risks};
pub use planning::{Unfinished, ensure_complete};
pub use requests::{
    KeyAction, Permissions, Request, SecretTerms, ensure_revocable, hand_overs, offboardings,
    webhook_deletions,
};
pub use review::{
    AccessFileUpdate, Approval, Decisions, Kept, OperationGroup, OperationState, OwnDiff, Review,
    outcome,
};
pub use session::{Options, Session};
pub use status::{CostGlance, DueKind, due, figures};
