//! fivekeep, a terminal console for Fivetran account administrators.
//!
//! The supported interface is the command line. This library exists for the binary, the tests and
//! the benchmarks, exposes only what they need, and may change in any release.

// Each layer imports only from those above it.
mod asset;
mod error;
mod http;
mod text;

mod account;

mod policy;

mod access_file;

mod activity;
mod cost;
mod roster;

mod facts;

mod checks;

mod plan;

mod store;

mod fivetran;

mod app;

mod tui;

mod sandbox;

mod access_review;
mod cli;
mod document;
mod evidence;
mod files;
mod folder;
mod hardening;
mod home;
mod lakes;
mod table;
mod warehouse;

pub use cli::run;

#[doc(hidden)]
pub mod testing {
    pub use crate::cli::grammar;
    pub use crate::fivetran::Mode;
    pub use crate::plan::ChangeKind;
    pub use crate::sandbox::{
        DEMO_POLICY, DEMO_STORY, Fault, Habits, KEY, Mishap, SECRET, Sandbox, Seen, World,
    };
    pub use crate::tui::Headless;
}
