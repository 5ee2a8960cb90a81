//! From a request, a draft or a saved plan to its review, on a fresh read of the account.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Freshness, Loaded, Request, Review, Session, review::Note, verify};
use crate::{
    account::{Account, UserId},
    checks::{CheckInputs, Facts},
    error::{Error, Result},
    plan::{Compiled, Draft, Plan},
    store::{Observed, Run, journal::History},
};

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
        let loaded = self.read(plan.users(), |_| {}).await?;
        self.review_on(plan, loaded)
    }

    pub async fn review_draft(&self, draft: &Draft) -> Result<Review> {
        let loaded = self.read_for_planning(draft.users()).await?;
        let compile = |facts: Facts| Ok((draft.compile(facts, &draft.title()), Vec::new()));
        self.plan_on(loaded, compile).await
    }

    /// Continues a run that was cut off only if its operations are the very ones that are asked
    /// for. Any other such run is named, and left alone.
    pub async fn review_request(
        &self,
        request: &Request,
        unfinished: Unfinished,
    ) -> Result<Review> {
        let mut loaded = self.read_for_planning(BTreeSet::new()).await?;
        let history = self.history(&loaded.account.id)?;
        let compile = |facts: Facts| {
            let resolved = request.resolve(facts)?;
            let notes = resolved.cautions.into_iter().map(Note::Caution).collect();
            Ok((resolved.draft.compile(facts, &request.title()), notes))
        };

        let mut others = Vec::new();
        let cut_off = history.runs.iter().rev().filter(|run| run.is_cut_off());
        for run in cut_off.filter(|_| unfinished == Unfinished::Resume) {
            self.deepen(&mut loaded, &run.plan.users()).await?;
            let start = before(run, &history, &loaded.account);
            let asked: Result<Planned> = compile(loaded.facts().with(&start));
            let is_the_same = asked.is_ok_and(|(asked, _)| asked.plan.means_the_same_as(&run.plan));
            if is_the_same && !history.is_overtaken(run) {
                return self.review_on(run.plan.clone(), loaded);
            }
            others.push(Note::UnfinishedRun {
                number: run.number,
                title: run.plan.title.clone(),
            });
        }

        request.ensure_means_no_namesake(&loaded.account, &history)?;
        let mut review = self
            .plan_on(loaded, compile)
            .await
            .map_err(|error| with_notes(error, &others))?;
        review.notes.extend(others);
        Ok(review)
    }

    pub(super) async fn read_for_planning(&self, focus: BTreeSet<UserId>) -> Result<Loaded> {
        let loaded = self.read(focus, |_| {}).await?;
        if let Some(why) = loaded.account.why_partial() {
            return Err(
                Error::unfinished(format!("cannot plan on half an account: {why}"))
                    .hint("`fivekeep doctor` shows what this key can read."),
            );
        }
        Ok(loaded)
    }

    /// If the plan changes someone whose grants were only presumed, they are read, and it is made
    /// again.
    pub(super) async fn plan_on(
        &self,
        mut loaded: Loaded,
        compile: impl Fn(Facts) -> Result<Planned>,
    ) -> Result<Review> {
        let mut inputs = CheckInputs::default();
        let mut has_asked_for_usage = false;
        loop {
            let (compiled, notes) = compile(Facts {
                inputs: &inputs,
                ..loaded.facts()
            })?;
            if self.deepen(&mut loaded, &compiled.plan.users()).await? {
                continue;
            }
            // An offboarding's record says what the leaver's connections cost.
            if !compiled.plan.leavers.is_empty() && !has_asked_for_usage && self.has_data_source() {
                has_asked_for_usage = true;
                inputs.usage = self.usage_for_checks(Freshness::Cached).await;
                continue;
            }
            let mut review = self.review_on(compiled.plan, loaded)?;
            review.left_out = compiled.left_out;
            review.notes.extend(notes);
            review
                .notes
                .extend(compiled.cancelled.into_iter().map(Note::Cancelled));
            return Ok(review);
        }
    }

    fn review_on(&self, plan: Plan, loaded: Loaded) -> Result<Review> {
        let history = self.history(&loaded.account.id)?;
        Review::new(
            plan,
            loaded,
            &history,
            self.policy_file.describe(),
            Timestamp::now(),
        )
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
