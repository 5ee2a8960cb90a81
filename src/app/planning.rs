//! From a request, a draft or a saved plan to its review, on a fresh read of the account.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::access::takes_from_many;
use super::kept_read::Reuse;
use super::review::Note;
use super::staging::beyond_jobs;
use super::{Freshness, Loaded, Request, Review, Session, verify};
use crate::account::{Account, Need};
use crate::checks::{Check, Input};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::fivetran;
use crate::plan::{Compiled, Draft, Ids, Plan, Staged};
use crate::store::journal::History;
use crate::store::{Observed, Run};

/// What a request does about a run of the same operations that was cut off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unfinished {
    Resume,
    /// The plan is only to be saved.
    LeaveAlone,
}

/// A plan, and what to know about it.
pub(super) type Planned = (Compiled, Vec<Note>);

impl Session {
    /// Reviews a plan that was made earlier.
    pub async fn review(&self, plan: Plan) -> Result<Review> {
        self.client()?;
        let mut loaded = self.load_outline().await?;
        if loaded.account.id == plan.account && loaded.account.is_complete() {
            let needs = needs_of(&plan, loaded.history().run_of(&plan), &loaded.account);
            self.deepen_reusing(&mut loaded, &needs, Reuse::ToLeaveRoomForWrites)
                .await?;
        }
        self.review_on(plan, loaded).await
    }

    /// `known` is the reading on which it was staged, with any roster that was given.
    pub async fn review_draft(&self, draft: &Draft, known: &Loaded) -> Result<Review> {
        let mut loaded = self.read_for_planning().await?;
        loaded.adopt_leavers_of(known);
        self.deepen(&mut loaded, &draft.needs()).await?;
        let compile = |facts: Facts| Ok((knowingly(draft, facts, &draft.title()), Vec::new()));
        let mut review = self.plan_on(loaded, compile).await?;
        let mut findings = draft.operations.iter().filter_map(Staged::finding);
        if findings.any(|finding| finding.check == Check::AccessDiffers) {
            review.notes.extend(takes_from_many(
                &review.plan.access_diff,
                &review.loaded.account,
            ));
        }
        Ok(review)
    }

    /// Continues a run that was cut off only if its operations are the very ones that are asked
    /// for. Any other such run is named, and left alone.
    pub async fn review_request(
        &self,
        request: &Request<'_>,
        unfinished: Unfinished,
    ) -> Result<Review> {
        let mut loaded = self.read_for_request(request).await?;
        let history = loaded.history().clone();
        let compile = |facts: Facts| {
            let resolved = request.resolve(facts)?;
            let notes = resolved.cautions.into_iter().map(Note::Caution).collect();
            Ok((knowingly(&resolved.draft, facts, &request.title), notes))
        };

        let mut others = Vec::new();
        let cut_off = history
            .runs
            .iter()
            .rev()
            .filter(|run| run.is_own && run.is_cut_off());
        for run in cut_off.filter(|_| unfinished == Unfinished::Resume) {
            let needs = needs_of(&run.plan, Some(run), &loaded.account);
            self.deepen(&mut loaded, &needs).await?;
            let start = before(run, &history, &loaded.account);
            let asked: Result<Planned> = compile(loaded.facts().with(&start));
            let is_the_same = asked.is_ok_and(|(asked, _)| asked.plan.means_the_same_as(&run.plan));
            if is_the_same && !history.is_overtaken(run) {
                return self.review_on(run.plan.clone(), loaded).await;
            }
            others.push(Note::UnfinishedRun {
                number: run.number,
                title: run.plan.title.clone(),
            });
        }

        request.ensure_means_no_namesake(&loaded.account, &history)?;
        if request.is_about_everything() {
            self.add_directory(&mut loaded).await;
        }
        let mut review = self
            .plan_on(loaded, compile)
            .await
            .map_err(|error| with_notes(error, &others))?;
        review.notes.extend(others);
        Ok(review)
    }

    async fn read_for_request(&self, request: &Request<'_>) -> Result<Loaded> {
        if request.is_about_everything() {
            let loaded = self.read_whole(|_| {}).await?;
            ensure_complete(&loaded.account)?;
            return Ok(loaded);
        }
        let mut loaded = self.read_for_planning().await?;
        let needs = request.needs(&loaded.account);
        self.deepen(&mut loaded, &needs).await?;
        // A name that means nobody here may be of someone whom an unfinished run has deleted.
        if let Ok(resolved) = request.resolve(loaded.facts()) {
            self.deepen(&mut loaded, &resolved.draft.needs()).await?;
        }
        Ok(loaded)
    }

