//! The matrix of teams and people against destinations.

pub mod keys;
pub mod view;
