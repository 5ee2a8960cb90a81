//! The Roles tab, with the jobs.

pub mod view;
