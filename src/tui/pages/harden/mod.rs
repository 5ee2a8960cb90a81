//! The Harden tab: the pass, and what can be done about any finding.

pub mod demotion;
pub mod designer;
pub mod findings;
pub mod interview;
pub mod keys;
pub mod pass;
pub mod questions;
pub mod report;
pub mod setup;
pub mod sso_keys;
pub mod sso_view;
pub mod view;
