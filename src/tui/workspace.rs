//! What the console works on: the account, its policy and history, and what is staged. It knows
//! nothing of pages or cursors.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::analysis::{Analysis, Outdated};
use super::progress::{PassPosition, Progress};
use crate::access_review::{AccessReview, Row, last_closed};
use crate::account::{Account, AccountId};
use crate::activity::Uses;
use crate::app::{Loaded, Memory, open_tasks};
use crate::checks::{Check, Step};
use crate::cost::Usage;
use crate::error::Result;
use crate::facts::{Facts, Inputs};
use crate::hardening::{Figures, Section};
use crate::plan::{Draft, Staged};
use crate::policy::Policy;
use crate::roster::Roster;
use crate::store::journal::History;
use crate::table::values::DayOrder;

/// Goes up with every change to what an analysis or a review is made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(u64);

/// What only the console writes, and therefore reads just once.
#[derive(Debug, Default)]
pub struct Remembered {
    pub progress: Progress,
    /// Where the file of the progress went, if it could not be read.
    pub damaged: Option<PathBuf>,
}

/// Exported files that were chosen in this sitting. They come before the profile's source.
#[derive(Clone, Debug)]
pub struct Exports {
    pub path: PathBuf,
    pub dates: Option<DayOrder>,
}

/// All that an analysis is made from, to be taken to another thread.
#[derive(Clone, Debug)]
pub struct AnalysisOrder {
    pub revision: Revision,
    previous: Analysis,
    outdated: Outdated,
    loaded: Loaded,
    draft: Draft,
    now: Timestamp,
}

impl AnalysisOrder {
    pub fn carry_out(self) -> Analysis {
        let facts = self.loaded.facts_at(self.now);
        self.previous.updated(
            self.outdated,
            facts,
            &self.draft,
            last_closed(self.loaded.access_reviews()),
            &open_tasks(&self.loaded.history().runs),
        )
    }
}

#[derive(Debug, Default)]
pub struct Workspace {
    revision: Revision,
    loaded: Loaded,
    /// The account was read in this sitting, and not taken from the cache.
    is_fresh: bool,
    /// Or the access file, or a review.
    policy_changed_at: Revision,
    history_changed_at: Revision,
    progress: Progress,
    /// `progress` as it was last read or saved.
    saved_progress: Arc<Progress>,
    /// The account whose `progress` this is. `None` until its file has been read.
    progress_of: Option<AccountId>,
    /// `progress` has changed since it was last saved.
    is_unsaved: bool,
    /// It may be of an earlier revision, and then `outdated` says how much of it no longer holds.
    analysis: Analysis,
    outdated: Option<Outdated>,
    /// Something that a page shows has changed since the pages were last told.
    has_news: bool,
    /// Whether there is a warehouse or a folder of exports.
    pub has_data_source: bool,
    pub exports: Option<Exports>,
}

/// Reading.
impl Workspace {
    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn loaded(&self) -> &Loaded {
        &self.loaded
    }

    pub fn account(&self) -> &Account {
        &self.loaded.account
    }

    pub fn is_fresh(&self) -> bool {
        self.is_fresh
    }

    /// How much longer the account may be called up to date, if it may.
    pub fn up_to_date_for(&self, now: Timestamp) -> Option<Duration> {
        const UP_TO_DATE: SignedDuration = SignedDuration::from_mins(5);
        let left = UP_TO_DATE - now.duration_since(self.account().read_at);
        (self.is_fresh && left.is_positive()).then(|| left.unsigned_abs())
    }

    pub fn policy(&self) -> &Policy {
        &self.loaded.policy
    }

    pub fn has_policy_changed(&self, since: Revision) -> bool {
        self.policy_changed_at > since
    }

    pub fn history(&self) -> &History {
        self.loaded.history()
    }

    pub fn access_path(&self) -> Option<&Path> {
        self.loaded.access_path.as_deref()
    }

