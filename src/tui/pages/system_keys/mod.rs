//! The Keys tab.

pub mod key_use;
pub mod keys;
pub mod view;
