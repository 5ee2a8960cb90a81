//! The append-only record of every write to one account: a line of JSON before it is sent, and one
//! after.

use std::collections::BTreeMap;
use std::fs::{
    File, TryLockError, {self},
};
use std::io::{
    Seek, SeekFrom, Write, {self},
};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use super::entry::JournalEntry;
pub use super::history::History;
use super::run::Origin;
use super::run_records::{self, Recorded};
use super::{Run, history, run_numbers, version1};
use crate::account::AccountId;
use crate::error::{Error, Result};
use crate::folder::AccountFolder;
use crate::home::Home;
use crate::log::OrLog;
use crate::plan::{Plan, RunId};
use crate::{files, secret};

/// Each line has its own, so a journal goes on across releases.
const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    at: Timestamp,
    run: u32,
    /// For a line about another machine's run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    of: Option<RunId>,
    by: String,
    entry: JournalEntry,
}

/// It is made of what every format version keeps in a run's first line.
fn run_id(account: &AccountId, at: Timestamp, by: &str) -> RunId {
    RunId(format!(
        "{:.12}",
        secret::digest(format!("{account} {at} {by}"))
    ))
}

pub fn path(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("journal.jsonl")
}

/// This machine's journal, with what the account's folder records of other machines' runs.
pub fn read(home: &Home, account: &AccountId, folder: &AccountFolder) -> Result<History> {
    let path = path(home, account);
    let mut recorded = run_records::read(folder)?;
    let mut history = History::default();
    let mut about_others = Vec::new();
    for (index, text) in String::from_utf8_lossy(&intact_part(&path)?)
        .lines()
        .enumerate()
    {
        if text.trim().is_empty() {
            continue;
        }
        let mut line: Line =
            files::parse_json(text, VERSION).map_err(|error| locate(error, &path, index + 1))?;
        if line.version == 1 {
            version1::upgrade_entry(&mut line.entry, history.run_mut(line.run));
        }
        if line.of.is_some() {
            about_others.push(line);
        } else {
            add_line(&mut history, account, line, &recorded);
        }
    }

    let others = runs_of_others(home, account, &history, &mut recorded)?;
    history.merge(others);
    for mut line in about_others {
        if let Some(run) = line.of.as_ref().and_then(|id| history.run_with_id(id)) {
            line.run = run.number;
            add_line(&mut history, account, line, &recorded);
        }
    }
    for run in &mut history.runs {
        let follow_ups = recorded.remove(&run.id).unwrap_or_default().follow_ups;
        for line in follow_ups {
            run.add(line.entry, line.at);
        }
    }
    history.settle_undos();
    Ok(history)
}

/// Adds a line of this machine's journal, and notes it if the folder has no record of it.
fn add_line(
    history: &mut History,
    account: &AccountId,
    line: Line,
    recorded: &BTreeMap<RunId, Recorded>,
) {
    let Line {
        version,
        at,
        run: number,
        by,
        entry,
        ..
    } = line;
    let (id, step) = match (&entry, history.run(number)) {
        (JournalEntry::Begun(_), _) => (run_id(account, at, &by), Some(0)),
        (_, Some(run)) => (run.id.clone(), (!entry.is_follow_up()).then_some(run.steps)),
        (_, None) => return,
    };
    let line = run_records::Line {
        step,
        at,
        by,
        entry,
    };
    if !recorded.get(&id).is_some_and(|run| run.has(&line)) {
        history.unrecorded.push((number, line.clone()));
    }
    let JournalEntry::Begun(plan) = line.entry else {
        return history.add(number, line.entry, at);
    };
    let origin = Origin {
        id,
        number,
        is_own: true,
        journal_version: version,
        digest: history::digest(&plan),
    };
    history.push(Run::begin(origin, *plan, at, line.by));
}

