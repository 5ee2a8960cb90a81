//! Input files for the tests.

use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

/// The story of a small account with one of each problem.
pub const SMALL: &str = include_str!("../../fixtures/small.toml");

/// A file or folder of `tests/fixtures`, quoted for a command line.
pub fn fixture(name: &str) -> String {
    shell_words::quote(&fixture_path(name).to_string_lossy()).into()
}

pub fn fixture_path(name: &str) -> PathBuf {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    project.join("tests").join("fixtures").join(name)
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
