//! All the runs of one account, and what they say about one another.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use jiff::Timestamp;

use super::Run;
use super::entry::JournalEntry;
use super::run_records::Line;
use crate::account::Object;
use crate::error::{Error, Result};
use crate::plan::{Change, Plan, PolicyEdit, RunId};
use crate::secret;

/// What tells one plan from another, so that applying the same file again continues its run.
pub(super) fn digest(plan: &Plan) -> String {
    let identity = (
        &plan.account,
        plan.made_at,
        &plan.operations,
        &plan.changes,
        &plan.tasks,
    );
    secret::digest(serde_json::to_vec(&identity).unwrap_or_default())
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// Each run's place in `runs`, by its number.
    positions: HashMap<u32, usize>,
    /// The lines of this machine's journal that the account's folder lacks, by their run's number.
    pub(super) unrecorded: Vec<(u32, Line)>,
}

impl History {
    pub fn run(&self, number: u32) -> Option<&Run> {
        self.runs.get(*self.positions.get(&number)?)
    }

    pub fn find_run(&self, number: u32) -> Result<&Run> {
        self.run(number).ok_or_else(|| {
            Error::input(format!("there is no run {number}")).hint("`fivekeep history` lists them.")
        })
    }

    pub fn run_with_id(&self, id: &RunId) -> Option<&Run> {
        self.runs.iter().rfind(|run| run.id == *id)
    }

    /// By its id or its number, as someone typed it.
    pub fn find_named(&self, name: &str) -> Result<&Run> {
        let name = name.trim();
        let by_id = self.run_with_id(&RunId(name.to_lowercase()));
        by_id
            .or_else(|| self.run(name.parse().ok()?))
            .ok_or_else(|| {
                Error::input(format!("there is no run {name}"))
                    .hint("`fivekeep history` lists them.")
            })
    }

    /// Has a plan that was saved elsewhere, or by an earlier version, name the run that it undoes
    /// as this machine does.
    pub fn link_undo(&self, plan: &mut Plan) {
        if let Some(id) = &plan.undoes_id {
            plan.undoes = self.run_with_id(id).map(|run| run.number);
        }
        let Some(undone) = plan.undoes.and_then(|number| self.run(number)) else {
            return;
        };
        plan.gives_back.insert(undone.id.to_string());
        let mut edits = plan
            .operations
            .iter()
            .flat_map(|planned| &planned.policy_edits);
        if undone.journal_version < 3
            && !edits.any(|edit| matches!(edit, PolicyEdit::Return { .. }))
        {
            let listings = undone
                .leavers()
                .map(|leaver| leaver.listing(undone.plan.made_at, &undone.plan.made_by));
            plan.unstated_returns = listings.filter_map(|listing| listing.inverse()).collect();
        }
    }

    /// Those that began after this one.
    pub fn runs_after(&self, run: &Run) -> &[Run] {
        let position = self.positions.get(&run.number);
        position.map_or(&[], |position| &self.runs[position + 1..])
    }

    /// Whether the account's folder lacks a record of something that this machine has done.
    pub fn has_unrecorded(&self) -> bool {
        !self.unrecorded.is_empty()
    }

    /// The run that another machine made of this plan, unless it was undone.
    pub fn run_elsewhere_of(&self, plan: &Plan) -> Option<&Run> {
        let digest = digest(plan);
        let mut others = self.runs.iter().filter(|run| !run.is_own);
        others.rfind(|run| run.digest == digest && run.undone_by.is_none())
    }

    /// The run that applying this plan continues. A plan that was undone starts a new one.
    pub fn run_of(&self, plan: &Plan) -> Option<&Run> {
        let digest = digest(plan);
        let latest = self
            .runs
            .iter()
            .rfind(|run| run.is_own && run.digest == digest);
        latest.filter(|run| run.undone_by.is_none())
    }

    /// What the runs of other plans have asked of the identity provider, and it has yet to do.
    pub fn open_requests_besides(&self, plan: &Plan) -> Vec<Change> {
        let own = self.run_of(plan).map(|run| run.number);
        let mut requests = Vec::new();
        for run in self.runs.iter().filter(|run| Some(run.number) != own) {
            let asked = run.open_tasks().filter_map(|(_, task)| task.request());
            requests.extend(asked.map(|change| run.progress.ids.resolve(change)));
        }
        requests
    }

