//! An administrator's reading, kept for system keys to be compared with. This machine has the
//! latest that was made here. The account's folder has a record whenever it changed, for CI.

use std::path::PathBuf;

use crate::account::AccountId;
use crate::error::Result;
use crate::facts::Census;
use crate::files;
use crate::folder::{AccountFolder, RecordKind};
use crate::home::Home;

const VERSION: u32 = 1;
const FILE: &str = "census.json";

fn local_path(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join(FILE)
}

fn latest_record(folder: &AccountFolder) -> Result<Option<Census>> {
    let mut latest: Option<Census> = None;
    // Their names order them only to the second.
    for path in folder.records(RecordKind::Readings)?.iter().rev().take(3) {
        let census: Option<Census> = files::read_json(path, VERSION)?;
        latest = newer(latest, census);
    }
    Ok(latest)
}

fn newer(a: Option<Census>, b: Option<Census>) -> Option<Census> {
    a.into_iter().chain(b).max_by_key(|census| census.read_at)
}

pub fn latest(home: &Home, account: &AccountId, folder: &AccountFolder) -> Result<Option<Census>> {
    let local = files::read_json(&local_path(home, account), VERSION)?;
    Ok(newer(local, latest_record(folder)?))
}

pub fn keep_here(home: &Home, account: &AccountId, census: &Census) -> Result<()> {
    let path = local_path(home, account);
    // This refuses a newer version's file, which must stay as it is.
    let kept: Option<Census> = files::read_json(&path, VERSION)?;
    if kept.is_some_and(|kept| kept.read_at > census.read_at) {
        return Ok(());
    }
    files::write_json(&path, VERSION, census)
}

pub fn share(folder: &AccountFolder, census: &Census) -> Result<()> {
    if latest_record(folder)?.is_some_and(|shared| shared.says_the_same_as(census)) {
        return Ok(());
    }
    folder.add_record(
        RecordKind::Readings,
        FILE,
        files::json_text(VERSION, census)?,
    )?;
    Ok(())
}
