//! The list of all connections.

pub mod keys;
pub mod view;
