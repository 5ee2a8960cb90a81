//! What the console remembers between sittings: staged operations, and how far the hardening pass
//! has got.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::access_review::Row;
use crate::access_review::version1::GrantDecision;
use crate::account::AccountId;
use crate::checks::{Check, Step};
use crate::error::{Error, Result};
use crate::files;
use crate::hardening::Figures;
use crate::home::Home;
use crate::plan::Draft;
use crate::store::version1;

const VERSION: u32 = 3;

/// The two types differ only in a file of version 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    default,
    bound(deserialize = "Staged: Deserialize<'de>, Decided: Deserialize<'de>")
)]
pub struct Progress<Staged: Default = Draft, Decided = Row> {
    pub staged: Staged,
    /// `None` until the pass is started.
    #[serde(rename = "step")]
    pub position: Option<PassPosition>,
    pub steps_done: BTreeSet<Step>,
    /// Those in which something was accepted, staged or declined.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub steps_worked: BTreeSet<Step>,
    /// The account when the pass began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub figures: Option<Figures>,
    pub seconds_spent: u64,
    /// How many findings each check had when the pass began, for the before-and-after report.
    pub before: BTreeMap<Check, usize>,
    /// The access review so far.
    pub decisions: Vec<Decided>,
}

impl<Staged: Default, Decided> Default for Progress<Staged, Decided> {
    fn default() -> Self {
        Self {
            staged: Staged::default(),
            position: None,
            steps_done: BTreeSet::new(),
            steps_worked: BTreeSet::new(),
            figures: None,
            seconds_spent: 0,
            before: BTreeMap::new(),
            decisions: Vec::new(),
        }
    }
}

/// Where the pass stands. It is stored as a step's number, with the finish after the last.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "u8", from = "u8")]
pub enum PassPosition {
    At(Step),
    Finish,
}

impl PassPosition {
    pub fn after(step: Step) -> Self {
        Self::from(step.number() + 1)
    }
}

impl From<u8> for PassPosition {
    fn from(number: u8) -> Self {
        Step::try_from(number).map_or(Self::Finish, Self::At)
    }
}

impl From<PassPosition> for u8 {
    fn from(position: PassPosition) -> Self {
        match position {
            PassPosition::At(step) => step.number(),
            PassPosition::Finish => Step::all().count() as u8 + 1,
        }
    }
}

fn path(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("progress.json")
}

impl Progress {
    /// A file that is damaged is moved aside, and its new path given. One from a newer release is
    /// refused.
    pub fn read(home: &Home, account: &AccountId) -> Result<(Self, Option<PathBuf>)> {
        let path = path(home, account);
        let Some(text) = files::read(&path)? else {
            return Ok((Self::default(), None));
        };
        if let Ok(version) = files::version_of(&text) {
            Error::unless_readable(version, VERSION)
                .map_err(|error| error.about(path.display()))?;
        }
        match Self::parse(&text) {
            Ok(progress) => Ok((progress, None)),
            Err(_) => Ok((Self::default(), Some(files::set_aside(&path)?))),
        }
    }

    fn parse(text: &str) -> Result<Self> {
        if files::version_of(text)? != 1 {
            return files::parse_json(text, VERSION);
        }
        let old: Progress<Vec<version1::Proposal>, GrantDecision> =
            files::parse_json(text, VERSION)?;
        Ok(Self {
            staged: Draft::of(old.staged.into_iter().map(version1::Proposal::upgrade)),
            position: old.position,
            steps_done: old.steps_done,
            seconds_spent: old.seconds_spent,
            before: old.before,
            decisions: old
                .decisions
                .into_iter()
                .map(|decision| decision.upgrade(Timestamp::now()))
                .collect(),
            ..Self::default()
        })
    }

    /// Saves what has changed since `base`, and keeps what another console has saved meanwhile.
    pub fn save(&self, base: &Self, home: &Home, account: &AccountId) -> Result<()> {
        let path = path(home, account);
        let _lock = files::lock(&path.with_extension("lock"))?;
        let (stored, _) = Self::read(home, account)?;
        if stored == *base {
            return files::write_json(&path, VERSION, self);
        }
        files::write_json(&path, VERSION, &self.merged_into(stored, base))
    }

    fn merged_into(&self, mut stored: Self, base: &Self) -> Self {
        let operations = &mut stored.staged.operations;
        for staged in
            remove_and_list_new(operations, &base.staged.operations, &self.staged.operations)
        {
            stored.staged.add(staged);
        }
        for row in remove_and_list_new(&mut stored.decisions, &base.decisions, &self.decisions) {
            stored
                .decisions
                .retain(|earlier| earlier.access != row.access);
            stored.decisions.push(row);
        }
        if self.position != base.position || self.before != base.before {
            stored.position = self.position;
            stored.before.clone_from(&self.before);
            stored.steps_done.clone_from(&self.steps_done);
            stored.steps_worked.clone_from(&self.steps_worked);
            stored.figures = self.figures;
        }
        stored.seconds_spent = stored.seconds_spent.max(self.seconds_spent);
        stored
    }
}

/// Takes out of `stored` what `own` has dropped since `base`, and gives what `own` has added.
fn remove_and_list_new<T: Clone + PartialEq>(stored: &mut Vec<T>, base: &[T], own: &[T]) -> Vec<T> {
    stored.retain(|item| !base.contains(item) || own.contains(item));
    let new = own
        .iter()
        .filter(|item| !base.contains(item) && !stored.contains(item));
    new.cloned().collect()
}
