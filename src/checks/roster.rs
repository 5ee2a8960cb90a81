//! The account against a roster.

use super::{Finding, Probe};
use crate::{
    account::Object,
    roster::{Comparison, Standing},
};

fn people(
    probe: &Probe,
    comparison: &Comparison,
    standing: Standing,
    words: fn(&str) -> String,
) -> Vec<Finding> {
    let found = comparison
        .users(standing)
        .map(|(user, note)| probe.found(Object::User(user.id.clone()), words(note)));
    found
        .chain(comparison.doubt.iter().map(|doubt| probe.unchecked(doubt)))
        .collect()
}

pub fn left(probe: &Probe, comparison: &Comparison) -> Vec<Finding> {
    people(probe, comparison, Standing::Left, |why| {
        format!("has left, says the roster ({why})")
    })
}

pub fn unknown(probe: &Probe, comparison: &Comparison) -> Vec<Finding> {
    people(probe, comparison, Standing::NotInRoster, |_| {
        "is not in the roster".into()
    })
}

/// A directory has many groups that have nothing to do with Fivetran, so only the teams are judged.
pub fn groups(probe: &Probe, comparison: &Comparison) -> Vec<Finding> {
    let teams = comparison
        .groups
        .iter()
        .filter(|_| comparison.doubt.is_none());
    teams
        .filter_map(|pair| {
            Some(probe.found(Object::Team(pair.team?.id.clone()), pair.difference()?))
        })
        .collect()
}
