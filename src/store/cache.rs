//! What was last read, kept for a quick start and for `--offline`. It can always be thrown away.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Cached<T> {
    version: u32,
    /// Whose data it is, so that another key under the same profile never sees it.
    owner: String,
    value: T,
}

/// `None` if it is missing, damaged, of another version or, where `owner` is known, someone else's.
pub fn read<T: DeserializeOwned>(path: &Path, owner: Option<&str>) -> Option<T> {
    let text = fs::read_to_string(path).ok()?;
    let cached: Cached<T> = serde_json::from_str(&text).ok()?;
    let is_own = owner.is_none_or(|owner| owner == cached.owner);
    (cached.version == VERSION && is_own).then_some(cached.value)
}

pub fn write<T: Serialize>(path: &Path, owner: &str, value: &T) -> Result<()> {
    let cached = Cached {
        version: VERSION,
        owner: owner.to_owned(),
        value,
    };
    let bytes = serde_json::to_vec(&cached).map_err(|error| files::cannot_write(path, error))?;
    files::write(path, bytes)
}
