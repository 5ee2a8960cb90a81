//! How many administrators there are, and whether the way back in works.

use std::{cmp::Reverse, collections::BTreeSet};

use itertools::Itertools;

use super::{Finding, Probe};
use crate::{
    account::{ADMINISTRATOR, Caller, Object, User},
    text,
};

pub fn too_many(probe: &Probe) -> Vec<Finding> {
    let Probe {
        account, policy, ..
    } = *probe;
    let admins = account.admins().collect_vec();
    let most = policy.thresholds.max_admins;
    if admins.len() <= most {
        return Vec::new();
    }
    let protected = |user: &User| {
        account.caller == Caller::User(user.id.clone()) || policy.is_break_glass(user)
    };
    let mut kept: BTreeSet<_> = admins
        .iter()
        .filter(|user| protected(user))
        .map(|user| &user.id)
        .collect();
    let mut working = policy
        .working_admins(account)
        .filter(|user| protected(user))
        .count();
    for user in policy
        .working_admins(account)
        .filter(|user| !protected(user))
        .sorted_by_key(|user| (Reverse(user.logged_in_at), &user.email))
    {
        // A protected user who cannot log in takes a seat, but never one that the minimum needs.
        if kept.len() < most || working < policy.thresholds.min_admins {
            kept.insert(&user.id);
            working += 1;
        }
    }
    let surplus = admins
        .iter()
        .filter(|user| !kept.contains(&user.id))
        .map(|user| {
            let paths = account
                .account_paths(user)
                .filter(|path| account.roles.is(&path.role, ADMINISTRATOR));
            let how = text::list(paths.map(|path| {
                path.team.map_or("directly".into(), |team| {
                    format!("through team {}", account.name_of(&Object::Team(team)))
                })
            }));
            let message = format!(
                "one of {} administrators where {most} are enough, {how}; last login {}",
                admins.len(),
                user.last_login(probe.now)
            );
            probe.found(Object::User(user.id.clone()), message)
        });
    surplus.collect()
}

pub fn too_few(probe: &Probe) -> Vec<Finding> {
    let (working, least) = (
        probe.policy.working_admins(probe.account).count(),
        probe.policy.thresholds.min_admins,
    );
    let message = format!(
        "{}, and the policy asks for at least {least}",
        text::count(working, "working administrator")
    );
    Vec::from_iter((working < least).then(|| probe.found(Object::Account, message)))
}

pub fn unfit_break_glass(probe: &Probe) -> Vec<Finding> {
    let judge = |address: &String| match probe.account.user_by_email(address.trim()) {
        None => Some(probe.found_named(
            address,
            "is named as a break-glass user, but is not in the account",
        )),
        Some(user)
            if probe
                .policy
                .working_admins(probe.account)
                .any(|admin| admin.id == user.id) =>
        {
            None
        }
        Some(user) => Some(probe.found(
            Object::User(user.id.clone()),
            "is a break-glass user, but not an active administrator",
        )),
    };
    probe.policy.break_glass.iter().filter_map(judge).collect()
}
