//! The Teams tab.

pub mod keys;
pub mod view;
