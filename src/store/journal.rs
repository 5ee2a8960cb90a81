//! The append-only record of every write to one account: a line of JSON before it is sent, and one
//! after.

use std::fs::{
    File, TryLockError, {self},
};
use std::io::{
    Seek, SeekFrom, Write, {self},
};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use super::entry::Entry;
pub use super::history::History;
use super::{Home, Run, files, version1};
use crate::account::AccountId;
use crate::error::{Error, Result};
use crate::plan::Plan;

/// Each line has its own, so a journal goes on across releases.
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    at: Timestamp,
    run: u32,
    by: String,
    entry: Entry,
}

pub fn path(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("journal.jsonl")
}

pub fn read(home: &Home, account: &AccountId) -> Result<History> {
    let path = path(home, account);
    parse(&path, &intact_part(&path)?)
}

/// A line is intact once its newline is there: a write is only sent after that, so a torn last
/// line stands for nothing that the next read-back will not find.
fn intact_part(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(files::cannot_read(path, error)),
    };
    let last_newline = bytes.iter().rposition(|byte| *byte == b'\n');
    bytes.truncate(last_newline.map_or(0, |last| last + 1));
    Ok(bytes)
}

fn parse(path: &Path, bytes: &[u8]) -> Result<History> {
    let mut history = History::default();
    for (index, text) in String::from_utf8_lossy(bytes).lines().enumerate() {
        if text.trim().is_empty() {
            continue;
        }
        let mut line: Line =
            files::parse_json(text, VERSION).map_err(|error| locate(error, path, index + 1))?;
        if line.version == 1 {
            version1::upgrade_entry(&mut line.entry, history.run_mut(line.run));
        }
        history.add(line.run, line.entry, line.at, line.by);
    }
    Ok(history)
}

fn locate(error: Error, path: &Path, line: usize) -> Error {
    let error = error.about(format!("{}, line {line}", path.display()));
    if error.hint.is_some() {
        return error;
    }
    error.hint("Restore the journal from a backup, or move it aside to start a new one.")
}

/// The right to write to an account. There is one at a time, and the system takes it back from a
/// process that dies.
pub struct Journal {
    pub history: History,
    /// Whose key is in use.
    by: String,
    path: PathBuf,
    file: File,
    _lock: File,
}

impl Journal {
    pub fn open(home: &Home, account: &AccountId, by: String) -> Result<Self> {
        let folder = home.account(account);
        let path = path(home, account);
        files::private_folder(&folder)?;
        let failed = |error| files::cannot_write(&path, error);
        let lock = File::create(folder.join("lock")).map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                Error::unfinished("another fivekeep is changing this account")
                    .hint("Wait for it to finish, then try again.")
            }
            TryLockError::Error(error) => failed(error),
        })?;

        let intact = intact_part(&path)?;
        let history = parse(&path, &intact)?;
        let mut file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(&path)
            .map_err(failed)?;
        file.set_len(intact.len() as u64).map_err(failed)?;
        file.seek(SeekFrom::End(0)).map_err(failed)?;
        // A new file is durable only once its folder is. Not every system can sync a folder.
        File::open(&folder)
            .and_then(|folder| folder.sync_all())
            .ok();
        Ok(Self {
            history,
            by,
            path,
            file,
            _lock: lock,
        })
    }

    /// Returns once the entry is on the disk.
    pub fn append(&mut self, run: u32, entry: Entry) -> Result<()> {
        let line = Line {
            version: VERSION,
            at: Timestamp::now(),
            run,
            by: self.by.clone(),
            entry,
        };
        let text =
            serde_json::to_string(&line).map_err(|error| files::cannot_write(&self.path, error))?;
        let failed = |error| files::cannot_write(&self.path, error);
        self.file
            .write_all((text + "\n").as_bytes())
            .map_err(failed)?;
        self.file.sync_data().map_err(failed)?;
        self.history.add(run, line.entry, line.at, line.by);
        Ok(())
    }

    /// The number of the run that this plan continues, or of a new one.
    pub fn begin(&mut self, plan: &Plan) -> Result<u32> {
        if let Some(run) = self.history.run_of(plan) {
            return Ok(run.number);
        }
        let last = self.history.runs.iter().map(|run| run.number).max();
        let number = last.unwrap_or_default() + 1;
        self.append(number, Entry::Begun(Box::new(plan.clone())))?;
        Ok(number)
    }

    pub fn run(&self, number: u32) -> Result<&Run> {
        self.history.find_run(number)
    }
}
