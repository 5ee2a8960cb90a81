//! The history of runs, as the journal and the records tell it. Also the profiles, the keyring, the
//! cache and saved plans.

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

pub use entry::{Confirmation, Intent, JournalEntry, Observed, Outcome};
pub use history::History;
pub use profiles::{Profile, Profiles};
pub use run::{Run, RunStatus, TaskState};
