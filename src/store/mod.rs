//! Everything that fivekeep keeps. On this machine: profiles, secrets, the cache, the pass's
//! progress and the journal. In the account's folder: the policy and the records.

pub mod cache;
pub mod census;
pub mod credentials;
mod decided;
mod entry;
mod history;
pub mod journal;
pub mod keyring;
mod past_terms;
pub mod plan_file;
mod profiles;
mod run;
mod run_numbers;
mod run_records;
pub mod version1;

pub use entry::{Confirmation, Entry, Intent, Observed, Outcome};
pub use profiles::{Profile, Profiles};
pub use run::{Run, RunStatus, TaskState};
