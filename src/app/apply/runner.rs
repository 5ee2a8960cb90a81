//! One attempt at a run. For each change: re-read, judge, journal, write, read back.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::fresh::FreshReads;
use super::reads::{
    Costs, {self},
};
use super::report::Update;
use super::{IfQuotaShort, placeholder};
use crate::account::{Account, Role};
use crate::app::{Decisions, Session, verify};
use crate::error::{Error, Result};
use crate::fivetran::{
    Client, Failure, Part, Request, {self},
};
use crate::log::OrLog;
use crate::plan::{
    Change, ChangeId, Hold, Judge, OperationId, PlanProgress, PlannedChange, Verdict,
};
use crate::secret::Credentials;
use crate::store::journal::{Journal, JournalEntry};
use crate::store::{Confirmation, Intent, Observed, Outcome};

/// How often one attempt sends a write that read-backs show not to have landed.
const SENDS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(250);
/// How long after a write Fivetran's lists get to show it.
const LAG: SignedDuration = SignedDuration::from_secs(3);
/// After this long, a creation that Fivetran accepted and has never shown did not happen.
const NEVER_LANDED: SignedDuration = SignedDuration::from_mins(10);

/// Why a run cannot go on.
pub enum Halt {
    /// For this reason. It can be resumed.
    Stopped(String),
    Journal(Error),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Stopped(failure.to_string())
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Journal(error)
    }
}

/// Creations and deletions are read back from the account's lists, which can lag.
fn may_show_late(change: &Change) -> bool {
    change.happens_once() || change.deletes().is_some()
}

pub struct Runner<'a> {
    pub session: &'a Session,
    pub client: Client,
    pub if_short: IfQuotaShort,
    /// The operations for which the quota has no room in this attempt.
    pub left_for_later: BTreeSet<OperationId>,
    pub fresh: FreshReads,
    pub journal: Journal,
    pub run: u32,
    pub decisions: &'a Decisions,
    pub confirmation: &'a Confirmation,
    pub judge: Judge<'a>,
    pub progress: PlanProgress,
    /// Kept current by every read.
    pub account: Account,
    /// The changes to verify at the end, with real ids.
    pub made: Vec<Change>,
    pub secret_lost: bool,
    /// An error means that the update reached nobody, which matters only for a secret.
    pub tell: &'a (dyn Fn(Update) -> io::Result<()> + Sync),
}

