//! Home: what needs attention.

pub mod view;
