//! The review of a plan, and then its run.

pub mod deciding;
pub mod keys;
pub mod opening;
pub mod reviewing;
pub mod run;
pub mod view;
