//! The matrix of teams and people against destinations.

pub mod view;
