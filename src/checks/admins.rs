//! How many administrators there are, and whether the way back in works.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::problem::Problem;
use crate::account::{ADMINISTRATOR, Account, Caller, Object, User, UserId};
use crate::facts::Facts;
use crate::policy::ANALYST;
use crate::text;

pub fn too_many(facts: Facts) -> Vec<Problem> {
    let admins = facts.account.admins().collect_vec();
    let max_admins = facts.policy.thresholds.max_admins;
    if admins.len() <= max_admins {
        return Vec::new();
    }
    let kept = admins_to_keep(facts);
    let mut problems = Vec::new();
    for user in admins.iter().filter(|user| !kept.contains(&user.id)) {
        let message = format!(
            "one of {} administrators where {max_admins} are enough, {}; last login {}",
            admins.len(),
            how_appointed(facts.account, user),
            user.last_login(facts.now)
        );
        problems.push(Problem::user(user, message));
    }
    problems
}

/// The caller and the break-glass users, and then those who logged in last, while there is room.
fn admins_to_keep(facts: Facts<'_>) -> BTreeSet<&UserId> {
    let Facts {
        account, policy, ..
    } = facts;
    let limits = &policy.thresholds;
    let is_protected = |user: &&User| {
        account.caller == Caller::User(user.id.clone()) || policy.is_break_glass(user)
    };
    let mut kept: BTreeSet<_> = account
        .admins()
        .filter(is_protected)
        .map(|user| &user.id)
        .collect();
    let mut working_kept = policy.working_admins(account).filter(is_protected).count();
    let candidates = policy
        .working_admins(account)
        .filter(|user| !is_protected(user) && facts.has_left(user).is_none())
        // An analyst is to view prod, and so is the last to be kept.
        .sorted_by_key(|user| {
            (
                policy.job_of(user) == Some(ANALYST),
                Reverse(user.logged_in_at),
                &user.email,
            )
        });
    for user in candidates {
        // A protected user who cannot log in takes a seat, but never one that the minimum needs.
        if kept.len() < limits.max_admins || working_kept < limits.min_admins {
            kept.insert(&user.id);
            working_kept += 1;
        }
    }
    kept
}

/// "directly and through team platform".
fn how_appointed(account: &Account, user: &User) -> String {
    let ways = account
        .account_paths(user)
        .filter(|path| account.roles.is(&path.role, ADMINISTRATOR))
        .map(|path| match path.team {
            Some(team) => format!("through team {}", account.name_of(&Object::Team(team))),
            None => "directly".into(),
        });
    text::list(ways)
}

pub fn too_few(facts: Facts) -> Vec<Problem> {
    let working = facts.policy.working_admins(facts.account).count();
    let min_admins = facts.policy.thresholds.min_admins;
    if working >= min_admins {
        return Vec::new();
    }
    let count = text::count(working, "working administrator");
    let message = format!("{count}, and the policy asks for at least {min_admins}");
    vec![Problem::account(message)]
}

pub fn unfit_break_glass(facts: Facts) -> Vec<Problem> {
    let Facts {
        account, policy, ..
    } = facts;
    let mut problems = Vec::new();
    for address in &policy.break_glass {
        let Some(user) = account.user_by_email(address.trim()) else {
            let message = "is named as a break-glass user, but is not in the account";
            problems.push(Problem::unlisted(address, message));
            continue;
        };
        if !policy
            .working_admins(account)
            .any(|admin| admin.id == user.id)
        {
            let message = "is a break-glass user, but not an active administrator";
            problems.push(Problem::user(user, message));
        }
    }
    problems
}
