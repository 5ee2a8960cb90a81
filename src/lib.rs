//! fivekeep, a terminal console for Fivetran account administrators.
//!
//! The supported interface is the command line. This library exists for the binary, the tests and
//! the benchmarks, exposes only what they need, and may change in any release.

// Each group imports only from those above it. `docs/architecture.md` has the exact order.
mod asset;
mod error;
mod text;

mod document;
mod files;
mod http;
mod log;
mod secret;
mod table;

mod access_file;
mod account;
mod policy;

mod activity;
mod cost;
mod roster;
mod warehouse;

mod checks;
mod facts;
mod plan;

mod access_review;
mod app;
mod fivetran;
mod folder;
mod home;
mod store;

mod evidence;
mod hardening;
mod lakes;

mod cli;
mod sandbox;
mod tui;

pub use cli::run;

/// It keeps things of one size together, so a pass over a large account misses the cache less. It
/// is set here and not in `main`, so that the benchmarks run with it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[doc(hidden)]
pub mod testing {
    pub use crate::cli::grammar;
    pub use crate::fivetran::Mode;
    pub use crate::plan::ChangeKind;
    pub use crate::sandbox::{
        Company, CompanyKind, DEMO_POLICY, DEMO_STORY, DIRECTORY_TOKEN, Directory, Fault, Habits,
        KEY, Mishap, SECRET, Sandbox, Seen, World,
    };
    pub use crate::tui::Headless;
}
