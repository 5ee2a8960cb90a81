//! All the runs of one account, and what they say about one another.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::entry::Entry;
use super::{Run, credentials};
use crate::account::{Holder, Object, User};
use crate::error::{Error, Result};
use crate::plan::{Change, Departed, Plan};

/// What tells one plan from another, so that applying the same file again continues its run.
fn digest(plan: &Plan) -> String {
    let identity = (
        &plan.account,
        plan.made_at,
        &plan.operations,
        &plan.changes,
        &plan.tasks,
    );
    credentials::digest(serde_json::to_vec(&identity).unwrap_or_default())
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// Oldest first.
    pub runs: Vec<Run>,
}

impl History {
    pub fn run(&self, number: u32) -> Option<&Run> {
        self.runs.iter().rfind(|run| run.number == number)
    }

    pub fn find_run(&self, number: u32) -> Result<&Run> {
        self.run(number).ok_or_else(|| {
            Error::input(format!("there is no run {number}")).hint("`fivekeep history` lists them.")
        })
    }

    /// The run that applying this plan continues. A plan that was undone starts a new one.
    pub fn run_of(&self, plan: &Plan) -> Option<&Run> {
        let digest = digest(plan);
        let latest = self.runs.iter().rfind(|run| run.digest == digest);
        latest.filter(|run| run.undone_by.is_none())
    }

    /// Whom other runs have offboarded since the state of things that this plan goes back to: when
    /// it was made or, for an undo, the run that it takes back.
    pub fn departed_since(&self, plan: &Plan) -> Departed {
        let undone = plan.undoes.and_then(|number| self.run(number));
        let since = undone.map_or(plan.made_at, |run| run.began_at);
        let own = [plan.undoes, self.run_of(plan).map(|run| run.number)];
        let mut departed = Departed::default();
        for run in &self.runs {
            let reinstating = run.reinstated_by.and_then(|number| self.run(number));
            let put_in_force_by = reinstating.unwrap_or(run);
            if run.undone_by.is_some()
                || put_in_force_by.confirmed_at < since
                || own.contains(&Some(run.number))
                || own.contains(&Some(put_in_force_by.number))
            {
                continue;
            }
            for leaver in run.leavers() {
                departed.add(leaver, run.number);
            }
        }
        departed
    }

    /// The addresses, in lower case, of those who were offboarded and whom no later run has invited
    /// or given a role. To come back through single sign-on does not count.
    pub fn offboarded(&self) -> BTreeSet<String> {
        let mut leavers: Vec<&User> = Vec::new();
        for run in self.runs.iter().filter(|run| run.undone_by.is_none()) {
            for (_, intent) in run.written() {
                leavers.retain(|leaver| match &intent.change {
                    Change::InviteUser { email, .. } => !email.eq_ignore_ascii_case(&leaver.email),
                    Change::Role {
                        holder: Holder::User(id),
                        from: None,
                        ..
                    } => *id != leaver.id,
                    _ => true,
                });
            }
            leavers.extend(run.leavers().map(|leaver| &leaver.user));
        }
        leavers
            .iter()
            .map(|leaver| leaver.email.to_lowercase())
            .collect()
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
        self.runs.iter_mut().rfind(|run| run.number == number)
    }

    pub(super) fn add(&mut self, number: u32, entry: Entry, at: Timestamp, by: String) {
        if let Entry::Begun(plan) = entry {
            let digest = digest(&plan);
            self.runs.push(Run::begin(number, *plan, digest, at, by));
            return;
        }
        let Some(run) = self.run_mut(number) else {
            return;
        };
        let ends = matches!(entry, Entry::Ended { .. });
        run.add(entry, at);
        if ends
            && let Some(undo) = self.run(number)
            && let Some(undone) = self.wholly_undone_by(undo)
        {
            self.mark_undone(undone, number);
        }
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
        for run in &mut self.runs {
            if run.number == undone {
                run.undone_by = Some(undo);
            } else if run.undone_by == Some(undone) {
                // To undo an undo puts the first run back in force.
                run.undone_by = None;
                run.reinstated_by = Some(undo);
            }
        }
    }
}
