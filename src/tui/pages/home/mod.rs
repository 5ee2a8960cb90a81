//! Home: what needs attention.

pub mod jobs;
pub mod view;
