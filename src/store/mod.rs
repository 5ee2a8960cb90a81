//! Everything that fivekeep keeps. On this machine: profiles, secrets, the cache, the pass's
//! progress and the journal. In the account's folder: the policy and the records.

pub mod cache;
pub mod census;
pub mod credentials;
mod decided;
mod directory;
mod entry;
pub mod files;
mod folder;
pub mod generated;
mod history;
mod home;
pub mod journal;
pub mod keyring;
mod past_terms;
pub mod plan_file;
mod profiles;
mod progress;
pub mod reviews;
mod run;
mod run_numbers;
mod run_records;
pub mod sightings;
mod version1;
mod warehouse;

pub use directory::{Directory, Provider};
pub use entry::{Confirmation, Intent, Observed, Outcome};
pub use folder::{
    AccountFolder, Found, MovedIn, RECORDS, RecordKind, Search, Written, repository_root,
};
pub use home::Home;
pub use profiles::{Profile, Profiles};
pub use progress::{PassPosition, Progress};
pub use run::{Run, RunStatus, TaskState};
pub use warehouse::{Dialect, Location};