/// Oldest first. Their lines are taken out of `recorded`, but for the follow-ups.
fn runs_of_others(
    home: &Home,
    account: &AccountId,
    own: &History,
    recorded: &mut BTreeMap<RunId, Recorded>,
) -> Result<Vec<Run>> {
    let own_ids: std::collections::HashSet<_> = own.runs.iter().map(|run| &run.id).collect();
    let mut runs = Vec::new();
    for (id, record) in recorded.iter_mut().filter(|(id, _)| !own_ids.contains(id)) {
        let mut lines = std::mem::take(&mut record.steps).into_values();
        let Some(run_records::Line {
            at,
            by,
            entry: JournalEntry::Begun(plan),
            ..
        }) = lines.next()
        else {
            continue;
        };
        let origin = Origin {
            id: id.clone(),
            number: 0,
            is_own: false,
            journal_version: record.journal_version,
            digest: record.digest.clone(),
        };
        let mut run = Run::begin(origin, *plan, at, by);
        for line in lines {
            run.add(line.entry, line.at);
        }
        runs.push(run);
    }
    runs.sort_by_key(|run| run.began_at);
    let ids = runs.iter().map(|run| run.id.clone()).collect_vec();
    let numbers = run_numbers::assign(home, account, &ids, own.highest_number())?;
    for (run, number) in runs.iter_mut().zip(numbers) {
        run.number = number;
    }
    Ok(runs)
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
    home: Home,
    account: AccountId,
    path: PathBuf,
    file: File,
    _lock: File,
}

impl Journal {
    /// `history` is called once the lock is held.
    pub fn open(
        home: &Home,
        account: &AccountId,
        by: String,
        history: impl FnOnce() -> Result<History>,
    ) -> Result<Self> {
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

        let history = history()?;
        let intact = intact_part(&path)?;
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
            .or_log("the journal's folder was not synced");
        Ok(Self {
            history,
            by,
            home: home.clone(),
            account: account.clone(),
            path,
            file,
            _lock: lock,
        })
    }

    /// Returns once the entry is on the disk.
    pub fn append(&mut self, run: u32, entry: JournalEntry) -> Result<()> {
        self.add(run, entry)?;
        self.sync()
    }

    /// The entry outlives this process at once, and a power cut after the next `sync`.
    pub fn add(&mut self, run: u32, entry: JournalEntry) -> Result<()> {
        self.add_at(Timestamp::now(), run, entry)
    }

    pub fn sync(&self) -> Result<()> {
        self.file
            .sync_data()
            .map_err(|error| files::cannot_write(&self.path, error))
    }

    fn add_at(&mut self, at: Timestamp, run: u32, entry: JournalEntry) -> Result<()> {
        let of_another = self.history.run(run).filter(|run| !run.is_own);
        let line = Line {
            version: VERSION,
            at,
            run,
            of: of_another.map(|run| run.id.clone()),
            by: self.by.clone(),
            entry,
        };
        let text =
            serde_json::to_string(&line).map_err(|error| files::cannot_write(&self.path, error))?;
        let failed = |error| files::cannot_write(&self.path, error);
        self.file
            .write_all((text + "\n").as_bytes())
            .map_err(failed)?;
        let bears_on_undos = matches!(
            line.entry,
            JournalEntry::Begun(_) | JournalEntry::Ended { .. }
        );
        add_line(&mut self.history, &self.account, line, &BTreeMap::new());
        if bears_on_undos {
            self.history.settle_undos();
        }
        Ok(())
    }

    /// The number of the run that this plan continues, or of a new one.
    pub fn begin(&mut self, plan: &Plan) -> Result<u32> {
        if let Some(run) = self.history.run_of(plan) {
            return Ok(run.number);
        }
        let at = Timestamp::now();
        let id = run_id(&self.account, at, &self.by);
        let highest = self.history.highest_number();
        let numbers = run_numbers::assign(&self.home, &self.account, &[id], highest)?;
        let number = numbers.first().copied().unwrap_or(highest + 1);
        self.add_at(at, number, JournalEntry::Begun(Box::new(plan.clone())))?;
        self.sync()?;
        Ok(number)
    }

    /// Writes a record for each run of which the journal knows more than the folder.
    pub fn write_records(&mut self, folder: &AccountFolder) -> Result<()> {
        let by_run = std::mem::take(&mut self.history.unrecorded)
            .into_iter()
            .into_group_map();
        for (number, lines) in by_run.into_iter().sorted_by_key(|(number, _)| *number) {
            run_records::write(folder, self.run(number)?, lines)?;
        }
        Ok(())
    }

    pub fn run(&self, number: u32) -> Result<&Run> {
        self.history.find_run(number)
    }
}
