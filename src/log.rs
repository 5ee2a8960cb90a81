//! The diagnostic log: each request, and each error that nobody is shown. It never holds a secret.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use itertools::Itertools;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::error::{Error, Result};
use crate::{files, text};

const LEVEL_VARIABLE: &str = "FIVEKEEP_LOG";
/// A file that has grown to this takes the place of the one before it.
const LARGEST_FILE: u64 = 1 << 20;

struct BoundedFile {
    path: PathBuf,
    /// With its length, as far as this process knows.
    file: Option<(File, u64)>,
}

impl Write for BoundedFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let (mut file, before) = match self.file.take() {
            Some(open) => open,
            None => {
                files::private_folder(self.path.parent().unwrap_or(&self.path))
                    .map_err(io::Error::other)?;
                let file = File::options().create(true).append(true).open(&self.path)?;
                let length = file.metadata()?.len();
                (file, length)
            }
        };
        file.write_all(line)?;
        let length = before + line.len() as u64;
        if length < LARGEST_FILE {
            self.file = Some((file, length));
        } else {
            drop(file);
            fs::rename(&self.path, self.path.with_extension("old.log"))?;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A log that cannot be written stops nothing.
pub fn start(path: &Path) -> Result<()> {
    // Choosing the demo on the first run opens a second session.
    if tracing::dispatcher::has_been_set() {
        return Ok(());
    }
    let level = match std::env::var(LEVEL_VARIABLE).unwrap_or_default().trim() {
        "" => LevelFilter::INFO,
        typed => typed.parse().map_err(|_| {
            Error::input(format!(
                "{LEVEL_VARIABLE} is off, error, warn, info or debug, and not \"{typed}\""
            ))
        })?,
    };
    let file = BoundedFile {
        path: path.to_owned(),
        file: None,
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(Mutex::new(file))
        .with_target(false)
        .log_internal_errors(false);
    // Other crates may log headers and queries, and so are left out.
    let only_own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let subscriber = tracing_subscriber::registry().with(lines).with(only_own);
    tracing::subscriber::set_global_default(subscriber).map_err(Error::unfinished)
}

/// An error may quote a command line between backticks, and that may hold a token.
pub fn without_commands(error: &impl Display) -> String {
    let message = error.to_string();
    text::clean(&message.split('`').step_by(2).join("…")).into_owned()
}

pub trait OrLog {
    /// For a failure that must not stop the work. `what` says what was not done.
    fn or_log(self, what: &str);
}

impl<T, E: Display> OrLog for Result<T, E> {
    fn or_log(self, what: &str) {
        if let Err(error) = self {
            tracing::warn!("{what}: {}", without_commands(&error));
        }
    }
}
