//! The review of a plan, and then its run.

pub mod keys;
pub mod reviewing;
pub mod run;
pub mod view;
