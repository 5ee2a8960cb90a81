//! Proof of a rotation: a pair that was seen accepted is later seen refused.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::sightings::{Acceptance, Trial};
use super::verdict::LakeVerdict;
use crate::account::{Account, DestinationId};
use crate::app::{Loaded, RotationTask, Session, rotation_tasks, still_exposed};
use crate::error::Result;
use crate::plan::LakeSecret;
use crate::policy::Day;
use crate::store::{JournalEntry, Run};
use crate::text;

/// Keeps a hash of the pair, and who could have copied its successor at the time.
pub(super) fn remember_acceptance(
    session: &Session,
    account: &Account,
    trial: &Trial,
    secret: Option<LakeSecret>,
    accepted_at: Timestamp,
) -> Result<()> {
    let history = session.history(&account.id)?;
    let runs = &history.runs;
    let mut exposed_to = BTreeSet::new();
    for task in rotation_tasks(runs) {
        if secret.is_some_and(|secret| task.is_about(trial.lake, secret)) {
            exposed_to.extend(still_exposed(account, runs, task.exposure).cloned());
        }
    }
    let acceptance = Acceptance {
        accepted_at,
        secret,
        exposed_to,
    };
    trial.accepted(&session.home, &account.id, acceptance)
}

/// Records the rotation that a refusal proves, or says why it proves none.
pub(super) fn weigh_refusal(
    session: &Session,
    loaded: &Loaded,
    trial: &Trial,
    verdict: &mut LakeVerdict,
) -> Result<()> {
    let Some(acceptance) = trial.last_accepted(&session.home, &loaded.account.id)? else {
        verdict.remark(
            "A typing error is refused just like a revoked secret, and this pair was never \
             seen accepted, so no rotation is proved.",
        );
        return Ok(());
    };
    let Some(secret) = acceptance.secret else {
        verdict.remark(
            "It was accepted once, but nobody said which of the lake's pairs it is, so no \
             task is closed.",
        );
        return Ok(());
    };

    verdict.rotated_since = Some(acceptance.accepted_at);
    close_rotation_tasks(
        session,
        &loaded.account,
        trial.lake,
        secret,
        &acceptance,
        verdict,
    )?;
    // It happened at some time since the acceptance, and the register must not make it younger
    // than it is.
    let earliest_day = Day(text::day(acceptance.accepted_at));
    session.date_regeneration(loaded, trial.lake, secret, earliest_day)?;
    verdict.remark(
        "Tokens and storage credentials that were issued before the rotation live on until \
         they expire.",
    );
    Ok(())
}

/// Closes the tasks for which the secret was still the current one after the access had gone.
fn close_rotation_tasks(
    session: &Session,
    account: &Account,
    lake: &DestinationId,
    secret: LakeSecret,
    acceptance: &Acceptance,
    verdict: &mut LakeVerdict,
) -> Result<()> {
    let grounds = format!(
        "verified: {} accepted the old secret at {} and refused it at {}",
        verdict.host,
        text::moment(acceptance.accepted_at),
        text::moment(Timestamp::now())
    );
    verdict.remark(format!("The rotation of the {secret} is {grounds}."));

    let mut journal = session.open_journal(account)?;
    let runs = journal.history.runs.clone();
    for task in rotation_tasks(&runs) {
        if !task.is_about(lake, secret) {
            continue;
        }
        let id = task.id();
        if let Some(why) = why_it_stays_open(account, &runs, &task, acceptance) {
            verdict.remark(format!("Task {id} stays open: {why}."));
            continue;
        }
        let entry = JournalEntry::TaskClosed {
            task: task.position,
            grounds: grounds.clone(),
        };
        journal.append(task.run, entry)?;
        verdict.remark(format!("Task {id} is closed as verified."));
        verdict.closed_tasks.push(id);
    }
    journal.write_records(&session.folder_to_write(&account.id)?)
}

fn why_it_stays_open(
    account: &Account,
    runs: &[Run],
    task: &RotationTask,
    acceptance: &Acceptance,
) -> Option<String> {
    if let Some(address) = still_exposed(account, runs, task.exposure).next() {
        return Some(format!("{address} can still obtain the new secret"));
    }
    let had_access_then = |address| acceptance.exposed_to.contains(address);
    if acceptance.accepted_at < task.access_removed_at
        || task.exposure.people.iter().any(had_access_then)
    {
        let why = "the old secret was last seen accepted before the access was removed, so the \
                   new one may have been copied too";
        return Some(why.into());
    }
    account.why_partial()
}
