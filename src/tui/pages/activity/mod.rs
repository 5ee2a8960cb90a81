//! The Activity tab: who changed what, and when.

pub mod keys;
pub mod view;
