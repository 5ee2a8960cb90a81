//! Where an API key comes from, and the commands that print or take a secret.

mod commands;
mod lookup;

pub use commands::{command, ensure_found, fetch_quietly, pipe};
pub use lookup::{OTHER_SOURCES, variable};
