//! One attempt at a run. For each wave of changes: re-read, judge, journal, write, read back.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Instant;

use jiff::Timestamp;

use super::IfQuotaShort;
use super::fresh::FreshReads;
use super::reads::{self};
use super::report::Update;
use super::sending::Attempt;
use crate::account::Account;
use crate::app::{Decisions, Session, verify};
use crate::error::{Error, Result};
use crate::fivetran::{
    Client, Failure, Part, {self},
};
use crate::log::OrLog;
use crate::plan::{Change, ChangeId, Judge, OperationId, PlanProgress, PlannedChange};
use crate::store::journal::{Journal, JournalEntry};
use crate::store::{Confirmation, Observed, Outcome};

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
    /// The changes that have no outcome yet in this attempt, in the plan's order.
    pub due: Vec<&'a PlannedChange>,
    pub attempts: BTreeMap<ChangeId, Attempt>,
    /// The most changes that are written side by side.
    pub width: usize,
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
            self.journal.sync()?;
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
        self.refresh(parts).await?;
        let now = Timestamp::now();
        Ok(verify::differences(
            &review.loaded.account,
            &self.made,
            &self.account,
            now,
        ))
    }

    async fn write_all(&mut self) -> Result<(), Halt> {
        let unconfirmed = self.settle_doubts().await?;
        for planned in &self.judge.plan.changes {
            let is_due = self.confirmation.changes.contains(&planned.id)
                && !self.progress.is_settled(planned)
                && !unconfirmed.contains(&planned.id)
                && !reads::is_left_for_later(planned, &self.left_for_later);
            if is_due {
                self.due.push(planned);
            }
        }
        while !self.due.is_empty() {
            if self.client.stop.is_cancelled() {
                return Err(Failure::Stopped.into());
            }
            let wave = self.next_wave().await?;
            if !wave.is_empty() {
                self.send(&wave).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn refresh(
        &mut self,
        parts: impl IntoIterator<Item = Part>,
    ) -> Result<(), Failure> {
        // The account's lists may lag or leave something out, so the rest must have the last word.
        let (lists, rest): (Vec<_>, Vec<_>) = parts.into_iter().partition(Part::lists_the_account);
        self.read(lists).await?;
        self.read(rest).await
    }

    async fn read(&mut self, parts: Vec<Part>) -> Result<(), Failure> {
        if parts.is_empty() {
            return Ok(());
        }
        let began = Instant::now();
        let outcome = fivetran::refresh(&self.client, &mut self.account, parts.clone()).await;
        if outcome.is_ok() {
            self.fresh.note_read(parts, began);
        }
        // A list that lags must not bring back what this run has proven gone.
        for change in &self.made {
            if change
                .deletes()
                .is_some_and(|gone| self.account.contains(&gone))
            {
                change.project(&mut self.account, Timestamp::now());
            }
        }
        outcome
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
        // Should a power cut lose it, the next attempt reads the write back.
        self.journal.add(self.run, entry)?;
        self.due.retain(|due| due.id != planned.id);
        if outcome.is_settled() {
            self.made.push(change);
        }
        (self.tell)(Update::Finished(planned.id, outcome))
            .or_log("the run's progress was not shown");
        Ok(())
    }
}
