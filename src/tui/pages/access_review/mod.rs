//! The access review, by one person or by the owners.

pub mod alone;
pub mod keys;
pub mod owners;
pub mod owners_view;
pub mod view;
