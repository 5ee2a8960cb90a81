//! The append-only record of every write to one account: a line of JSON before it is sent, and one after.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Confirmation, Home, Intent, Observed, Outcome, Run, TaskState, credentials, files};
use crate::{
    account::{AccountId, UserId},
    error::{Error, Result},
    plan::{ChangeId, Plan, PlanProgress, Task},
};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    Begun(Box<Plan>),
    /// Opens each attempt.
    Confirmed(Confirmation),
    Intent(Box<Intent>),
    Outcome {
        item: ChangeId,
        outcome: Outcome,
        created: Option<String>,
        after: Box<Observed>,
    },
    Ended {
        differences: Vec<String>,
    },
    TaskAdded(Task),
    TaskClosed {
        task: usize,
        grounds: String,
    },
    Verified(UserId),
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    at: Timestamp,
    run: u32,
    by: String,
    entry: Entry,
}

/// What tells one plan from another, so that applying the same file again continues its run.
pub fn digest(plan: &Plan) -> String {
    credentials::digest(
        serde_json::to_vec(&(&plan.account, plan.made_at, &plan.changes, &plan.tasks))
            .unwrap_or_default(),
    )
}

/// All the runs of one account, oldest first.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub runs: Vec<Run>,
}

pub fn path(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("journal.jsonl")
}

impl History {
    pub fn read(home: &Home, account: &AccountId) -> Result<Self> {
        Ok(Self::parse(&path(home, account))?.0)
    }

    /// Also gives the length of the intact part. A line is intact once its newline is there: a write is only sent
    /// after that, so a torn last line stands for nothing that the next read-back will not find.
    fn parse(path: &Path) -> Result<(Self, u64)> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            other => other.map_err(|error| files::cannot_read(path, error))?,
        };
        let intact = bytes
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map_or(0, |last| last + 1);
        let mut history = Self::default();
        for (index, line) in String::from_utf8_lossy(&bytes[..intact])
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.trim().is_empty())
        {
            let located = |error: Error| {
                let hint = error.hint.clone().unwrap_or(
                    "Restore the journal from a backup, or move it aside to start a new one."
                        .into(),
                );
                error
                    .about(format!("{}, line {}", path.display(), index + 1))
                    .hint(hint)
            };
            history.add(files::parse_json(line, VERSION).map_err(located)?);
        }
        Ok((history, intact as u64))
    }

    pub fn run(&self, number: u32) -> Option<&Run> {
        self.runs.iter().rfind(|run| run.number == number)
    }

    /// The run that applying this plan continues. A plan that was undone starts a new one.
    pub fn run_of(&self, plan: &Plan) -> Option<&Run> {
        let digest = digest(plan);
        self.runs
            .iter()
            .rfind(|run| run.digest == digest)
            .filter(|run| run.undone_by.is_none())
    }

    fn add(
        &mut self,
        Line {
            at,
            run: number,
            by,
            entry,
            ..
        }: Line,
    ) {
        if let Entry::Begun(plan) = entry {
            let tasks = plan
                .tasks
                .iter()
                .map(|task| TaskState {
                    task: task.clone(),
                    closed: None,
                })
                .collect();
            return self.runs.push(Run {
                number,
                digest: digest(&plan),
                plan: *plan,
                began_at: at,
                by,
                confirmation: Confirmation::default(),
                intents: Vec::new(),
                outcomes: BTreeMap::new(),
                progress: PlanProgress::default(),
                ended: false,
                differences: Vec::new(),
                tasks,
                verified: BTreeMap::new(),
                undone_by: None,
            });
        }
        let Some(run) = self.runs.iter_mut().rfind(|run| run.number == number) else {
            return;
        };
        match entry {
            Entry::Begun(_) => {}
            Entry::Confirmed(Confirmation {
                changes,
                approver,
                ticket,
                waiver,
                policy,
            }) => {
                let old = std::mem::take(&mut run.confirmation);
                let changes = &changes | &old.changes;
                run.confirmation = Confirmation {
                    changes,
                    approver: approver.or(old.approver),
                    ticket: ticket.or(old.ticket),
                    waiver: waiver.or(old.waiver),
                    policy,
                };
                run.ended = false;
            }
            Entry::Intent(intent) => {
                run.outcomes.remove(&intent.item);
                run.intents
                    .retain(|(_, earlier)| earlier.item != intent.item);
                run.intents.push((at, *intent));
            }
            Entry::Outcome {
                item,
                outcome,
                created,
                ..
            } => {
                if let Some(item) = run.plan.item(item).filter(|_| outcome.is_settled()) {
                    run.progress.settle(item, created);
                }
                run.outcomes.insert(item, (at, outcome));
            }
            Entry::Ended { differences } => {
                (run.ended, run.differences) = (true, differences);
                if let Some(undone) = run
                    .plan
                    .undoes
                    .filter(|_| run.plan.ids().is_subset(&run.progress.settled))
                {
                    for run in &mut self.runs {
                        // To undo an undo puts the first run back in force.
                        run.undone_by = if run.number == undone {
                            Some(number)
                        } else {
                            run.undone_by.filter(|undo| *undo != undone)
                        };
                    }
                }
            }
            Entry::TaskAdded(task) => run.tasks.push(TaskState { task, closed: None }),
            Entry::TaskClosed { task, grounds } => run
                .tasks
                .iter_mut()
                .skip(task)
                .take(1)
                .for_each(|state| state.closed = Some((at, grounds.clone()))),
            Entry::Verified(user) => drop(run.verified.entry(user).or_insert(at)),
        }
    }
}

/// The right to write to an account. There is one at a time, and the system takes it back from a process that dies.
pub struct Journal {
    pub history: History,
    by: String,
    path: PathBuf,
    file: File,
    _lock: File,
}

impl Journal {
    pub fn open(home: &Home, account: &AccountId, by: String) -> Result<Self> {
        let (folder, path) = (home.account(account), path(home, account));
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
        let (history, intact) = History::parse(&path)?;
        let mut file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(&path)
            .map_err(failed)?;
        file.set_len(intact)
            .and_then(|()| io::Seek::seek(&mut file, io::SeekFrom::End(0)))
            .map_err(failed)?;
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
        let text = serde_json::to_string(&line)
            .map_err(|error| files::cannot_write(&self.path, error))?
            + "\n";
        self.file
            .write_all(text.as_bytes())
            .and_then(|()| self.file.sync_data())
            .map_err(|error| files::cannot_write(&self.path, error))?;
        self.history.add(line);
        Ok(())
    }

    /// The number of the run that this plan continues, or of a new one.
    pub fn begin(&mut self, plan: &Plan) -> Result<u32> {
        if let Some(run) = self.history.run_of(plan) {
            return Ok(run.number);
        }
        let number = self
            .history
            .runs
            .iter()
            .map(|run| run.number)
            .max()
            .unwrap_or_default()
            + 1;
        self.append(number, Entry::Begun(Box::new(plan.clone())))?;
        Ok(number)
    }

    pub fn run(&self, number: u32) -> Result<&Run> {
        self.history.run(number).ok_or_else(|| {
            Error::input(format!("there is no run {number}")).hint("`fivekeep history` lists them.")
        })
    }
}
