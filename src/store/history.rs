//! All the runs of one account, and what they say about one another.

use jiff::Timestamp;

use super::{Run, credentials, entry::Entry};
use crate::{
    account::Object,
    error::{Error, Result},
    plan::{Departed, Plan},
};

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
            if run.undone_by.is_some()
                || run.confirmed_at < since
                || own.contains(&Some(run.number))
            {
                continue;
            }
            for leaver in run.leavers() {
                departed.add(&leaver.user, run.number);
            }
        }
        departed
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
            && let Some(undone) = run.plan.undoes
            && run.plan.change_ids().is_subset(&run.progress.settled)
            && run
                .plan
                .operation_ids()
                .is_subset(&run.confirmation.operations)
        {
            self.mark_undone(undone, number);
        }
    }

    fn mark_undone(&mut self, undone: u32, undo: u32) {
        for run in &mut self.runs {
            if run.number == undone {
                run.undone_by = Some(undo);
            } else if run.undone_by == Some(undone) {
                // To undo an undo puts the first run back in force.
                run.undone_by = None;
            }
        }
    }
}
