//! Files and messages for others to read. Each format has its own escaping, so that a name stays a
//! name.

pub mod documents;
mod escape;
pub mod notify;
pub mod pull_request;
pub mod report;
pub mod review_sheets;
pub mod schedules;
pub mod snapshot;
mod template;
pub mod terraform;

pub use escape::{csv, json};
