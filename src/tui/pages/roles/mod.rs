//! The Roles tab, with the jobs.

pub mod keys;
pub mod view;
