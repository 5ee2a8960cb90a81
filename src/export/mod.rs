//! Files and messages for others to read. Each format has its own escaping, so that a name stays a name.

pub mod documents;
mod escape;
mod template;

pub use escape::{csv_cell, json};
