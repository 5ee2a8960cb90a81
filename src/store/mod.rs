//! Everything fivekeep keeps on this machine: profiles, secrets, the cache, the pass's progress and the journal.

pub mod cache;
pub mod credentials;
pub mod files;
mod home;
pub mod journal;
pub mod keyring;
pub mod plan_file;
mod policy_file;
mod profiles;
mod progress;
pub mod reviews;
mod run;
pub mod sightings;
mod warehouse;

pub use home::Home;
pub use policy_file::PolicyFile;
pub use profiles::{Profile, Profiles};
pub use progress::Progress;
pub use run::{Confirmation, Intent, Observed, Outcome, Run, TaskState};

pub use warehouse::{Dialect, Location};