    pub fn inputs(&self) -> &Inputs {
        self.loaded.inputs()
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn staged(&self) -> &Draft {
        &self.progress.staged
    }

    /// How many operations a review would list. Until that is worked out, how many are staged.
    pub fn staged_count(&self) -> usize {
        match self.analysis.staging().filter(|_| self.is_analysed()) {
            Some(staging) => staging.plan.operations.len(),
            None => self.staged().operations.len(),
        }
    }

    pub fn access_reviews(&self) -> &[AccessReview] {
        self.loaded.access_reviews()
    }

    pub fn facts(&self, now: Timestamp) -> Facts<'_> {
        self.loaded.facts_at(now)
    }

    /// The facts once everything staged is applied.
    pub fn projected(&self, now: Timestamp) -> Facts<'_> {
        match self.analysis.staging() {
            Some(staging) => staging.facts(self.facts(now)),
            None => self.facts(now),
        }
    }
}

/// Taking in what was read.
impl Workspace {
    fn revise(&mut self, outdated: Outdated) {
        self.revision.0 += 1;
        self.outdated = Some(
            self.outdated
                .map_or(outdated, |earlier| earlier.min(outdated)),
        );
        self.has_news = true;
    }

    /// From the cache, or as far as it has been read.
    pub fn set_provisional_account(&mut self, account: Arc<Account>) {
        self.loaded.account = account;
        self.revise(Outdated::Everything);
    }

    /// Only one job runs at a time, so no newer account can have arrived meanwhile.
    pub fn set_fresh_account(&mut self, account: Arc<Account>) {
        self.set_provisional_account(account);
        self.is_fresh = true;
    }

    pub fn set_policy(&mut self, policy: Arc<Policy>) {
        self.loaded.policy = policy;
        self.revise(Outdated::Everything);
        self.policy_changed_at = self.revision;
    }

    /// Takes what a job that began at `since` read, unless the workspace has something newer. False
    /// if it has: the job may have written there too, so the files must be read again.
    #[must_use]
    pub fn merge(&mut self, memory: Memory, since: Revision) -> bool {
        if self.has_policy_changed(since) || self.history_changed_at > since {
            return false;
        }
        let loaded = &self.loaded;
        let is_policy_news = memory.policy != loaded.policy
            || memory.access != loaded.inputs().access
            || memory.reviews != *loaded.access_reviews();
        self.loaded.set_memory(memory);
        self.revise(Outdated::Everything);
        self.history_changed_at = self.revision;
        if is_policy_news {
            self.policy_changed_at = self.revision;
        }
        true
    }

    /// Only at the first sight of an account. After that, what is in memory is newer than the
    /// files.
    pub fn recall(&mut self, remembered: Remembered) {
        let id = Some(self.account().id.clone());
        if self.progress_of == id {
            return;
        }
        self.progress_of = id;
        self.saved_progress = Arc::new(remembered.progress.clone());
        self.progress = remembered.progress;
        self.revise(Outdated::Everything);
    }

    pub fn set_usage(&mut self, usage: Option<Result<Arc<Usage>, String>>) {
        self.loaded.set_usage(usage);
        self.revise(Outdated::Everything);
    }

    pub fn set_uses(&mut self, uses: Option<Arc<Uses>>) {
        self.loaded.set_uses(uses);
        self.revise(Outdated::Everything);
    }

    pub fn set_roster(&mut self, roster: Roster) {
        self.loaded.set_roster(Arc::new(roster));
        self.revise(Outdated::Everything);
    }

    pub fn set_directory_failure(&mut self, why: String) {
        self.loaded.set_directory_failure(why);
        self.revise(Outdated::Everything);
    }

    /// For when a finding has come about by the clock alone.
    pub fn note_passing_of_time(&mut self) {
        self.revise(Outdated::Everything);
    }
}

/// Staging, and the progress of the pass and of the access review.
impl Workspace {
    fn touch_progress(&mut self) {
        self.is_unsaved = true;
        self.has_news = true;
    }

    fn restage(&mut self, changed: &Staged) {
        let step = changed.step().filter(|_| changed.label().is_none());
        self.revise(step.map_or(Outdated::AllSteps, Outdated::StepsAfter));
        self.touch_progress();
    }

    pub fn stage(&mut self, staged: Staged) {
        self.progress.steps_worked.extend(staged.step());
        self.restage(&staged);
        for replaced in self.progress.staged.add(staged) {
            self.restage(&replaced);
        }
    }

