//! Reading usage from exported files or a warehouse.

pub mod files;
pub mod mar_file;
pub mod warehouse;
