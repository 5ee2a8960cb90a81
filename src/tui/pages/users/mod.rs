//! The Users tab, and what happens to people: joining, moving and leaving.

pub mod joining;
pub mod offboard;
pub mod roster;
pub mod view;
