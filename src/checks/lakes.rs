//! The write credentials of managed data lakes, which outlive whoever copied them.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::problem::Problem;
use crate::account::{Account, Destination, Principal, User};
use crate::facts::Facts;
use crate::policy::Day;
use crate::roster::{Comparison, Standing};
use crate::text;

pub fn unrecorded(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for lake in facts.account.managed_lakes() {
        let note = facts.policy.lake(lake).cloned().unwrap_or_default();
        let mut missing = Vec::new();
        if note.owner.is_none() {
            missing.push("who owns them");
        }
        if note.write_engines.is_none() {
            missing.push("which engines hold them");
        }
        if note.regenerated.is_none() {
            missing.push("when they were last regenerated");
        }
        if !missing.is_empty() {
            let fields = text::list(missing);
            let message = format!("for its write credentials, the policy does not say {fields}");
            problems.push(Problem::destination(lake, message));
        }
    }
    problems
}

pub fn overdue(facts: Facts) -> Vec<Problem> {
    let mut problems = Vec::new();
    for lake in facts.account.managed_lakes() {
        let Some(regenerated) = last_regenerated(facts, lake) else {
            continue;
        };
        let days = regenerated.days_before(facts.now);
        if days > facts.policy.thresholds.lake_rotation_days.into() {
            let message = format!("its write credentials were last regenerated {days} days ago");
            problems.push(Problem::destination(lake, message));
        }
    }
    problems
}

fn last_regenerated(facts: Facts, lake: &Destination) -> Option<Day> {
    facts.policy.lake(lake)?.regenerated
}

pub fn exposed(facts: Facts) -> Vec<Problem> {
    let comparison = facts.comparison();
    let mut problems = Vec::new();
    for lake in facts.account.managed_lakes() {
        let people = former_holders(facts, comparison.as_ref(), lake);
        if people.is_empty() {
            continue;
        }
        let message = format!(
            "its write credentials have not been regenerated since {} left or lost the power to \
             obtain them",
            text::list(people)
        );
        problems.push(Problem::destination(lake, message));
    }
    problems
}

/// The addresses of those who may have a copy of the current credentials, and no longer should.
fn former_holders(
    facts: Facts,
    comparison: Option<&Comparison>,
    lake: &Destination,
) -> BTreeSet<String> {
    let regenerated = last_regenerated(facts, lake);
    // A day says nothing about the order of two things on it, so only a later one clears a loss.
    let since_regenerated = |day: Date| regenerated.is_none_or(|last| last.0 <= day);
    let logged_in_since = |user: &User| {
        user.logged_in_at
            .map(text::day)
            .is_some_and(since_regenerated)
    };

    let mut people = BTreeSet::new();
    for loss in &facts.inputs.lake_losses {
        if loss.lake == lake.id && since_regenerated(loss.day) {
            people.extend(loss.people.iter().cloned());
        }
    }

    let current_writers = writers(facts.account, lake);
    for user in &current_writers {
        if has_left(facts, comparison, user) || (user.suspended && logged_in_since(user)) {
            people.insert(user.email.clone());
        }
    }

    // When they lost it is not known, only that it was after the last login that the baseline saw.
    if let Some(baseline) = &facts.inputs.baseline
        && facts.account.is_complete()
    {
        for user in writers(baseline, lake) {
            let still_writes = current_writers.iter().any(|writer| writer.id == user.id);
            if !still_writes && logged_in_since(user) {
                people.insert(user.email.clone());
            }
        }
    }
    people
}

/// The people who can, or might be able to, obtain the lake's write credentials.
fn writers<'a>(account: &'a Account, lake: &Destination) -> Vec<&'a User> {
    let mut users = Vec::new();
    for (principal, ..) in account.lake_writers(&lake.id) {
        if let Principal::User(user) = principal {
            users.push(user);
        }
    }
    users
}

/// By their end date in the policy, or by the roster.
fn has_left(facts: Facts, comparison: Option<&Comparison>, user: &User) -> bool {
    if let Some(note) = facts.policy.people.get(&user.email)
        && let Some(last_day) = note.end_date
        && last_day.0 < facts.today()
    {
        return true;
    }
    let Some(comparison) = comparison else {
        return false;
    };
    comparison
        .users(Standing::Left)
        .any(|(leaver, _)| leaver.id == user.id)
}
