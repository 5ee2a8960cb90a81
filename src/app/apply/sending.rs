//! Sending a wave's writes, and acting on each reply.

use futures::future::join_all;
use jiff::Timestamp;

use super::placeholder;
use super::reading_back::{LAG, PAUSE, Sent, may_show_late};
use super::runner::{Halt, Runner};
use crate::account::Role;
use crate::error::Result;
use crate::fivetran::{Failure, Receipt, Request};
use crate::plan::{Change, PlannedChange};
use crate::store::journal::JournalEntry;
use crate::store::{Intent, Observed, Outcome};

/// How often one attempt sends a write that is known not to have landed.
pub const SENDS: u32 = 3;
/// How often one write waits out a 429, which does not count as a send.
const WAITS: u32 = 4;

/// What has been tried so far for a change that is still due.
#[derive(Default)]
pub struct Attempt {
    sends: u32,
    waits: u32,
    placeholder_role: Option<Role>,
    /// Its last send, if the reply left a doubt and reading back did not show it.
    pub doubtful: Option<Intent>,
}

impl<'a> Runner<'a> {
    /// A change that is to be tried again stays due, and so is read and judged anew.
    pub(super) async fn send(&mut self, wave: &[&'a PlannedChange]) -> Result<(), Halt> {
        if self.client.stop.is_cancelled() {
            return Err(Failure::Stopped.into());
        }
        let mut announced = Vec::new();
        for planned in wave {
            announced.push(self.announce(planned)?);
        }
        self.journal.sync()?;
        let writes = announced
            .iter()
            .map(|(_, request)| self.client.write(request));
        let replies = join_all(writes).await;

        // Every reply is dealt with before a failure may end the run.
        let mut general_failure = None;
        let mut to_read_back = Vec::new();
        for ((sent, _), reply) in announced.into_iter().zip(replies) {
            match reply {
                Ok(receipt) => to_read_back.extend(self.accepted(sent, receipt).await?),
                Err(failure) if failure.leaves_doubt() => to_read_back.push(Sent {
                    doubt: Some(failure),
                    ..sent
                }),
                Err(failure) => {
                    let ends_the_run = self.refused(&sent, failure).await?;
                    general_failure = general_failure.or(ends_the_run);
                }
            }
        }
        self.read_back_wave(to_read_back).await?;
        general_failure.map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// Puts a write into the journal, which must come before sending it.
    fn announce(&mut self, planned: &'a PlannedChange) -> Result<(Sent<'a>, Request)> {
        let change = self.progress.ids.resolve(&planned.change);
        let mut request = Request::of(&change, &self.account.roles);
        let attempt = self.attempts.entry(planned.id).or_default();
        attempt.sends += 1;
        if let Some(role) = &attempt.placeholder_role {
            request = request.with_role(role);
        }
        let intent = Intent {
            placeholder_role: attempt.placeholder_role.clone(),
            item: planned.id,
            summary: self.decisions.review().sentence(&planned.change),
            why: planned.why.clone(),
            request: request.to_string(),
            before: Observed::of(&change, &self.account),
            change,
        };
        self.journal
            .add(self.run, JournalEntry::Intent(Box::new(intent.clone())))?;
        self.fresh.note_write();
        let sent = Sent {
            planned,
            intent,
            doubt: None,
        };
        Ok((sent, request))
    }

    fn sends_of(&self, planned: &PlannedChange) -> u32 {
        let attempt = self.attempts.get(&planned.id);
        attempt.map_or(0, |attempt| attempt.sends)
    }

    /// Fivetran said yes. Gives the write back if that counts only once it has been read back.
    async fn accepted(
        &mut self,
        sent: Sent<'a>,
        receipt: Receipt,
    ) -> Result<Option<Sent<'a>>, Halt> {
        let intent = &sent.intent;
        if let Some((sink, credentials)) = intent.change.sink().zip(receipt.secret) {
            self.deliver(intent, sink, credentials).await?;
        }
        // A rotation need not show, and Fivetran's yes is its proof.
        if let Change::RotateKey { .. } = intent.change {
            self.read_back(intent).await?;
            self.record(sent.planned, Outcome::SecretLost)?;
            return Ok(None);
        }
        Ok(Some(sent))
    }

    /// The write was not taken. Gives the failure back if other requests would now fail too.
    async fn refused(
        &mut self,
        sent: &Sent<'a>,
        failure: Failure,
    ) -> Result<Option<Failure>, Halt> {
        let Sent {
            planned, intent, ..
        } = sent;
        let attempt = self.attempts.entry(planned.id).or_default();
        if placeholder::may_help(intent, &failure) {
            attempt.placeholder_role = Some(placeholder::role(&self.account));
            return Ok(None);
        }
        // A pause can be long, so what the change rests on is read again after it.
        if matches!(failure, Failure::Limited(_))
            && attempt.waits < WAITS
            && self.client.wait_out_rate_limit().await.is_ok()
        {
            attempt.waits += 1;
            attempt.sends -= 1;
            self.fresh.forget();
            return Ok(None);
        }
        // A 409 or a 404 may only mean that a colleague got there first.
        let may_be_a_race =
            matches!(failure.status(), Some(404 | 409)) && intent.change.sink().is_none();
        if may_be_a_race && let Ok(Some(_)) = self.read_back(intent).await {
            self.record(planned, Outcome::AlreadySo)?;
            return Ok(None);
        }
        self.record(planned, Outcome::Failed(failure.to_string()))?;
        Ok(failure.is_general().then_some(failure))
    }

    async fn read_back_wave(&mut self, wave: Vec<Sent<'a>>) -> Result<(), Halt> {
        let (to_wait_for, to_look_at_once): (Vec<_>, Vec<_>) = wave
            .into_iter()
            .partition(|sent| sent.doubt.is_none() || may_show_late(&sent.intent.change));
        let mut unseen = self.wait_for(to_wait_for, Timestamp::now() + LAG).await?;
        let sends = to_look_at_once
            .iter()
            .map(|sent| self.sends_of(sent.planned));
        if let Some(sends) = sends.max() {
            tokio::time::sleep(PAUSE * sends).await;
            unseen.extend(self.wait_for(to_look_at_once, Timestamp::now()).await?);
        }
        for sent in unseen {
            self.not_seen(sent)?;
        }
        Ok(())
    }

    fn not_seen(&mut self, sent: Sent) -> Result<(), Halt> {
        let Some(failure) = sent.doubt else {
            return self.record(sent.planned, Outcome::Unconfirmed);
        };
        // The request may still be at work, whatever its reply said.
        if sent.intent.change.happens_once() || self.sends_of(sent.planned) >= SENDS {
            let why = format!("{failure}; reading back does not show it");
            return self.record(sent.planned, Outcome::InDoubt(why));
        }
        // It may land yet, so the next send does not go by this read-back.
        self.fresh.forget();
        self.attempts.entry(sent.planned.id).or_default().doubtful = Some(sent.intent);
        Ok(())
    }
}
