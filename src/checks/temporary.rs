//! Temporary grants that are overdue.

use itertools::Itertools;

use super::problem::Problem;
use crate::facts::Facts;
use crate::policy::TemporaryGrant;
use crate::text;

pub fn overdue(facts: Facts) -> Vec<Problem> {
    let by_holder = facts
        .overdue()
        .into_iter()
        .into_group_map_by(|(grant, _)| grant.holder.clone());
    let mut problems = Vec::new();
    for (holder, theirs) in by_holder {
        let describe = |(grant, doubt): &(TemporaryGrant, Option<String>)| {
            let role = facts.account.describe_grant(&grant.scope, &grant.role);
            let doubt = doubt.as_ref().map(|doubt| format!(" ({doubt})"));
            format!(
                "{role} was to end at {}{}",
                text::moment(grant.until),
                doubt.unwrap_or_default()
            )
        };
        let message = format!("temporary {}", theirs.iter().map(describe).format("; "));
        problems.push(Problem::new((&holder).into(), message));
    }
    problems
}