impl Runner<'_> {
    /// Goes through the plan, then verifies it.
    pub async fn run(&mut self) -> Result<(), Halt> {
        self.record_end_dates()?;
        let written = self.write_all().await;
        // What is whole gets its policy edits, even if the rest was cut off.
        if !matches!(written, Err(Halt::Journal(_))) {
            self.edit_policy()?;
        }
        written?;

        let differences = self.verify().await?;
        if self.left_for_later.is_empty() {
            return Ok(self
                .journal
                .append(self.run, JournalEntry::Ended { differences })?);
        }
        self.journal
            .append(self.run, JournalEntry::EndedInPart { differences })?;
        Err(Halt::Stopped(
            "no more operations fit into this hour's quota".into(),
        ))
    }

    /// Reads again all that was touched. Gives where that departs from the review.
    async fn verify(&mut self) -> Result<Vec<String>, Failure> {
        if self.if_short == IfQuotaShort::Wait {
            self.client = self.client.waiting();
        }
        let review = self.decisions.review();
        let leavers = reads::leavers_to_verify(review, self.confirmation, &self.left_for_later);
        let parts = verify::parts(&self.made, leavers.into_iter(), &self.account);
        // The list of users may leave someone out, so asking by id must have the last word.
        let (by_id, lists): (Vec<_>, Vec<_>) = parts
            .into_iter()
            .partition(|part| matches!(part, Part::User(_)));
        self.refresh(lists).await?;
        self.refresh(by_id).await?;
        let now = Timestamp::now();
        Ok(verify::differences(
            &review.loaded.account,
            &self.made,
            &self.account,
            now,
        ))
    }

    /// A change's reads, write and read-back belong together, so any wait comes before them.
    async fn make_room_for(&mut self, planned: &PlannedChange) -> Result<(), Failure> {
        if self.if_short != IfQuotaShort::Wait {
            return Ok(());
        }
        let requests =
            Costs::new(self.decisions, self.confirmation, &self.client).of_change(planned);
        if self
            .client
            .quota()
            .is_some_and(|quota| quota.calls_for_a_wait(requests))
        {
            self.fresh.forget();
            self.client.wait_for_quota(requests).await?;
        }
        Ok(())
    }

    async fn write_all(&mut self) -> Result<(), Halt> {
        let unconfirmed = self.settle_doubts().await?;
        for planned in &self.judge.plan.changes {
            let is_due = self.confirmation.changes.contains(&planned.id)
                && !self.progress.is_settled(planned)
                && !unconfirmed.contains(&planned.id)
                && !reads::is_left_for_later(planned, &self.left_for_later);
            if !is_due {
                continue;
            }
            if self.client.stop.is_cancelled() {
                return Err(Failure::Stopped.into());
            }
            self.make_room_for(planned).await?;
            (self.tell)(Update::Working(planned.id)).or_log("the run's progress was not shown");
            // What the review held back was not in the diff that it showed, so it stays held
            // whatever happens now.
            let reviewed = self.decisions.rehearsal().writes.get(&planned.id);
            match reviewed.and_then(Verdict::hold) {
                Some(hold) => self.record(planned, Outcome::Held(hold.to_string()))?,
                None => self.attempt(planned).await?,
            }
        }
        Ok(())
    }

    pub(super) async fn refresh(
        &mut self,
        parts: impl IntoIterator<Item = Part>,
    ) -> Result<(), Failure> {
        let parts = Vec::from_iter(parts);
        fivetran::refresh(&self.client, &mut self.account, parts.clone()).await?;
        self.fresh.note_read(parts);
        // A list that lags must not bring back what this run has proven gone.
        for change in &self.made {
            if change
                .deletes()
                .is_some_and(|gone| self.account.contains(&gone))
            {
                change.project(&mut self.account, Timestamp::now());
            }
        }
        Ok(())
    }

    fn landed(&self, intent: &Intent) -> Option<Outcome> {
        verify::landed(
            intent,
            &self.account,
            &self.journal.history,
            Timestamp::now(),
        )
    }

    async fn read_back(&mut self, intent: &Intent) -> Result<Option<Outcome>, Failure> {
        self.refresh([Part::showing(&intent.change)]).await?;
        Ok(self.landed(intent))
    }

    /// Reads back until the write shows, or the lists have had their time since `sent_at`.
    async fn wait_for(
        &mut self,
        intent: &Intent,
        sent_at: Timestamp,
    ) -> Result<Option<Outcome>, Failure> {
        // The journal's time may be from a clock that has been set back since.
        let deadline = sent_at.min(Timestamp::now()) + LAG;
        let mut pause = PAUSE;
        loop {
            let is_last = Timestamp::now() >= deadline;
            let outcome = self.read_back(intent).await?;
            if outcome.is_some() || is_last {
                return Ok(outcome);
            }
            let left = deadline.duration_since(Timestamp::now());
            tokio::time::sleep(pause.min(left.try_into().unwrap_or_default())).await;
            pause *= 2;
        }
    }

    /// Finds out what became of the writes that an earlier attempt sent and never heard of again.
    /// Gives those that must not be sent again although they do not show.
    async fn settle_doubts(&mut self) -> Result<BTreeSet<ChangeId>, Halt> {
        let run = self.journal.run(self.run)?;
        let mut doubts = run.intents.clone();
        doubts.retain(|(_, intent)| run.is_in_doubt(intent.item));
        let mut unconfirmed = BTreeSet::new();
        for (sent_at, intent) in doubts {
            let Some(planned) = self.judge.plan.change(intent.item) else {
                continue;
            };
            let run = self.journal.run(self.run)?;
            let was_accepted = run.outcome(planned.id) == Some(&Outcome::Unconfirmed)
                || run.secrets_delivered.contains(&planned.id);
            let may_yet_land =
                was_accepted && Timestamp::now().duration_since(sent_at) < NEVER_LANDED;
            let outcome = if may_show_late(&intent.change) {
                self.wait_for(&intent, sent_at).await?
            } else {
                self.read_back(&intent).await?
            };
            if let Some(outcome) = outcome {
                self.conclude(planned, outcome).await?;
            } else if was_accepted && let Change::RotateKey { .. } = intent.change {
                self.record(planned, Outcome::SecretLost)?;
            } else if may_yet_land && intent.change.happens_once() {
                unconfirmed.insert(planned.id);
            } else {
                self.record(
                    planned,
                    Outcome::Failed("an earlier attempt did not reach Fivetran".into()),
                )?;
            }
        }
        Ok(unconfirmed)
    }

    /// Reads what the change rests on, and judges it on that.
    async fn reconsider(&mut self, planned: &PlannedChange) -> Result<Verdict, Failure> {
        if let Some(need) = planned.needs.difference(&self.progress.settled).next() {
            return Ok(Verdict::Held(Hold::Needs(*need)));
        }
        let change = self.progress.ids.resolve(&planned.change);
        let mut grounds = reads::grounds(self.decisions, planned, &self.progress.ids);
        grounds.retain(|part| !self.fresh.is_fresh(part));
        // One stale read of a team could give its role to many people, so it is never shared.
        if matches!(change, Change::Role { to: Some(_), .. }) {
            let of_team = Part::of_team_behind(&change).into_iter();
            grounds.extend(of_team.filter(|part| !self.fresh.is_newer_than_last_write(part)));
        }
        self.refresh(grounds).await?;
        if change.may_remove_admin(&self.account) {
            self.read_for_guards(vec![Part::Users, Part::Teams]).await?;
            self.read_for_guards(reads::members_of_admin_teams(&self.account))
                .await?;
        }
        let verdict = self
            .judge
            .write(planned, &self.progress, &self.account, Timestamp::now());
        if verdict.is_ready() && !self.confirmation.writes.contains(&planned.id) {
            let why = "the review showed it as already so, and the account has changed since";
            return Ok(Verdict::Held(Hold::Stale(why.into())));
        }
        Ok(verdict)
    }

    async fn read_for_guards(&mut self, mut parts: Vec<Part>) -> Result<(), Failure> {
        parts.retain(|part| !self.fresh.is_newer_than_last_write(part));
        self.refresh(parts).await
    }

    async fn attempt(&mut self, planned: &PlannedChange) -> Result<(), Halt> {
        let mut last_sent: Option<Intent> = None;
        let mut placeholder_role = None;
        for send in 1..=SENDS {
            let verdict = match self.reconsider(planned).await {
                Ok(verdict) => verdict,
                Err(failure) if failure.is_general() => return Err(failure.into()),
                Err(failure) => {
                    let why = format!("what it rests on could not be read: {failure}");
                    return self.record(planned, Outcome::Failed(why));
                }
            };
            // The last send may have landed after its read-back.
            if let Some(outcome) = last_sent.as_ref().and_then(|intent| self.landed(intent)) {
                return self.conclude(planned, outcome).await;
            }
            match verdict {
                Verdict::AlreadySo => return self.conclude(planned, Outcome::AlreadySo).await,
                Verdict::Held(hold) => {
                    return self.record(planned, Outcome::Held(hold.to_string()));
                }
                Verdict::Ready(_) if self.client.stop.is_cancelled() => {
                    return Err(Failure::Stopped.into());
                }
                Verdict::Ready(_) => {}
            }

            let (intent, request) = self.announce(planned, placeholder_role.clone())?;
            self.fresh.note_write();
            let failure = match self.client.write(&request).await {
                Ok(receipt) => return self.accepted(planned, &intent, receipt.secret).await,
                Err(failure) if failure.leaves_doubt() => failure,
                Err(failure) if placeholder::may_help(&intent, &failure) => {
                    placeholder_role = Some(placeholder::role(&self.account));
                    continue;
                }
                Err(failure) => return self.refused(planned, &intent, failure).await,
            };
            let happens_once = intent.change.happens_once();
            let outcome = if may_show_late(&intent.change) {
                self.wait_for(&intent, Timestamp::now()).await?
            } else {
                tokio::time::sleep(PAUSE * send).await;
                self.read_back(&intent).await?
            };
            if let Some(outcome) = outcome {
                return self.conclude(planned, outcome).await;
            }
            // The request may still be at work, whatever its reply said.
            if happens_once || send == SENDS {
                let why = format!("{failure}; reading back does not show it");
                return self.record(planned, Outcome::InDoubt(why));
            }
            // It may land yet, so the next send does not go by this read-back.
            self.fresh.forget();
            last_sent = Some(intent);
        }
        Ok(())
    }

    /// Puts a write into the journal, which must come before sending it.
    fn announce(
        &mut self,
        planned: &PlannedChange,
        placeholder_role: Option<Role>,
    ) -> Result<(Intent, Request)> {
        let change = self.progress.ids.resolve(&planned.change);
        let mut request = Request::of(&change, &self.account.roles);
        if let Some(role) = &placeholder_role {
            request = request.with_role(role);
        }
        let intent = Intent {
            placeholder_role,
            item: planned.id,
            summary: self.decisions.review().sentence(&planned.change),
            why: planned.why.clone(),
            request: request.to_string(),
            before: Observed::of(&change, &self.account),
            change,
        };
        self.journal
            .append(self.run, JournalEntry::Intent(Box::new(intent.clone())))?;
        Ok((intent, request))
    }

    /// Fivetran said no. A 409 or a 404 may only mean that a colleague got there first.
    async fn refused(
        &mut self,
        planned: &PlannedChange,
        intent: &Intent,
        failure: Failure,
    ) -> Result<(), Halt> {
        let may_be_a_race =
            matches!(failure.status(), Some(404 | 409)) && intent.change.sink().is_none();
        if may_be_a_race && let Ok(Some(_)) = self.read_back(intent).await {
            return self.record(planned, Outcome::AlreadySo);
        }
        self.record(planned, Outcome::Failed(failure.to_string()))?;
        if failure.is_general() {
            return Err(failure.into());
        }
        Ok(())
    }

    /// Fivetran said yes. That counts once it has been read back.
    async fn accepted(
        &mut self,
        planned: &PlannedChange,
        intent: &Intent,
        secret: Option<Credentials>,
    ) -> Result<(), Halt> {
        if let Some((sink, credentials)) = intent.change.sink().zip(secret) {
            self.deliver(intent, sink, credentials).await?;
        }
        // A rotation need not show, and Fivetran's yes is its proof.
        if let Change::RotateKey { .. } = intent.change {
            self.read_back(intent).await?;
            return self.record(planned, Outcome::SecretLost);
        }
        let outcome = self.wait_for(intent, Timestamp::now()).await?;
        self.conclude(planned, outcome.unwrap_or(Outcome::Unconfirmed))
            .await
    }

    /// A read-back cannot tell whether anyone has the secret, and says that it is lost. The journal
    /// can.
    pub(super) fn record(
        &mut self,
        planned: &PlannedChange,
        mut outcome: Outcome,
    ) -> Result<(), Halt> {
        let delivered = &self.journal.run(self.run)?.secrets_delivered;
        if outcome == Outcome::SecretLost && delivered.contains(&planned.id) {
            outcome = Outcome::Made;
        }
        let mut created = None;
        if outcome.is_settled() {
            created = planned.change.existing(&self.account);
            self.progress.settle(planned, created.clone());
        }
        let change = self.progress.ids.resolve(&planned.change);
        if let Some(new) = change.creates().filter(|_| outcome.is_written()) {
            self.account.mark_read(&new);
        }
        if outcome == Outcome::SecretLost {
            self.note_lost_secret(&change)?;
        }
        let entry = JournalEntry::Outcome {
            item: planned.id,
            outcome: outcome.clone(),
            created,
            after: Box::new(Observed::of(&change, &self.account)),
        };
        self.journal.append(self.run, entry)?;
        if outcome.is_settled() {
            self.made.push(change);
        }
        (self.tell)(Update::Finished(planned.id, outcome))
            .or_log("the run's progress was not shown");
        Ok(())
    }
}
