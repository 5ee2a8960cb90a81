//! The workflows that the console and the commands share: load, plan, review, apply, verify, undo.

mod access;
mod apply;
mod costs;
mod data;
mod directory;
mod doctor;
pub mod documents;
mod expiry;
mod exposures;
mod follow_up;
mod gather;
mod granters;
mod init;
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
mod staging;
mod status;
mod undo;
mod verify;

pub use access::{
    AccessOrWhyNot, AccessRequest, Removals, comment_on_failure, comment_on_plan,
    follow_access_file, read_access_file,
};
pub use apply::{IfQuotaShort, NewSecret, Pace, Report, Shortfall, Update};
pub use costs::Costs;
pub use data::{Freshness, LatestChange, NO_SOURCE, SECRET_VARIABLE, run_blocking};
pub use directory::DIRECTORY_VARIABLE;
pub use doctor::Diagnosis;
pub use exposures::{RotationTask, rotation_tasks, still_exposed};
pub use follow_up::{Departure, OpenTask, open_tasks};
pub use gather::{Loaded, Memory};
pub use granters::{could_grant, granters_in_words};
pub use init::Workflows;
pub use login::{Keep, WHICH_KEY};
pub use lookup::{Lookup, count_risks, risks};
pub use planning::Unfinished;
pub use requests::Request;
pub use review::{
    AccessFileUpdate, Approval, Body, Decisions, Kept, NO_ACCESS_CHANGES, OperationGroup,
    OperationState, Outline, OwnDiff, Review, outcome,
};
pub use session::{Options, Session};
pub use staging::{
    NO_EXPIRY, PlacementWish, ending, endings_due, find_successor, fitting_teams, grant,
    hand_overs, offboardings, onboarding, relocation, remaining_paths, revocation, team_additions,
    team_creation, webhook_deletion, webhook_deletions,
};
pub use status::{CostGlance, DueKind, due, figures};
