//! Reading and writing whole files: atomically, with a format version, and with errors that name
//! the file.

pub mod generated;

use std::fs;
use std::io::{
    Read, Write, {self},
};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// Far above any real policy, plan or snapshot.
const MAX_BYTES: u64 = 512 << 20;

pub fn cannot_write(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::unfinished(format!("cannot write {}: {error}", path.display()))
}

pub fn cannot_read(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::input(format!("cannot read {}: {error}", path.display()))
}

/// The text of a file, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    let file = match fs::File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|error| cannot_read(path, error))?,
    };
    let mut text = String::new();
    DecodeReaderBytes::new(file)
        .take(MAX_BYTES)
        .read_to_string(&mut text)
        .map_err(|error| cannot_read(path, error))?;
    if text.len() as u64 == MAX_BYTES {
        return Err(cannot_read(path, "it is larger than 512 MiB"));
    }
    Ok(Some(text))
}

/// A file's bytes, and their SHA-256 in hex.
pub fn read_and_hash(path: &Path) -> Result<(Vec<u8>, String)> {
    let bytes = fs::read(path).map_err(|error| cannot_read(path, error))?;
    let hash = format!("{:02x}", Sha256::digest(&bytes).iter().format(""));
    Ok((bytes, hash))
}

/// Creates a folder that only its owner can enter: it holds who has access to what.
pub fn private_folder(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(path)
        .map_err(|error| cannot_write(path, error))
}

/// Replaces a file in one step, so that a crash leaves either the old or the new.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    // A link, as dotfile managers make them, stays a link.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let folder = target
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    private_folder(folder)?;
    let attempt = || -> io::Result<()> {
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            // Such as /dev/stdout, which must be written to and not replaced.
            return fs::write(path, &contents);
        }
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents.as_ref())?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    attempt().map_err(|error| cannot_write(path, error))
}

pub fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    match removed {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(cannot_write(path, error)),
        _ => Ok(()),
    }
}

/// Waits until no other process holds the lock in this file. It is held until the result is
/// dropped, and the system takes it back from a process that dies.
pub fn lock(path: &Path) -> Result<fs::File> {
    private_folder(path.parent().unwrap_or(Path::new(".")))?;
    let file = fs::File::create(path).map_err(|error| cannot_write(path, error))?;
    file.lock().map_err(|error| cannot_write(path, error))?;
    Ok(file)
}

/// Renames a damaged file, never over an earlier one, and gives its new path.
pub fn set_aside(path: &Path) -> Result<std::path::PathBuf> {
    let mut number = 1;
    let numbered = |number| path.with_added_extension(format!("damaged-{number}"));
    while numbered(number).exists() {
        number += 1;
    }
    fs::rename(path, numbered(number)).map_err(|error| cannot_write(path, error))?;
    Ok(numbered(number))
}

/// A stored value with its format version beside its own fields.
#[derive(Serialize)]
pub struct Versioned<'a, T> {
    pub version: u32,
    #[serde(flatten)]
    pub value: &'a T,
}

pub fn write_json<T: Serialize>(path: &Path, version: u32, value: &T) -> Result<()> {
    write(
        path,
        json_text(version, value).map_err(|error| error.about(path.display()))?,
    )
}

/// `value` as a file holds it, with its format version.
pub fn json_text<T: Serialize>(version: u32, value: &T) -> Result<String> {
    let json = serde_json::to_string_pretty(&Versioned { version, value });
    Ok(json.map_err(Error::unfinished)? + "\n")
}

/// The format version of stored JSON.
pub fn version_of(text: &str) -> Result<u64> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    let header: Header = serde_json::from_str(text).map_err(Error::input)?;
    Ok(header.version)
}

/// Parses stored JSON, checking the version before anything else is judged.
pub fn parse_json<T: DeserializeOwned>(text: &str, supported: u32) -> Result<T> {
    Error::unless_readable(version_of(text)?, supported)?;
    serde_json::from_str(text).map_err(Error::input)
}

pub fn read_json<T: DeserializeOwned>(path: &Path, supported: u32) -> Result<Option<T>> {
    let Some(text) = read(path)? else {
        return Ok(None);
    };
    parse_json(&text, supported)
        .map(Some)
        .map_err(|error| error.about(path.display()))
}

/// What is in a folder, in order. Nothing, if there is no such folder.
pub fn list(folder: &Path) -> Result<Vec<std::path::PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.and_then(|entries| {
            entries
                .map(|entry| Ok(entry?.path()))
                .collect::<io::Result<Vec<_>>>()
        }),
    };
    let mut paths = entries.map_err(|error| cannot_read(folder, error))?;
    paths.sort();
    Ok(paths)
}
