//! Runs as records: the journal's lines, made fit for git, and read back from any machine.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Run;
use super::entry::JournalEntry;
use crate::error::{Error, Result};
use crate::files;
use crate::folder::{AccountFolder, RecordKind};
use crate::plan::{RunId, Sink};

const VERSION: u32 = 1;
/// In place of the command that a secret was piped to.
const SOME_COMMAND: &str = "a command";

/// Some of one run's lines. A line may be in several records.
#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    run: RunId,
    /// Of the run's plan as it was before anything was left out.
    digest: String,
    /// The format version of the journal's line that began the run.
    journal_version: u32,
    lines: Vec<Line>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    /// Its place among the lines that only the run's own machine writes. Any machine may close a
    /// task or verify a leaver, so those lines have none.
    pub step: Option<u32>,
    pub at: Timestamp,
    pub by: String,
    pub entry: JournalEntry,
}

/// All that the folder has about one run.
#[derive(Default)]
pub struct Recorded {
    pub digest: String,
    pub journal_version: u32,
    pub steps: BTreeMap<u32, Line>,
    /// Oldest first.
    pub follow_ups: Vec<Line>,
}

impl Recorded {
    pub fn has(&self, line: &Line) -> bool {
        match line.step {
            Some(step) => self.steps.contains_key(&step),
            None => self
                .follow_ups
                .iter()
                .any(|known| known.at == line.at && known.entry.is_same_follow_up(&line.entry)),
        }
    }
}

pub fn read(folder: &AccountFolder) -> Result<BTreeMap<RunId, Recorded>> {
    let mut runs: BTreeMap<RunId, Recorded> = BTreeMap::new();
    for path in folder.records(RecordKind::Runs)? {
        if path.extension().is_none_or(|ending| ending != "json") {
            continue;
        }
        let record = read_one(&path)?;
        let run = runs.entry(record.run).or_default();
        for line in record.lines {
            if line.step == Some(0) && run.digest.is_empty() {
                run.digest.clone_from(&record.digest);
                run.journal_version = record.journal_version;
            }
            match line.step {
                Some(step) => _ = run.steps.entry(step).or_insert(line),
                None if line.entry.is_follow_up() && !run.has(&line) => run.follow_ups.push(line),
                None => {}
            }
        }
    }
    for run in runs.values_mut() {
        run.follow_ups.sort_by_key(|line| line.at);
    }
    Ok(runs)
}

/// There may be thousands, so a record is parsed once, and its version looked at afterwards.
fn read_one(path: &Path) -> Result<Record> {
    let text = files::read(path)?.unwrap_or_default();
    let record = match serde_json::from_str::<Record>(&text) {
        Ok(record) if record.version <= VERSION => Ok(record),
        _ => files::parse_json(&text, VERSION),
    };
    record.map_err(|error: Error| {
        let error = error.about(path.display());
        if error.hint.is_some() {
            return error;
        }
        error.hint(
            "Restore this record from git, or delete it: the machine that wrote it \
         writes it again.",
        )
    })
}

pub fn write(folder: &AccountFolder, run: &Run, mut lines: Vec<Line>) -> Result<()> {
    let mut private = commands_of(run);
    for line in &mut lines {
        match &mut line.entry {
            JournalEntry::Begun(plan) => plan.undoes_id.clone_from(&run.plan.undoes_id),
            JournalEntry::Confirmed(confirmation) => {
                confirmation.policy = file_name(&confirmation.policy);
            }
            _ => {}
        }
    }
    // A plan of format version 2 names the access file that it follows by its path.
    if let Some(path) = run.plan.title.strip_prefix("Follow ") {
        private.push((
            run.plan.title.clone(),
            format!("Follow {}", file_name(path)),
        ));
    }
    let record = Record {
        version: VERSION,
        run: run.id.clone(),
        digest: run.digest.clone(),
        journal_version: run.journal_version,
        lines,
    };
    let mut json = serde_json::to_value(record).map_err(Error::unfinished)?;
    leave_out(&mut json, &private);
    let name = format!("run-{}.json", run.id);
    folder.add_record(RecordKind::Runs, &name, format!("{json:#}\n"))?;
    Ok(())
}

fn file_name(path: &str) -> String {
    let name = Path::new(path).file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

/// Each command line that the run pipes a secret to, as its sentences quote it, with what a record
/// says instead.
fn commands_of(run: &Run) -> Vec<(String, String)> {
    let sinks = run
        .plan
        .changes
        .iter()
        .filter_map(|planned| planned.change.sink());
    let commands = sinks.filter_map(|sink| match sink {
        Sink::Command(line) => Some(format!("`{line}`")),
        Sink::Show | Sink::Keyring => None,
    });
    let commands: HashSet<_> = commands.collect();
    commands
        .into_iter()
        .map(|quoted| (quoted, SOME_COMMAND.to_owned()))
        .collect_vec()
}

/// Replaces the `private` texts wherever they stand, and the command line of every sink.
fn leave_out(json: &mut Value, private: &[(String, String)]) {
    match json {
        Value::String(text) => {
            for (words, replacement) in private {
                *text = text.replace(words, replacement);
            }
        }
        Value::Array(items) => {
            for item in items {
                leave_out(item, private);
            }
        }
        Value::Object(fields) => {
            if let Some(command) = fields
                .get_mut("sink")
                .and_then(|sink| sink.get_mut("command"))
            {
                *command = SOME_COMMAND.into();
            }
            for field in fields.values_mut() {
                leave_out(field, private);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
