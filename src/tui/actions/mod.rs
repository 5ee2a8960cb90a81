//! What the keys do. Each action only changes the state, opens a prompt or asks for an effect.

pub mod activity;
pub mod blocked;
pub mod cost;
mod fields;
pub mod findings;
pub mod grants;
pub mod history;
pub mod keys;
pub mod lakes;
pub mod leave;
pub mod navigate;
pub mod notes;
pub mod offboard;
pub mod open;
pub mod palette;
pub mod pass;
pub mod questions;
pub mod recertify;
pub mod review;
pub mod roster;
pub mod run;
mod selection;
pub mod setup;
pub mod sso;
pub mod staging;
pub mod teams;
