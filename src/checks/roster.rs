//! The account against a roster.

use super::problem::Problem;
use crate::roster::{Comparison, Standing};

pub fn left(comparison: &Comparison) -> Vec<Problem> {
    let leavers = comparison.users(Standing::Left).map(|(user, why)| {
        Problem::leaver(
            user,
            format!("has left, says {} ({why})", comparison.source),
        )
    });
    let unclear = comparison
        .users(Standing::Unknown)
        .map(|(user, why)| Problem::user(user, format!("may have left: {why}")).unknown());
    let mut problems: Vec<_> = leavers.chain(unclear).collect();
    if problems.is_empty() {
        problems.extend(comparison.doubt.as_deref().map(Problem::not_checked));
    }
    problems
}

pub fn unknown(comparison: &Comparison) -> Vec<Problem> {
    if let Some(doubt) = &comparison.doubt {
        return vec![Problem::not_checked(doubt)];
    }
    comparison
        .users(Standing::NotInRoster)
        .map(|(user, _)| Problem::user(user, format!("is not in {}", comparison.source)))
        .collect()
}

/// A directory has many groups that have nothing to do with Fivetran, so only the teams are judged.
pub fn groups(comparison: &Comparison) -> Vec<Problem> {
    if comparison.doubt.is_some() {
        return Vec::new();
    }
    let mut problems = Vec::new();
    for group in &comparison.groups {
        if let Some(team) = group.team
            && let Some(difference) = group.difference()
        {
            problems.push(Problem::team(team, difference));
        }
    }
    problems
}
