//! People who should probably no longer be here. Each is reported once, under the plainest reason.

use super::{Finding, Probe};
use crate::account::{Object, User};

fn each(
    probe: &Probe,
    judge: impl Fn(&User, &dyn Fn(String) -> Finding) -> Option<Finding>,
) -> Vec<Finding> {
    probe
        .account
        .users
        .values()
        .filter_map(|user| {
            judge(user, &|message| {
                probe.found(Object::User(user.id.clone()), message)
            })
        })
        .collect()
}

pub fn dormant(probe: &Probe) -> Vec<Finding> {
    each(probe, |user, found| {
        if user.suspended
            || user.invited
            || probe.policy.is_service(user)
            || probe.policy.is_break_glass(user)
        {
            return None;
        }
        let Some(days) = user.idle_days(probe.now) else {
            return Some(
                found("Fivetran gives neither a last login nor a creation date".into()).unknown(),
            );
        };
        let what = if user.logged_in_at.is_some() {
            format!("no login for {days} days")
        } else {
            format!("added {days} days ago and never logged in")
        };
        (days >= probe.policy.thresholds.dormant_days.into()).then(|| found(what))
    })
}

pub fn stale_invitations(probe: &Probe) -> Vec<Finding> {
    each(probe, |user, found| {
        let days = user
            .idle_days(probe.now)
            .filter(|_| user.invited && !user.suspended && !probe.policy.is_service(user))?;
        (days >= probe.policy.thresholds.invitation_days.into())
            .then(|| found(format!("invited {days} days ago and never accepted")))
    })
}

pub fn suspended(probe: &Probe) -> Vec<Finding> {
    each(probe, |user, found| {
        user.suspended.then(|| {
            found(format!(
                "suspended; last login {}",
                user.last_login(probe.now)
            ))
        })
    })
}
