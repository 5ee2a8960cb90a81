//! Applying what was confirmed, as a run in the journal.

mod fresh;
mod judging;
mod placeholder;
mod policy_edits;
mod quota;
mod reading_back;
mod reads;
mod report;
mod runner;
mod secrets;
mod sending;
mod waves;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use fresh::FreshReads;
use quota::Fit;
pub use quota::{IfQuotaShort, Shortfall};
pub use report::{NewSecret, Pace, Report, Update};
use runner::{Halt, Runner};

use super::follow_up::Occasion;
use super::{AccessFileUpdate, Decisions, Session, access, open_tasks};
use crate::access_review::storage::AccessReviews;
use crate::error::{Error, Result};
use crate::fivetran::{AtReserve, Client};
use crate::plan::{EarlierDecisions, Judge, OperationId, ShownGains};
use crate::store::Confirmation;
use crate::store::journal::JournalEntry;

impl Session {
    /// By how much the confirmed operations exceed what can be spared of the quota, if they do.
    pub fn shortfall(&self, decisions: &Decisions) -> Result<Option<Shortfall>> {
        Ok(Fit::of(decisions, &decisions.confirmation(), self.client()?).shortfall)
    }

    /// An error means that nothing more was written. What happened to each change is in the report.
    pub async fn apply(
        &self,
        decisions: &Decisions,
        if_short: IfQuotaShort,
        tell: impl Fn(Update) -> io::Result<()> + Sync,
    ) -> Result<Report> {
        self.ensure_writable()?;
        secrets::ensure_commands_exist(decisions)?;
        let account = &decisions.review().loaded.account;
        let mut journal = self.open_journal(account)?;
        self.folder_to_write(&account.id)?;
        let decisions = decisions.tightened(self.recall(account)?);
        let review = decisions.review();
        let confirmation = decisions.confirmation();
        let left_for_later = self.fit_into_quota(&decisions, &confirmation, if_short)?;

        let run = journal.begin(&review.plan)?;
        let earlier = journal.run(run)?;
        let progress = earlier.progress.clone();
        // What an unfinished attempt made is verified along with the rest.
        let mut made = Vec::new();
        if !earlier.ended || !earlier.left().is_empty() {
            let settled = review
                .plan
                .changes
                .iter()
                .filter(|planned| progress.is_settled(planned) && !review.is_verified(planned));
            made.extend(settled.map(|planned| progress.ids.resolve(&planned.change)));
        }
        journal.append(run, JournalEntry::Confirmed(confirmation.clone()))?;

        let guards = decisions.guards();
        let mut runner = Runner {
            session: self,
            client: self.client_for_writing(if_short)?,
            if_short,
            left_for_later,
            fresh: FreshReads::for_run_of(confirmation.writes.len()),
            journal,
            run,
            decisions: &decisions,
            confirmation: &confirmation,
            judge: Judge {
                plan: &review.plan,
                chosen: &confirmation.operations,
                guards: &guards,
                shown: ShownGains::new(&decisions.rehearsal().gains(), None),
                earlier: EarlierDecisions::new(
                    review.loaded.facts(),
                    &review.plan,
                    &confirmation.operations,
                ),
                held: decisions.rehearsal().held.clone(),
            },
            progress,
            due: Vec::new(),
            attempts: BTreeMap::new(),
            width: waves::WIDTH,
            account: (**account).clone(),
            made,
            secret_lost: false,
            tell: &tell,
        };
        let stopped = match runner.run().await {
            Ok(()) => None,
            Err(Halt::Stopped(why)) => Some(why),
            Err(Halt::Journal(error)) => {
                return Err(error.hint(
                    "Nothing is sent that cannot be journalled. Apply the plan again to continue.",
                ));
            }
        };
        self.report(runner, stopped)
    }

