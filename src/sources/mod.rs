//! Readers of everything that is not Fivetran's API: tabular files, the warehouses, the identity
//! providers and a lake's catalog.

mod activity_files;
pub mod catalog;
mod dialect;
mod directory;
mod exports;
mod location;
mod mar_file;
mod platform;
mod review_sheet;
mod roster_file;
mod service_log;
mod table;
mod usage_files;
mod values;
mod warehouse;

pub use directory::{directory_guide, read_directory};
pub use exports::Exports;
pub use review_sheet::read_review_sheet;
pub use roster_file::read_roster;
pub use values::DayOrder;
pub use warehouse::{Warehouse, export_queries};
