//! The Cost tab.

pub mod jobs;
pub mod keys;
pub mod view;
