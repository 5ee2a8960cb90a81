//! The number that each run has on this machine. Once given, it never changes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::account::AccountId;
use crate::error::Result;
use crate::files;
use crate::home::Home;
use crate::plan::RunId;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Numbers {
    runs: BTreeMap<RunId, u32>,
}

/// The numbers of these runs. Those that have none get the next ones above `highest_in_journal`.
pub fn assign(
    home: &Home,
    account: &AccountId,
    ids: &[RunId],
    highest_in_journal: u32,
) -> Result<Vec<u32>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let path = home.account(account).join("run-numbers.json");
    let _lock = files::lock(&path.with_extension("lock"))?;
    let mut stored: Numbers = files::read_json(&path, VERSION)?.unwrap_or_default();
    let known = stored.runs.len();
    let mut highest = stored
        .runs
        .values()
        .copied()
        .fold(highest_in_journal, u32::max);
    let mut numbers = Vec::new();
    for id in ids {
        numbers.push(*stored.runs.entry(id.clone()).or_insert_with(|| {
            highest += 1;
            highest
        }));
    }
    if stored.runs.len() > known {
        files::write_json(&path, VERSION, &stored)?;
    }
    Ok(numbers)
}
