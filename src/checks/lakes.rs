//! The write credentials of managed data lakes, which outlive whoever copied them.

use itertools::Itertools;

use super::{Finding, Probe};
use crate::{
    account::{Destination, Object, Principal},
    policy::LakeNote,
    roster::Standing,
    text,
};

fn each(probe: &Probe, judge: impl Fn(&Destination, LakeNote) -> Option<String>) -> Vec<Finding> {
    let findings = probe.account.managed_lakes().filter_map(|lake| {
        let message = judge(lake, probe.policy.lake(lake).cloned().unwrap_or_default())?;
        Some(probe.found(Object::Destination(lake.id.clone()), message))
    });
    findings.collect()
}

pub fn unrecorded(probe: &Probe) -> Vec<Finding> {
    each(probe, |_, note| {
        let fields = [
            ("who owns them", note.owner.is_none()),
            ("which engines hold them", note.write_engines.is_none()),
            (
                "when they were last regenerated",
                note.regenerated.is_none(),
            ),
        ];
        let missing = fields
            .into_iter()
            .filter_map(|(field, missing)| missing.then_some(field))
            .collect_vec();
        (!missing.is_empty()).then(|| {
            format!(
                "for its write credentials, the policy does not say {}",
                text::list(missing)
            )
        })
    })
}

pub fn overdue(probe: &Probe) -> Vec<Finding> {
    each(probe, |_, note| {
        let days = note.regenerated?.days_before(probe.now);
        (days > probe.policy.thresholds.lake_rotation_days.into())
            .then(|| format!("its write credentials were last regenerated {days} days ago"))
    })
}

pub fn exposed(probe: &Probe) -> Vec<Finding> {
    let Probe {
        account,
        policy,
        inputs,
        ..
    } = *probe;
    let today = text::day(probe.now);
    let comparison = inputs
        .roster
        .as_ref()
        .map(|roster| roster.compare(account, policy, today));
    each(probe, |lake, note| {
        // A day says nothing about the order of two things on it, so only a later one clears a loss.
        let since = |day| {
            note.regenerated
                .is_none_or(|regenerated| regenerated.0 <= day)
        };
        let removed = inputs
            .lake_losses
            .iter()
            .filter(|loss| loss.lake == lake.id && since(loss.day))
            .flat_map(|loss| loss.people.clone());
        let writers = account.lake_writers(&lake.id);
        let leavers = writers.iter().filter_map(|(who, ..)| {
            let Principal::User(user) = who else {
                return None;
            };
            let ended = policy
                .people
                .get(&user.email)
                .and_then(|note| note.end_date)
                .is_some_and(|last| last.0 < today);
            let listed = comparison
                .iter()
                .flat_map(|found| found.users(Standing::Left))
                .any(|(left, _)| left.id == user.id);
            let suspended =
                user.suspended && user.logged_in_at.is_some_and(|then| since(text::day(then)));
            (ended || listed || suspended).then(|| user.email.clone())
        });
        // When they lost it is not known, only that it was after the last login that the baseline saw.
        let baseline = inputs
            .baseline
            .iter()
            .filter(|_| account.is_complete())
            .flat_map(|baseline| baseline.lake_writers(&lake.id));
        let dropped = baseline
            .filter(|(who, ..)| {
                !writers
                    .iter()
                    .any(|(still, ..)| still.object() == who.object())
            })
            .filter_map(|(who, ..)| {
                let Principal::User(user) = who else {
                    return None;
                };
                user.logged_in_at
                    .is_some_and(|then| since(text::day(then)))
                    .then(|| user.email.clone())
            });
        let people = removed
            .chain(leavers)
            .chain(dropped)
            .sorted()
            .dedup()
            .collect_vec();
        (!people.is_empty()).then(|| {
            format!(
                "its write credentials have not been regenerated since {} left or lost the power to obtain them",
                text::list(people)
            )
        })
    })
}
