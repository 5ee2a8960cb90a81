//! The Cost tab.

pub mod keys;
pub mod view;
