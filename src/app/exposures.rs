//! The journal's open tasks about lake secrets, and who can still obtain each secret.

use jiff::Timestamp;

use super::gather::Loaded;
use super::session::Session;
use crate::account::{Account, DestinationId, Level};
use crate::error::Result;
use crate::facts::LakeLoss;
use crate::plan::{Exposure, LakeSecret};
use crate::policy::{Day, Edit, Setting};
use crate::store::{Run, TaskState};
use crate::text;

/// An open task to regenerate a lake's secret.
pub struct RotationTask<'a> {
    /// The number of the run that made it.
    pub run: u32,
    /// Its place among that run's tasks, from 0.
    pub position: usize,
    pub exposure: &'a Exposure,
    /// When the people lost their way to the secret. An earlier rotation does not count.
    pub access_removed_at: Timestamp,
}

impl RotationTask<'_> {
    /// As `fivekeep tasks` shows it.
    pub fn id(&self) -> String {
        format!("{}.{}", self.run, self.position + 1)
    }

    pub fn is_about(&self, lake: &DestinationId, secret: LakeSecret) -> bool {
        self.exposure.lake == *lake && self.exposure.secret == secret
    }
}

pub fn rotation_tasks(runs: &[Run]) -> Vec<RotationTask<'_>> {
    let mut tasks = Vec::new();
    for run in runs {
        for (position, state) in run.live_tasks() {
            if state.closed.is_none()
                && let Some(exposure) = &state.task.exposure
            {
                tasks.push(RotationTask {
                    run: run.number,
                    position,
                    exposure,
                    access_removed_at: access_removed_at(run, state),
                });
            }
        }
    }
    tasks
}

fn access_removed_at(run: &Run, state: &TaskState) -> Timestamp {
    let task = &state.task;
    let last_change = task
        .after
        .iter()
        .filter_map(|change| run.outcomes.get(change))
        .map(|(time, _)| *time)
        .max();
    // Where the identity provider removes someone, that is known only once it has been read back.
    let last_read_back = run
        .leavers()
        .filter(|leaver| task.concerns(&leaver.user))
        .filter_map(|leaver| run.verified.get(&leaver.user.id).copied())
        .max();
    last_change.max(last_read_back).unwrap_or(run.began_at)
}

/// The write pairs that someone lost their way to, and that are still to be regenerated.
pub fn lake_losses(runs: &[Run]) -> Vec<LakeLoss> {
    rotation_tasks(runs)
        .into_iter()
        .filter(|task| task.exposure.secret == LakeSecret::WritePair)
        .map(|task| LakeLoss {
            lake: task.exposure.lake.clone(),
            people: task.exposure.people.clone(),
            day: text::day(task.access_removed_at),
        })
        .collect()
}

/// Whether this is a leaver whose removal no read-back has shown yet.
pub fn is_still_leaving(runs: &[Run], address: &str) -> bool {
    for run in runs.iter().filter(|run| run.undone_by.is_none()) {
        for leaver in run.leavers() {
            if leaver.user.email == address && !run.verified.contains_key(&leaver.user.id) {
                return true;
            }
        }
    }
    false
}

/// Those of an exposure's people who could copy a new secret too.
pub fn still_exposed<'a>(
    account: &'a Account,
    runs: &'a [Run],
    exposure: &'a Exposure,
) -> impl Iterator<Item = &'a String> {
    let people = exposure.people.iter();
    people.filter(|address| can_still_obtain(account, runs, exposure, address))
}

fn can_still_obtain(account: &Account, runs: &[Run], exposure: &Exposure, address: &str) -> bool {
    let Some(user) = account.user_by_email(address) else {
        return false;
    };
    if user.suspended {
        return false;
    }
    let Some(reach) = account.reach(&user.grants, &exposure.lake) else {
        return false;
    };
    exposure.secret == LakeSecret::ReadPair
        || reach.level() == Level::Manage
        || is_still_leaving(runs, address)
}

impl Session {
    /// Notes in the policy's register when a secret was regenerated, unless it has a later day.
    pub fn date_regeneration(
        &self,
        loaded: &Loaded,
        lake: &DestinationId,
        secret: LakeSecret,
        day: Day,
    ) -> Result<()> {
        let Loaded {
            account, policy, ..
        } = loaded;
        let Some(destination) = account.destinations.get(lake) else {
            return Ok(());
        };
        let Some(field) = secret.dated_by() else {
            return Ok(());
        };
        let recorded = match policy.lake(destination) {
            Some(note) if secret == LakeSecret::ReadPair => note.read_regenerated,
            Some(note) => note.regenerated,
            None => None,
        };
        if recorded >= Some(day) {
            return Ok(());
        }

        // The register may know a lake by its id, and otherwise gets its name.
        let key = if policy.lakes.get(lake.as_str()).is_some() {
            lake.as_str()
        } else {
            destination.name.as_str()
        };
        let edit = Edit::set(&["lakes", key, field], Setting::Day(day));
        self.decide(&account.id, &[edit])?;
        Ok(())
    }
}
