//! Choosing the next wave, reading again what it rests on, and judging each change on that.

use std::collections::BTreeSet;
use std::time::Instant;

use jiff::Timestamp;

use super::IfQuotaShort;
use super::fresh::SHARED_FOR;
use super::reads::{self, Costs};
use super::report::Update;
use super::runner::{Halt, Runner};
use super::waves::Waves;
use crate::fivetran::{Failure, Part};
use crate::log::OrLog;
use crate::plan::{Change, Hold, PlannedChange, Verdict};
use crate::store::Outcome;

impl<'a> Runner<'a> {
    /// The changes to write now. It is empty if none is ready yet, and is then to be asked for
    /// again.
    pub(super) async fn next_wave(&mut self) -> Result<Vec<&'a PlannedChange>, Halt> {
        let mut wave = self.waves().next(&self.due, self.width, |_| true);
        if self.record_foregone(&wave)? {
            return Ok(Vec::new());
        }
        self.make_room_for(&mut wave).await?;
        for planned in &wave {
            (self.tell)(Update::Working(planned.id)).or_log("the run's progress was not shown");
        }
        let pauses = self.pauses();
        let began = Instant::now();
        match (self.read_grounds(&wave).await, &wave[..]) {
            // What was read before the pause is out of date.
            (Ok(()), _) if self.pauses() > pauses && began.elapsed() > SHARED_FOR => {
                self.fresh.forget();
                Ok(Vec::new())
            }
            (Ok(()), _) => self.judge_wave(&wave).await,
            (Err(failure), _) if failure.is_general() => Err(failure.into()),
            (Err(failure), [planned]) => {
                let why = format!("what it rests on could not be read: {failure}");
                self.record(planned, Outcome::Failed(why))?;
                Ok(Vec::new())
            }
            // Only one at a time shows which of them cannot be read.
            (Err(_), _) => {
                self.width = 1;
                Ok(Vec::new())
            }
        }
    }

    fn pauses(&self) -> u64 {
        self.client.traffic().borrow().pauses
    }

    fn waves(&self) -> Waves<'_> {
        Waves::new(self.judge.plan, &self.progress.ids, &self.account)
    }

    /// Holds back those that no read could help. Gives whether there were any.
    fn record_foregone(&mut self, wave: &[&PlannedChange]) -> Result<bool, Halt> {
        let mut has_any = false;
        for planned in wave {
            // What the review held back was not in the diff that it showed, so it stays held
            // whatever happens now.
            let reviewed = self.decisions.rehearsal().writes.get(&planned.id);
            let unmet = planned.needs.difference(&self.progress.settled).next();
            let hold = reviewed.and_then(Verdict::hold).cloned();
            if let Some(hold) = hold.or(unmet.copied().map(Hold::Needs)) {
                self.record(planned, Outcome::Held(hold.to_string()))?;
                has_any = true;
            }
        }
        Ok(has_any)
    }

    /// A wave's reads, writes and read-backs belong together. So it is cut to what the quota has
    /// room for, and any wait comes before it.
    async fn make_room_for(&mut self, wave: &mut Vec<&PlannedChange>) -> Result<(), Failure> {
        if self.if_short != IfQuotaShort::Wait {
            return Ok(());
        }
        let costs = Costs::new(self.decisions, self.confirmation, &self.client);
        let cost_of = |wave: &[&PlannedChange]| -> u64 {
            wave.iter().map(|planned| costs.of_change(planned)).sum()
        };
        let Some(quota) = self.client.quota() else {
            wave.truncate(1);
            return Ok(());
        };
        while wave.len() > 1 && !quota.has_room_for(cost_of(wave)) {
            wave.pop();
        }
        let requests = cost_of(wave);
        if quota.calls_for_a_wait(requests) {
            self.fresh.forget();
            self.client.wait_for_quota(requests).await?;
        }
        Ok(())
    }

    async fn read_grounds(&mut self, wave: &[&PlannedChange]) -> Result<(), Failure> {
        let mut parts = BTreeSet::new();
        for planned in wave {
            let grounds = reads::grounds(self.decisions, planned, &self.progress.ids);
            parts.extend(
                grounds
                    .into_iter()
                    .filter(|part| !self.fresh.is_fresh(part)),
            );
            // One stale read of a team could give its role to many people, so it is never shared.
            let change = self.progress.ids.resolve(&planned.change);
            if matches!(change, Change::Role { to: Some(_), .. }) {
                let of_team = Part::of_team_behind(&change).into_iter();
                parts.extend(of_team.filter(|part| !self.fresh.is_newer_than_last_write(part)));
            }
        }
        self.refresh(parts).await?;

        // Any later one that may do so goes into another wave.
        let first = wave.first();
        let first = first.map(|planned| self.progress.ids.resolve(&planned.change));
        if first.is_some_and(|change| change.may_remove_admin(&self.account)) {
            self.read_for_guards(vec![Part::Users, Part::Teams]).await?;
            self.read_for_guards(reads::members_of_admin_teams(&self.account))
                .await?;
        }
        Ok(())
    }

    async fn read_for_guards(&mut self, mut parts: Vec<Part>) -> Result<(), Failure> {
        parts.retain(|part| !self.fresh.is_newer_than_last_write(part));
        self.refresh(parts).await
    }

    /// Records those that are not to be written, and gives the others.
    async fn judge_wave(
        &mut self,
        read: &[&PlannedChange],
    ) -> Result<Vec<&'a PlannedChange>, Halt> {
        // The reads may show that some have to do with each other after all.
        let was_read = |planned: &PlannedChange| read.iter().any(|it| it.id == planned.id);
        let wave = self.waves().next(&self.due, read.len(), was_read);
        let mut ready = Vec::new();
        for planned in wave {
            // Its last send may have landed after the read-back.
            let doubtful = self.attempts.get(&planned.id);
            let doubtful = doubtful.and_then(|attempt| attempt.doubtful.as_ref());
            if let Some(outcome) = doubtful.and_then(|intent| self.landed(intent)) {
                self.conclude(planned, outcome).await?;
                continue;
            }
            match self.verdict(planned) {
                Verdict::Ready(_) => ready.push(planned),
                Verdict::AlreadySo => self.conclude(planned, Outcome::AlreadySo).await?,
                Verdict::Held(hold) => self.record(planned, Outcome::Held(hold.to_string()))?,
            }
        }
        Ok(ready)
    }

    fn verdict(&mut self, planned: &PlannedChange) -> Verdict {
        let verdict = self
            .judge
            .write(planned, &self.progress, &self.account, Timestamp::now());
        if verdict.is_ready() && !self.confirmation.writes.contains(&planned.id) {
            let why = "the review showed it as already so, and the account has changed since";
            return Verdict::Held(Hold::Stale(why.into()));
        }
        verdict
    }
}