    /// The outline, and what the guards need.
    pub(super) async fn read_for_planning(&self) -> Result<Loaded> {
        self.client()?;
        let loaded = self.load_outline().await?;
        loaded.folder.ensure_unrivalled(loaded.facts().today())?;
        ensure_complete(&loaded.account)?;
        Ok(loaded)
    }

    /// If the plan turns out to rest on something unread, that is read, and it is made again.
    pub(super) async fn plan_on(
        &self,
        mut loaded: Loaded,
        compile: impl Fn(Facts) -> Result<Planned>,
    ) -> Result<Review> {
        loop {
            let (compiled, notes) = compile(loaded.facts())?;
            let mut needs = needs_of(&compiled.plan, None, &loaded.account);
            needs.extend(compiled.plan.needs_for_managers(&loaded.account));
            if self.deepen(&mut loaded, &needs).await?
                || self.ask_directory(&compiled.plan, &mut loaded).await
            {
                continue;
            }
            // An offboarding's record says what else the leaver created, and what their connections
            // cost.
            if !compiled.plan.leavers.is_empty() && loaded.inputs().installations.is_empty() {
                loaded.set_installations(fivetran::installations(self.client()?).await);
                let usage = self.usage_or_why_not(Freshness::Cached).await;
                loaded.set_usage(usage.map(|usage| usage.map(Arc::new)));
                continue;
            }

            let cautions = beyond_jobs(&compiled, loaded.facts());
            let mut review = self.review_on(compiled.plan, loaded).await?;
            review.left_out = compiled.left_out;
            review.notes.extend(notes);
            review.notes.extend(cautions.into_iter().map(Note::Caution));
            review
                .notes
                .extend(compiled.cancelled.into_iter().map(Note::Cancelled));
            return Ok(review);
        }
    }

    /// The directory is as much to read as the account, so it is asked only about a plan that gives
    /// something. False if that was not needed, or has been done.
    async fn ask_directory(&self, plan: &Plan, loaded: &mut Loaded) -> bool {
        let is_due =
            self.has_directory() && !loaded.inputs().has(Input::Roster) && plan.gives_anything();
        if is_due {
            self.add_directory(loaded).await;
        }
        is_due
    }

    async fn review_on(&self, plan: Plan, mut loaded: Loaded) -> Result<Review> {
        self.ask_directory(&plan, &mut loaded).await;
        loaded.folder.ensure_unrivalled(loaded.facts().today())?;
        Review::new(plan, loaded, Timestamp::now())
    }
}

/// Compiles what a person has just asked for. Its review tells them of each revocation that it
/// reverses, so it may reverse them all.
fn knowingly(draft: &Draft, facts: Facts, title: &str) -> Compiled {
    let mut compiled = draft.compile(facts, title);
    compiled.plan.allow_reversals(facts, |_| true);
    compiled
}

pub fn ensure_complete(account: &Account) -> Result<()> {
    let Some(why) = account.why_partial() else {
        return Ok(());
    };
    Err(
        Error::unfinished(format!("cannot plan on half an account: {why}"))
            .hint("Nothing was written. `fivekeep doctor` shows what this key can read."),
    )
}

/// `run` is the plan's own, if it has begun.
fn needs_of(plan: &Plan, run: Option<&Run>, account: &Account) -> BTreeSet<Need> {
    match run {
        Some(run) => plan.needs(account, run.progress.ids.clone(), &run.verified_in_part),
        None => plan.needs(account, Ids::default(), &BTreeSet::new()),
    }
}

/// The account without what `run` has written. A request means what it means there: the user whom
/// the run deleted can be found, and the name of the key that it created is free.
fn before(run: &Run, history: &History, account: &Account) -> Account {
    let now = Timestamp::now();
    let mut start = account.clone();
    for (intent, made) in verify::landed_writes(run, history, account, now)
        .into_iter()
        .rev()
    {
        match &intent.before {
            Observed::User(user) => {
                start.users.insert(user.id.clone(), user.clone());
            }
            Observed::Key(key) => {
                start.keys.insert(key.id.clone(), key.clone());
            }
            _ => {
                if let Some(inverse) = made.inverse() {
                    inverse.project(&mut start, now);
                }
            }
        }
    }
    // A colleague or the identity provider may have deleted a leaver meanwhile.
    for leaver in &run.plan.leavers {
        if leaver.find_in(&start).is_none() {
            start
                .users
                .insert(leaver.user.id.clone(), leaver.user.clone());
        }
    }
    start
}

fn with_notes(mut error: Error, notes: &[Note]) -> Error {
    for note in notes {
        let earlier = error.hint.take().map(|hint| hint + " ");
        error = error.hint(format!("{}{note}", earlier.unwrap_or_default()));
    }
    error
}
