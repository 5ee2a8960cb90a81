//! Applying what was confirmed, as a run in the journal.

mod reads;
mod report;
mod runner;
mod secrets;

use std::io;
use std::{collections::BTreeMap, sync::Arc};

pub use report::{NewSecret, Report, Update};
use runner::{Halt, Runner};

use super::{Decisions, Loaded, Session, open_tasks};
use crate::{
    error::{Error, Result},
    fivetran::Client,
    plan::{Judge, ShownGains},
    store::journal::{Entry, Journal},
};

impl Session {
    /// An error means that nothing more was written. What happened to each change is in the report.
    pub async fn apply(
        &self,
        decisions: &Decisions,
        tell: impl Fn(Update) -> io::Result<()> + Sync,
    ) -> Result<Report> {
        self.ensure_writable()?;
        let account = &decisions.review().loaded.account;
        let mut journal = Journal::open(&self.home, &account.id, account.caller_name())?;
        let decisions = decisions.tightened(&self.policy_file.read()?, &journal.history);
        let review = decisions.review();
        let confirmation = decisions.confirmation();
        let client = self.client_for(reads::estimate(&decisions, &confirmation, self.client()?))?;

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
                .filter(|planned| progress.is_settled(planned));
            made.extend(settled.map(|planned| progress.ids.resolve(&planned.change)));
        }
        journal.append(run, Entry::Confirmed(confirmation.clone()))?;

        let guards = decisions.guards();
        let mut runner = Runner {
            session: self,
            client,
            journal,
            run,
            decisions: &decisions,
            confirmation: &confirmation,
            judge: Judge {
                plan: &review.plan,
                chosen: &confirmation.operations,
                guards: &guards,
                shown: ShownGains::new(&decisions.rehearsal().gains(), None),
                departed: review.departed(),
                held: BTreeMap::new(),
            },
            progress,
            account: (**account).clone(),
            policy: review.loaded.policy.clone(),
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

    /// A client that may use the whole quota, if the run fits into what can be spared of it.
    fn client_for(&self, requests: u64) -> Result<Client> {
        let mut client = self.client()?.clone();
        if let Some(quota) = client.quota().filter(|quota| quota.spare() < requests) {
            let message = format!(
                "this takes about {requests} requests, and only {} can be spared of the {} left \
                 this hour",
                quota.spare(),
                quota.remaining
            );
            return Err(Error::unfinished(message).hint(
                "Nothing was written. Apply fewer changes at a time, or try again within the hour.",
            ));
        }
        client.keeps_reserve = false;
        Ok(client)
    }

    fn report(&self, runner: Runner, stopped: Option<String>) -> Result<Report> {
        let Runner {
            mut journal,
            run: number,
            account,
            policy,
            secret_lost,
            ..
        } = runner;
        self.remember(&account);
        let loaded = Loaded {
            account: Arc::new(account),
            policy,
        };
        let follow_up = self.follow_up_run(&mut journal, number, &loaded)?;
        let run = journal.run(number)?;
        let changes = run.confirmation.changes.union(&run.progress.settled);
        let operations = run.plan.operation_ids().into_iter();
        let leavers = run.plan.leavers.iter();
        let mut not_offboarded: Vec<_> = leavers.map(|leaver| leaver.user.email.clone()).collect();
        for departure in &follow_up.departures {
            not_offboarded.retain(|email| *email != departure.email);
        }
        Ok(Report {
            run: number,
            outcomes: changes.map(|id| (*id, run.outcome(*id).cloned())).collect(),
            results: operations.map(|id| (id, run.result_of(id))).collect(),
            held: run.confirmation.held.clone(),
            differences: if stopped.is_none() {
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
            loaded,
        })
    }
}
