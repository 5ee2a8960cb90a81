//! History: runs, their undo, and manual tasks.

pub mod keys;
pub mod records;
pub mod view;
