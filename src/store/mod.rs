//! Everything fivekeep keeps on this machine: profiles, secrets, the cache, the pass's progress and
//! the journal.

pub mod cache;
pub mod credentials;
mod directory;
mod entry;
pub mod files;
mod history;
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
mod version1;
mod warehouse;

pub use directory::{Directory, Provider};
pub use entry::{Confirmation, Intent, Observed, Outcome};
pub use home::Home;
pub use policy_file::PolicyFile;
pub use profiles::{Profile, Profiles};
pub use progress::{PassPosition, Progress};
pub use run::{Run, RunStatus, TaskState};
pub use warehouse::{Dialect, Location};