    /// Gives how many operations went.
    pub fn unstage(&mut self, mut unwanted: impl FnMut(&Staged) -> bool) -> usize {
        let operations = &mut self.progress.staged.operations;
        let gone: Vec<_> = operations
            .extract_if(.., |staged| unwanted(staged))
            .collect();
        for staged in &gone {
            self.restage(staged);
        }
        gone.len()
    }

    /// Unstages these operations, each once. What was staged besides them stays.
    pub fn unstage_each(&mut self, operations: &[Staged]) -> usize {
        let mut pending: Vec<&Staged> = operations.iter().collect();
        self.unstage(|staged| {
            let position = pending.iter().position(|other| *other == staged);
            position.map(|position| pending.remove(position)).is_some()
        })
    }

    /// `before` is how many findings each check has.
    pub fn restart_pass(&mut self, before: BTreeMap<Check, usize>, figures: Figures) {
        self.progress.before = before;
        self.progress.figures = Some(figures);
        self.progress.steps_worked.clear();
        self.progress.steps_done.clear();
        self.progress.seconds_spent = 0;
        self.move_to(PassPosition::At(Step::People));
    }

    pub fn move_to(&mut self, position: PassPosition) {
        self.progress.position = Some(position);
        self.touch_progress();
    }

    pub fn work_on(&mut self, step: Step) {
        self.progress.steps_worked.insert(step);
        self.touch_progress();
    }

    /// `today` goes by the labels as they will be.
    pub fn recount_prod(&mut self, today: Figures) {
        self.progress.figures = self
            .progress
            .figures
            .map(|figures| figures.relabelled(today));
        self.touch_progress();
    }

    pub fn finish_step(&mut self, step: Step) {
        self.progress.steps_done.insert(step);
        self.move_to(PassPosition::after(step));
    }

    /// The time is saved along with the next change, or on leaving.
    pub fn spend(&mut self, seconds: u64) {
        self.progress.seconds_spent += seconds;
    }

    /// In place of any earlier rulings on the same access.
    pub fn rule(&mut self, rows: Vec<Row>) {
        let ruled: HashSet<_> = rows.iter().map(|row| &row.access).collect();
        self.progress
            .decisions
            .retain(|earlier| !ruled.contains(&earlier.access));
        self.progress.decisions.extend(rows);
        self.touch_progress();
    }

    pub fn forget_rulings(&mut self) {
        self.progress.decisions.clear();
        self.touch_progress();
    }

    /// Has the progress saved even if only the time has changed.
    pub fn close(&mut self) {
        self.is_unsaved |= self.progress != Progress::default();
    }

    /// The progress as it was last saved and as it is now, if it is to be saved. A file that has
    /// not been read is never overwritten.
    pub fn take_unsaved(&mut self) -> Option<[Arc<Progress>; 2]> {
        let is_known = self.progress_of.as_ref() == Some(&self.account().id)
            && !self.account().id.as_str().is_empty();
        if !std::mem::take(&mut self.is_unsaved) || !is_known {
            return None;
        }
        let progress = Arc::new(self.progress.clone());
        let base = std::mem::replace(&mut self.saved_progress, progress.clone());
        Some([base, progress])
    }

    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }
}

/// What is derived from it.
impl Workspace {
    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    pub fn is_analysed(&self) -> bool {
        self.outdated.is_none()
    }

    pub fn is_advice_current(&self, section: Section) -> bool {
        self.outdated
            .is_none_or(|outdated| !outdated.covers(section))
    }

    /// `None` while the analysis is current.
    pub fn analysis_order(&self, now: Timestamp) -> Option<AnalysisOrder> {
        Some(AnalysisOrder {
            revision: self.revision,
            outdated: self.outdated?,
            previous: self.analysis.clone(),
            loaded: self.loaded.clone(),
            draft: self.staged().clone(),
            now,
        })
    }

    /// An analysis of an old revision is dropped.
    pub fn accept(&mut self, analysis: Analysis, of: Revision) {
        if of == self.revision {
            self.analysis = analysis;
            self.outdated = None;
            self.has_news = true;
        }
    }
}