    /// Whether another run has since written to something that this one wrote to. To finish this
    /// one would then not bring about what it was for.
    pub fn is_overtaken(&self, run: &Run) -> bool {
        let subjects: BTreeSet<_> = run
            .intents
            .iter()
            .map(|(_, intent)| run.progress.ids.resolve(&intent.change).subject())
            .collect();
        let others = self.runs.iter().filter(|other| other.number != run.number);
        others.flat_map(Run::written).any(|(at, intent)| {
            *at > run.confirmed_at && subjects.contains(&intent.change.subject())
        })
    }

    /// Whether a run is on record as having created the thing with this real id.
    pub fn created(&self, id: &str) -> bool {
        self.runs.iter().any(|run| {
            let mut made = run
                .written()
                .filter_map(|(_, intent)| intent.change.creates());
            made.any(|stand_in: Object| run.progress.ids.get(&stand_in) == Some(id))
        })
    }

    pub(super) fn run_mut(&mut self, number: u32) -> Option<&mut Run> {
        self.runs.get_mut(*self.positions.get(&number)?)
    }

    pub(super) fn push(&mut self, run: Run) {
        self.positions.insert(run.number, self.runs.len());
        self.runs.push(run);
    }

    pub(super) fn add(&mut self, number: u32, entry: JournalEntry, at: Timestamp) {
        if let Some(run) = self.run_mut(number) {
            run.add(entry, at);
        }
    }

    pub(super) fn highest_number(&self) -> u32 {
        self.positions.keys().copied().max().unwrap_or_default()
    }

    /// Merges in other machines' runs, which are oldest first. This machine's own keep their order,
    /// whatever its clock has done.
    pub(super) fn merge(&mut self, others: Vec<Run>) {
        let own = std::mem::take(&mut self.runs);
        for run in own
            .into_iter()
            .merge_by(others, |a, b| a.began_at <= b.began_at)
        {
            self.push(run);
        }
    }

    /// Works out afresh which run each undo means on this machine, and which runs are in force.
    pub(super) fn settle_undos(&mut self) {
        let numbers: HashMap<_, _> = self
            .runs
            .iter()
            .map(|run| (run.id.clone(), run.number))
            .collect();
        let ids: HashMap<_, _> = self
            .runs
            .iter()
            .map(|run| (run.number, run.id.clone()))
            .collect();
        for run in &mut self.runs {
            run.undone_by = None;
            run.finished_by = None;
            let plan = &mut run.plan;
            match &plan.undoes_id {
                Some(id) => plan.undoes = numbers.get(id).copied(),
                // Before format version 3, a plan named the run by its number alone.
                None if run.is_own => {
                    plan.undoes_id = plan.undoes.and_then(|number| ids.get(&number).cloned());
                }
                None => plan.undoes = None,
            }
        }
        for position in 0..self.runs.len() {
            let undo = &self.runs[position];
            if let Some(undone) = self.wholly_undone_by(undo).filter(|_| undo.has_ever_ended) {
                self.mark_undone(undone, undo.number);
            }
        }
        for position in 0..self.runs.len() {
            self.runs[position].finished_by = self.finisher_of(position);
        }
    }

    /// The last of the later runs that between them made every change that this one left.
    fn finisher_of(&self, position: usize) -> Option<u32> {
        let (run, later) = self.runs[position..].split_first()?;
        if run.is_cut_off() || !run.is_interrupted() {
            return None;
        }
        let mut finisher = None;
        for left in run.left().into_iter().filter_map(|id| run.plan.change(id)) {
            let made_it = |other: &&Run| {
                let mut changes = other.plan.changes.iter();
                changes.any(|planned| {
                    planned.change == left.change && other.progress.is_settled(planned)
                })
            };
            finisher = finisher.max(Some(later.iter().find(made_it)?.number));
        }
        finisher
    }

    /// An undo that was planned before its run was finished takes back only a part of it.
    fn wholly_undone_by(&self, undo: &Run) -> Option<u32> {
        let plan = &undo.plan;
        let undone = self.run(plan.undoes?)?;
        let is_whole = plan.change_ids().is_subset(&undo.progress.settled)
            && plan
                .operation_ids()
                .is_subset(&undo.confirmation.operations)
            && !undone.has_sent_since(plan.made_at);
        is_whole.then_some(undone.number)
    }

    fn mark_undone(&mut self, undone: u32, undo: u32) {
        let Some(run) = self.run_mut(undone) else {
            return;
        };
        run.undone_by = Some(undo);
        // To undo an undo puts the first run back in force.
        if let Some(first) = run.plan.undoes.and_then(|number| self.run_mut(number)) {
            first.undone_by.take_if(|by| *by == undone);
        }
    }
}
