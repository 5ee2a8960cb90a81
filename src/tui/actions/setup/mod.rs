//! Setting up what a profile connects to: Fivetran, the warehouse and the directory.

mod credential;
pub mod directory;
pub mod warehouse;
pub mod welcome;
