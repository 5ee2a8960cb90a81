//! A sandbox, a folder and the binary, wired together.

mod clones;
mod files;
mod look;
mod out;
mod recording;
mod stage;
pub mod steps;

pub use clones::copy_folder;
pub use files::{SMALL, fixture, fixture_path, gzip};
pub use look::{Look, click};
pub use out::{Out, fields};
pub use recording::Moment;
#[cfg(unix)]
pub use stage::interrupt;
pub use stage::{BINARY, Stage, When, eventually};
