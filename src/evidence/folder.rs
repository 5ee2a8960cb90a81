//! The folder that holds a report and all that it was made from.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::snapshot;
use crate::access_review::storage;
use crate::app::Session;
use crate::error::Result;
use crate::facts::Facts;
use crate::files;
use crate::folder::{RECORDS, RecordKind};
use crate::store::journal;

/// Fills the folder, and gives the file that lists the checksums of its contents.
pub fn save_folder(
    session: &Session,
    folder: &Path,
    facts: Facts,
    report: &Path,
) -> Result<PathBuf> {
    let account = facts.account;
    let mut saved = Vec::new();
    if account.is_complete() {
        saved.extend(snapshot::take(&folder.join("snapshot"), facts)?);
    }
    if let Some(baseline) = &facts.inputs.baseline
        && baseline.is_complete()
    {
        saved.extend(snapshot::write(&folder.join("baseline"), baseline)?);
    }

    let shared = session.folder(&account.id)?;
    let documents = [
        report.to_owned(),
        journal::path(&session.home, &account.id),
        shared.policy.clone(),
    ];
    let signed_reviews = files::list(&storage::local_folder(&session.home, &account.id))?;
    let records = files::list(&session.home.account(&account.id).join("records"))?;
    saved.extend(copy_into(folder, &documents)?);
    saved.extend(copy_into(&folder.join("reviews"), &signed_reviews)?);
    saved.extend(copy_into(&folder.join("records"), &records)?);

    for kind in RecordKind::ALL {
        let shelf = folder.join(RECORDS).join(kind.to_string());
        saved.extend(copy_into(&shelf, &shared.records(kind)?)?);
    }

    saved.sort();
    write_checksums(folder, &saved)
}

/// Copies those of the files that exist, and gives the copies.
fn copy_into(folder: &Path, originals: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut copies = Vec::new();
    for original in originals.iter().filter(|path| path.is_file()) {
        let copy = folder.join(original.file_name().unwrap_or_default());
        let (bytes, _) = files::read_and_hash(original)?;
        files::write(&copy, bytes)?;
        copies.push(copy);
    }
    Ok(copies)
}

/// In the form that `sha256sum --check` reads, with forward slashes on every system.
fn write_checksums(folder: &Path, paths: &[PathBuf]) -> Result<PathBuf> {
    let mut lines = String::new();
    for path in paths {
        let relative = path.strip_prefix(folder).unwrap_or(path);
        let name = relative.iter().map(|part| part.to_string_lossy()).join("/");
        let (_, checksum) = files::read_and_hash(path)?;
        lines += &format!("{checksum}  {name}\n");
    }
    let sums = folder.join("SHA256SUMS");
    files::write(&sums, lines)?;
    Ok(sums)
}
