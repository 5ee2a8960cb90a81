//! A folder for each page, with its view, its keys, its prompts and its jobs. A view only reads.

pub mod access_review;
pub mod activity;
pub mod connections;
pub mod cost;
pub mod destinations;
pub mod harden;
pub mod history;
pub mod home;
pub mod matrix;
pub mod review;
pub mod roles;
pub mod system_keys;
pub mod teams;
pub mod users;
