//! What a run tells as it goes, and at its end.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;

use crate::app::{Decisions, Departure, Loaded, OpenTask, OperationState};
use crate::error::Exit;
use crate::plan::{ChangeId, OperationId, RunId};
use crate::secret::Credentials;
use crate::store::Outcome;
use crate::text;

/// A secret that has to be shown, because nothing else has it.
#[derive(Clone, Debug)]
pub struct NewSecret {
    pub key_name: String,
    pub credentials: Credentials,
    /// Why it did not reach the place that was chosen.
    pub trouble: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Update {
    Working(ChangeId),
    Finished(ChangeId, Outcome),
    Secret(NewSecret),
}

/// How far a run has got.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    done: usize,
    total: usize,
    began_at: Timestamp,
}

impl Pace {
    pub fn new(decisions: &Decisions, now: Timestamp) -> Self {
        let total = decisions
            .writes_of(&decisions.in_state(&OperationState::Confirmed))
            .len();
        Self {
            done: 0,
            total,
            began_at: now,
        }
    }

    pub fn note(&mut self, update: &Update) {
        if let Update::Finished(..) = update {
            self.done = (self.done + 1).min(self.total);
        }
    }

    /// From 0 to 1.
    pub fn ratio(self) -> f64 {
        self.done as f64 / self.total.max(1) as f64
    }

    /// "61 of 148 changes · about 20 s left". The first few changes say nothing about the time.
    pub fn words(self, now: Timestamp) -> String {
        const ENOUGH_TO_GO_BY: usize = 3;
        let words = format!("{} of {}", self.done, text::count(self.total, "change"));
        if self.done < ENOUGH_TO_GO_BY {
            return words;
        }
        let spent = now.duration_since(self.began_at).as_secs_f64();
        match (spent / self.ratio() - spent).ceil() as u64 {
            seconds @ ..120 => format!("{words} · about {seconds} s left"),
            seconds => format!("{words} · about {} min left", seconds / 60),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Report {
    pub run: u32,
    pub run_id: RunId,
    /// Every change that the run accounts for. `None` is one that was not reached.
    pub outcomes: BTreeMap<ChangeId, Option<Outcome>>,
    /// What became of each operation, in a word or two.
    pub results: BTreeMap<OperationId, &'static str>,
    /// How many operations are whole, and how many were confirmed and are not.
    pub operations_done: usize,
    pub operations_left: usize,
    /// The operations of which nothing went ahead though they were not skipped, and why.
    pub held: BTreeMap<OperationId, String>,
    /// Why the run stopped early, or could not be verified.
    pub stopped: Option<String>,
    /// Whether a secret of this attempt did not reach the place that was chosen for it.
    pub secret_lost: bool,
    /// Between the review and what was read back.
    pub differences: Vec<String>,
    pub departures: Vec<Departure>,
    /// The addresses of those whose offboarding was skipped or held back.
    pub not_offboarded: Vec<String>,
    pub tasks: Vec<OpenTask>,
    /// The document for the identity provider's administrator.
    pub idp_request: Option<PathBuf>,
    /// What could not be written into the account's folder, and why.
    pub unsaved: Vec<String>,
    /// Its next plan would take the run back. A missing record, by contrast, is written again.
    pub is_access_file_behind: bool,
    /// The files of the account's folder that it wrote.
    pub to_commit: Vec<PathBuf>,
    /// The same as someone would give them to `git add`.
    pub to_commit_in_short: Vec<String>,
    /// The account and the policy as the run left them.
    pub loaded: Loaded,
}

impl Report {
    /// How many changes are not made.
    pub fn left(&self) -> usize {
        let is_left =
            |outcome: &&Option<Outcome>| !outcome.as_ref().is_some_and(Outcome::is_settled);
        self.outcomes.values().filter(is_left).count()
    }

    /// Whether another attempt could get further. What was held back needs a new plan instead.
    pub fn can_continue(&self) -> bool {
        let is_open = |outcome: &Option<Outcome>| match outcome {
            Some(Outcome::Held(_)) => false,
            Some(outcome) => !outcome.is_settled(),
            None => true,
        };
        self.stopped.is_some() || self.outcomes.values().any(is_open)
    }

    pub fn exit(&self) -> Exit {
        let is_whole = self.stopped.is_none()
            && self.left() == 0
            && self.held.is_empty()
            && !self.is_access_file_behind;
        let all_gone = self
            .departures
            .iter()
            .all(|departure| departure.remaining.is_nothing());
        if !is_whole || !all_gone || !self.not_offboarded.is_empty() || self.secret_lost {
            Exit::Unfinished
        } else if self.differences.is_empty() {
            Exit::Done
        } else {
            Exit::Findings
        }
    }

    pub fn summary(&self) -> String {
        let run = self.run;
        let left = self.operations_left;
        let changes = text::count(self.outcomes.len() - self.left(), "change");
        let done = format!(
            "{} ({changes})",
            text::count(self.operations_done, "operation")
        );
        if let Some(why) = &self.stopped {
            let how = match why.strip_prefix("stopped ") {
                Some(_) => why.clone(),
                None => format!("stopped: {why}"),
            };
            return format!("Run {run} {how}. {done} done, {left} left.");
        }
        if !self.differences.is_empty() {
            let differences = text::count(self.differences.len(), "difference");
            return format!(
                "Run {run}: {done} done, {left} not made. Reading back found {differences} from \
                 the review."
            );
        }
        if left > 0 {
            return format!("Run {run}: {done} done, {left} not made.");
        }
        if !self.held.is_empty() {
            let held = text::count(self.held.len(), "operation");
            return format!("Run {run}: {done} done, {held} held back.");
        }
        if self.secret_lost {
            return format!("Run {run}: {done} done, but a new secret did not reach its place.");
        }
        if self.idp_request.is_some() {
            return format!(
                "Run {run}: {done} done and read back. The rest is for the identity provider."
            );
        }
        format!(
            "Run {run}: {done} done. Read back from Fivetran, access is exactly as the review \
             showed."
        )
    }
}
