//! `access.toml`: who should hold what, by name.
//!
//! The text is parsed into an [`AccessFile`], whose names are resolved against an account into a
//! [`Declaration`]. Comparing that with the account gives the [`Mismatch`]es.

mod compare;
mod declaration;
mod edit;
mod lists;
mod mismatch;
mod names;
mod parse;

pub use declaration::{Context, Declaration};
pub use edit::{Turnover, accept, after_run, export};
pub use mismatch::Mismatch;
pub use parse::AccessFile;

const VERSION: u32 = 1;
