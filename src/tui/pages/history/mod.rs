//! History: runs, their undo, and manual tasks.

pub mod keys;
pub mod view;
