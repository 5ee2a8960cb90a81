//! What outlasts a run: manual tasks, and offboardings that are not yet verified.

use super::lakes::{is_still_leaving, still_exposed};
use super::verify;
use crate::{
    account::Object,
    store::{Intent, Observed},
};
use std::{collections::BTreeSet, path::PathBuf};

use itertools::Itertools;
use jiff::Timestamp;

use super::{Loaded, Session};
use crate::{
    account::UserId,
    error::{Error, Result},
    export::documents,
    plan::{Exposure, Proof, Task, remaining_access},
    policy::Day,
    store::{
        Run, files,
        journal::{Entry, History, Journal},
    },
    text,
};

#[derive(Clone, Debug)]
pub struct OpenTask {
    /// `RUN.NUMBER`.
    pub id: String,
    pub since: Timestamp,
    pub task: Task,
}

/// Where one offboarding stands.
#[derive(Clone, Debug)]
pub struct Departure {
    pub email: String,
    pub remaining: Vec<String>,
    pub record: PathBuf,
}

impl Departure {
    pub fn status(&self) -> String {
        match self.remaining.as_slice() {
            [] => format!("{} has no access, verified by reading back", self.email),
            held => format!("{} still has access: {}", self.email, held.join("; ")),
        }
    }
}

/// Each open task once, however many runs ask for it.
pub fn open_tasks(runs: &[Run]) -> Vec<OpenTask> {
    let open = runs.iter().flat_map(|run| {
        let open = run.live_tasks().filter(|(_, state)| state.closed.is_none());
        open.map(|(index, state)| OpenTask {
            id: format!("{}.{}", run.number, index + 1),
            since: run.began_at,
            task: state.task.clone(),
        })
    });
    open.unique_by(|open| open.task.what.clone()).collect()
}

fn has_loose_ends(run: &Run) -> bool {
    let unverified = run
        .leavers()
        .any(|leaver| !run.verified.contains_key(&leaver.user.id));
    run.undone_by.is_none()
        && (unverified || run.live_tasks().any(|(_, state)| state.closed.is_none()))
}

impl Session {
    /// Closes the run's tasks that `loaded` shows done, verifies its leavers, and writes its documents.
    pub(super) fn follow_up_run(
        &self,
        journal: &mut Journal,
        number: u32,
        loaded: &Loaded,
    ) -> Result<(Vec<Departure>, Option<PathBuf>)> {
        let (account, now) = (&loaded.account, Timestamp::now());
        // A removal that was cut off after it landed must not leave its record wrong and its tasks unlisted.
        let run = journal.run(number)?;
        let removes = |intent: &&Intent| {
            run.leavers()
                .any(|leaver| intent.change.subject() == Object::User(leaver.user.id.clone()))
        };
        let landed = run.in_doubt().filter(removes).filter_map(|intent| {
            let (outcome, after) = (
                verify::landed(intent, account, now)?,
                Box::new(Observed::of(&intent.change, account)),
            );
            Some(Entry::Outcome {
                item: intent.item,
                outcome,
                created: None,
                after,
            })
        });
        landed
            .collect_vec()
            .into_iter()
            .try_for_each(|entry| journal.append(number, entry))?;

        let run = journal.run(number)?;
        let scim = run.plan.protections.scim || loaded.policy.uses_scim();
        let proven = run
            .live_tasks()
            .filter(|(_, state)| state.closed.is_none() && state.task.is_proven(account, now));
        let closings = proven.map(|(task, _)| Entry::TaskClosed {
            task,
            grounds: "read back from Fivetran".into(),
        });
        let gone = run.leavers().filter(|leaver| {
            !run.verified.contains_key(&leaver.user.id)
                && remaining_access(account, leaver, scim).is_empty()
        });
        for entry in closings
            .chain(gone.map(|leaver| Entry::Verified(leaver.user.id.clone())))
            .collect_vec()
        {
            journal.append(number, entry)?;
        }

        let run = journal.run(number)?;
        let folder = self.home.account(&account.id).join("records");
        let mut departures = Vec::new();
        for (position, leaver) in run.leavers().enumerate() {
            let remaining = remaining_access(account, leaver, scim);
            let record = folder.join(format!(
                "run-{number}-offboarding-{}-{}.md",
                position + 1,
                text::slug(&leaver.user.email)
            ));
            files::write(
                &record,
                documents::offboarding(run, leaver, &remaining, now)?,
            )?;
            departures.push(Departure {
                email: leaver.user.email.clone(),
                remaining,
                record,
            });
        }
        let request = folder.join(format!("run-{number}-identity-provider.md"));
        let written = documents::idp_request(run)?
            .filter(|_| scim)
            .map(|text| files::write(&request, text))
            .transpose()?;
        Ok((departures, written.map(|()| request)))
    }

