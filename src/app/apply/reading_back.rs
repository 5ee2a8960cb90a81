//! Finding out by reading whether writes landed: this attempt's, and those left by an earlier one.

use std::collections::BTreeSet;
use std::mem;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::runner::{Halt, Runner};
use crate::app::verify;
use crate::fivetran::{Failure, Part};
use crate::plan::{Change, ChangeId, PlannedChange};
use crate::store::{Intent, Outcome};

pub const PAUSE: Duration = Duration::from_millis(250);
/// How long after a write Fivetran's lists get to show it.
pub const LAG: SignedDuration = SignedDuration::from_secs(3);
/// After this long, a creation that Fivetran accepted and has never shown did not happen.
const NEVER_LANDED: SignedDuration = SignedDuration::from_mins(10);

/// A write that is in the journal, and has no outcome yet.
pub struct Sent<'a> {
    pub planned: &'a PlannedChange,
    pub intent: Intent,
    /// The failure, if its reply was one that leaves a doubt.
    pub doubt: Option<Failure>,
}

/// Creations and deletions are read back from the account's lists, which can lag.
pub fn may_show_late(change: &Change) -> bool {
    change.happens_once() || change.deletes().is_some()
}

impl<'a> Runner<'a> {
    pub(super) fn landed(&self, intent: &Intent) -> Option<Outcome> {
        verify::landed(
            intent,
            &self.account,
            &self.journal.history,
            Timestamp::now(),
        )
    }

    pub(super) async fn read_back(&mut self, intent: &Intent) -> Result<Option<Outcome>, Failure> {
        self.refresh([Part::showing(&intent.change)]).await?;
        Ok(self.landed(intent))
    }

    /// Reads back at least once, and records each write as it shows. Gives those that have not
    /// shown by the deadline.
    pub(super) async fn wait_for(
        &mut self,
        mut open: Vec<Sent<'a>>,
        deadline: Timestamp,
    ) -> Result<Vec<Sent<'a>>, Halt> {
        let mut pause = PAUSE;
        loop {
            let is_last = Timestamp::now() >= deadline;
            let parts = open.iter().map(|sent| Part::showing(&sent.intent.change));
            // Those that could be read get their outcome, even if another could not.
            let read = self.refresh(Vec::from_iter(parts)).await;
            for sent in mem::take(&mut open) {
                match self.landed(&sent.intent) {
                    Some(outcome) => self.conclude(sent.planned, outcome).await?,
                    None => open.push(sent),
                }
            }
            read?;
            if open.is_empty() || is_last {
                return Ok(open);
            }
            let left = deadline.duration_since(Timestamp::now());
            tokio::time::sleep(pause.min(left.try_into().unwrap_or_default())).await;
            pause *= 2;
        }
    }

    /// Finds out what became of the writes that an earlier attempt sent and never heard of again.
    /// Gives those that must not be sent again although they do not show.
    pub(super) async fn settle_doubts(&mut self) -> Result<BTreeSet<ChangeId>, Halt> {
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
            let now = Timestamp::now();
            let may_yet_land = was_accepted && now.duration_since(sent_at) < NEVER_LANDED;
            // The journal's time may be from a clock that has been set back since.
            let mut deadline = sent_at.min(now);
            if may_show_late(&intent.change) {
                deadline += LAG;
            }
            let sent = Sent {
                planned,
                intent,
                doubt: None,
            };
            if self.wait_for(vec![sent], deadline).await?.is_empty() {
                continue;
            }
            if was_accepted && let Change::RotateKey { .. } = planned.change {
                self.record(planned, Outcome::SecretLost)?;
            } else if may_yet_land && planned.change.happens_once() {
                unconfirmed.insert(planned.id);
            } else {
                let why = "an earlier attempt did not reach Fivetran";
                self.record(planned, Outcome::Failed(why.into()))?;
            }
        }
        Ok(unconfirmed)
    }
}
