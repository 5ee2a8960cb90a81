//! Evidence for others: the auditor's report, snapshots, chargebacks, Terraform and alerts.

pub mod chargeback;
mod folder;
mod notify;
mod posted;
pub mod report;
pub mod snapshot;
pub mod terraform;

pub use folder::save_folder;
pub use posted::post_new_findings;
