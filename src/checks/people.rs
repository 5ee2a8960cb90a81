//! People who should probably no longer be here. Each is reported once, under the plainest reason.

use super::{Facts, problem::Problem};

pub fn dormant(facts: Facts) -> Vec<Problem> {
    let policy = facts.policy;
    let users = &facts.account.users;
    if !users.is_empty() && users.values().all(|user| user.logged_in_at.is_none()) {
        return vec![Problem::not_checked(
            "Fivetran gives no last login for anyone",
        )];
    }
    let mut problems = Vec::new();
    for user in facts.account.users.values() {
        if user.suspended || user.invited || policy.is_service(user) || policy.is_break_glass(user)
        {
            continue;
        }
        let Some(days) = user.idle_days(facts.now) else {
            let message = "Fivetran gives neither a last login nor a creation date";
            problems.push(Problem::user(user, message).unknown());
            continue;
        };
        if days < policy.thresholds.dormant_days.into() {
            continue;
        }
        let message = match user.logged_in_at {
            Some(_) => format!("no login for {days} days"),
            None => format!("added {days} days ago and never logged in"),
        };
        problems.push(Problem::user(user, message));
    }
    problems
}

pub fn stale_invitations(facts: Facts) -> Vec<Problem> {
    let policy = facts.policy;
    let mut problems = Vec::new();
    for user in facts.account.users.values() {
        if !user.invited || user.suspended || policy.is_service(user) {
            continue;
        }
        if let Some(days) = user.idle_days(facts.now)
            && days >= policy.thresholds.invitation_days.into()
        {
            let message = format!("invited {days} days ago and never accepted");
            problems.push(Problem::user(user, message));
        }
    }
    problems
}

pub fn suspended(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for user in facts.account.users.values().filter(|user| user.suspended) {
        let message = format!("suspended; last login {}", user.last_login(facts.now));
        problems.push(Problem::user(user, message));
    }
    problems
}
