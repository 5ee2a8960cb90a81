//! Reading events from exported files, a log service's export or a warehouse.

mod audit_columns;
pub mod files;
pub mod service_log;
pub mod warehouse;
mod warehouse_uses;