    /// Follows up every run with loose ends against a fresh read, after closing the task `done` on the caller's word.
    pub async fn follow_up(
        &self,
        loaded: &mut Loaded,
        done: Option<(&str, &str)>,
    ) -> Result<(History, Vec<Departure>)> {
        let history = self.history(&loaded.account.id)?;
        let loose = history
            .runs
            .iter()
            .filter(|run| has_loose_ends(run))
            .collect_vec();
        if done.is_none()
            && (loose.is_empty() || self.options.offline || !loaded.account.is_complete())
        {
            return Ok((history, Vec::new()));
        }
        let leavers: BTreeSet<UserId> = loose
            .iter()
            .flat_map(|run| run.leavers())
            .map(|leaver| leaver.user.id.clone())
            .collect();
        self.client()?;
        self.deepen(loaded, &leavers).await?;

        let mut journal =
            Journal::open(&self.home, &loaded.account.id, loaded.account.caller_name())?;
        if let Some((id, note)) = done
            && let Some(Exposure { lake, secret, .. }) = close(&mut journal, id, note, loaded)?
        {
            self.date_regeneration(loaded, &lake, secret, Day(text::day(Timestamp::now())))?;
            loaded.policy = self.policy_file.read()?.into();
        }
        let mut departures = Vec::new();
        for run in loose {
            departures.extend(self.follow_up_run(&mut journal, run.number, loaded)?.0);
        }
        Ok((journal.history, departures))
    }
}

/// Gives the lake secret that the task was about, if any.
fn close(journal: &mut Journal, id: &str, note: &str, loaded: &Loaded) -> Result<Option<Exposure>> {
    let open = open_tasks(&journal.history.runs)
        .into_iter()
        .find(|open| open.id == id.trim());
    let OpenTask { task, .. } = open.ok_or_else(|| {
        Error::input(format!("there is no open task {id}")).hint("`fivekeep tasks` lists them.")
    })?;
    if task.is_proven(&loaded.account, Timestamp::now()) {
        return Ok(None);
    }
    if task.proof != Proof::Word {
        return Err(Error::input(format!(
            "task {id} closes by itself once Fivetran shows it done, and it does not yet"
        ))
        .hint(task.how));
    }
    if let Some(exposure) = &task.exposure {
        // Someone whose removal was skipped keeps their access for good, and does not hold up the others' task.
        let runs = &journal.history.runs;
        let exposed = still_exposed(&loaded.account, runs, exposure).collect_vec();
        if exposed.len() == exposure.people.len()
            || exposed
                .iter()
                .any(|address| is_still_leaving(runs, address))
        {
            return Err(Error::input(format!(
                "task {id} cannot be closed yet: {} can still obtain the new secret",
                text::list(exposed)
            ))
            .hint("Regenerate it once that access is removed."));
        }
    }
    let grounds = format!(
        "on the word of {}{}",
        loaded.account.caller_name(),
        if note.is_empty() {
            String::new()
        } else {
            format!(" ({note})")
        }
    );
    let same = journal.history.runs.iter().flat_map(|run| {
        run.live_tasks()
            .filter(|(_, state)| state.closed.is_none() && state.task.what == task.what)
            .map(|(index, _)| (run.number, index))
    });
    same.collect_vec().into_iter().try_for_each(|(run, task)| {
        journal.append(
            run,
            Entry::TaskClosed {
                task,
                grounds: grounds.clone(),
            },
        )
    })?;
    Ok(task.exposure)
}