    /// Gives the operations to leave for a later attempt.
    fn fit_into_quota(
        &self,
        decisions: &Decisions,
        confirmation: &Confirmation,
        if_short: IfQuotaShort,
    ) -> Result<BTreeSet<OperationId>> {
        let fit = Fit::of(decisions, confirmation, self.client()?);
        let Some(shortfall) = fit.shortfall.filter(|_| if_short != IfQuotaShort::Wait) else {
            return Ok(BTreeSet::new());
        };
        // Otherwise the next review might again leave nothing for the writes.
        self.keep_read(&decisions.review().loaded.account);
        if if_short == IfQuotaShort::Refuse || shortfall.fitting == 0 {
            return Err(shortfall.into());
        }
        Ok(fit.left_for_later)
    }

    fn client_for_writing(&self, if_short: IfQuotaShort) -> Result<Client> {
        let mut client = match if_short {
            IfQuotaShort::Wait => self.client()?.waiting(),
            IfQuotaShort::Refuse | IfQuotaShort::ApplyPart => self.client()?.clone(),
        };
        client.at_reserve = AtReserve::GoOn;
        Ok(client)
    }

    fn report(&self, runner: Runner, stopped: Option<String>) -> Result<Report> {
        let Runner {
            mut journal,
            run: number,
            account,
            decisions,
            made,
            secret_lost,
            ..
        } = runner;
        self.remember_run(&account);
        self.update_kept_read(&account);
        let mut loaded = decisions.review().loaded.clone();
        loaded.account = Arc::new(account);
        let follow_up = self.follow_up_run(&mut journal, number, &loaded, Occasion::RunEnded)?;
        // Fivetran has been changed by now, so trouble with the folder must not cost the report.
        let mut unsaved = Vec::from_iter(follow_up.unsaved);
        unsaved.extend(journal.write_records(&loaded.folder).err());
        unsaved.extend(
            AccessReviews::of(&self.home, &loaded.account.id, loaded.folder.clone())
                .write_missing_records()
                .err(),
        );
        unsaved.extend(self.share_census(&loaded.account).err());
        unsaved.extend(self.recall_into(&mut loaded).err());
        let edited = &journal.run(number)?.progress.policy_edited
            - &decisions.review().progress.policy_edited;
        let mut is_access_file_behind = false;
        if decisions.access_file == AccessFileUpdate::KeepTrue
            && let Err(error) = access::keep_true(&loaded, journal.run(number)?, &made, &edited)
        {
            is_access_file_behind = true;
            unsaved.push(error.about("the access file was not updated"));
        }
        let run = journal.run(number)?;
        let changes = run.confirmation.changes.union(&run.progress.settled);
        let operations = run.plan.operation_ids().into_iter();
        let leavers = run.plan.leavers.iter();
        let mut not_offboarded: Vec<_> = leavers.map(|leaver| leaver.user.email.clone()).collect();
        for departure in &follow_up.departures {
            not_offboarded.retain(|email| *email != departure.email);
        }
        let confirmed = &run.confirmation.operations;
        let operations_done = confirmed.iter().filter(|id| run.is_made(**id)).count();
        let to_commit = self.written.take();
        Ok(Report {
            run: number,
            operations_done,
            operations_left: confirmed.len() - operations_done,
            outcomes: changes.map(|id| (*id, run.outcome(*id).cloned())).collect(),
            results: operations.map(|id| (id, run.result_of(id))).collect(),
            held: run.confirmation.held.clone(),
            differences: if stopped.is_none() || !run.verified_in_part.is_empty() {
                run.differences.clone()
            } else {
                Vec::new()
            },
            stopped,
            secret_lost,
            departures: follow_up.departures,
            not_offboarded,
            tasks: open_tasks(std::slice::from_ref(run)),
            idp_request: follow_up.idp_request,
            run_id: run.id.clone(),
            is_access_file_behind,
            unsaved: unsaved.iter().map(Error::full).collect(),
            to_commit_in_short: self.names_to_commit(&to_commit),
            to_commit,
            loaded,
        })
    }
}
