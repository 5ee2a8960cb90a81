//! Which of a run's reads are recent enough for the next write to rest on.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::fivetran::Part;

/// A run of more writes than this lets neighbours share a read. In a shorter one it saves little.
const LARGE_RUN: usize = 50;
/// In a large run, a read serves until this many writes have followed it.
const SHARED_BY: usize = 20;
pub const SHARED_FOR: Duration = Duration::from_secs(5);

pub struct FreshReads {
    /// How many writes may follow a read before it is stale.
    allowance: usize,
    /// How many writes this attempt has sent.
    writes: usize,
    /// For each part, the value of `writes` when it was last read, and the time.
    read: BTreeMap<Part, (usize, Instant)>,
}

impl FreshReads {
    pub fn for_run_of(writes: usize) -> Self {
        Self {
            allowance: if writes > LARGE_RUN { SHARED_BY } else { 0 },
            writes: 0,
            read: BTreeMap::new(),
        }
    }

    pub fn note_read(&mut self, parts: impl IntoIterator<Item = Part>, began: Instant) {
        for part in parts {
            self.read.insert(part, (self.writes, began));
        }
    }

    pub fn note_write(&mut self) {
        self.writes += 1;
    }

    /// After a wait or a doubtful reply, nothing that was read before counts.
    pub fn forget(&mut self) {
        self.read.clear();
    }

    pub fn is_fresh(&self, part: &Part) -> bool {
        self.is_within(part, self.allowance)
    }

    /// For the guards, which share a read with no other write.
    pub fn is_newer_than_last_write(&self, part: &Part) -> bool {
        self.is_within(part, 0)
    }

    fn is_within(&self, part: &Part, allowance: usize) -> bool {
        let Some((writes, time)) = self.read.get(part) else {
            return false;
        };
        self.writes - writes <= allowance && time.elapsed() < SHARED_FOR
    }
}
