//! What is read again just before a write, and how many requests a run takes in all.

use std::collections::BTreeSet;

use crate::{
    app::{Decisions, verify},
    fivetran::Part,
    plan::{Change, Ids, PlannedChange},
    store::Confirmation,
};

/// The reads that a change rests on. Guards need more for the few changes that concern them.
pub fn grounds(decisions: &Decisions, planned: &PlannedChange, ids: &Ids) -> BTreeSet<Part> {
    let plan = &decisions.review().plan;
    let mut parts = BTreeSet::from_iter(Part::under(&ids.resolve(&planned.change)));
    for need in planned.needs.iter().filter_map(|id| plan.change(*id)) {
        if let Change::Role { .. } = need.change {
            parts.insert(Part::showing(&ids.resolve(&need.change)));
        }
    }
    for premise in &planned.premises {
        parts.extend(Part::behind(premise, ids));
    }
    let overlaps = decisions.rehearsal().overlaps.get(&planned.id);
    for (holder, scope) in overlaps.into_iter().flatten().cloned() {
        let held = Change::Role {
            holder,
            scope,
            from: None,
            to: None,
        };
        parts.insert(Part::showing(&ids.resolve(&held)));
    }
    parts
}

/// About how many requests the confirmed writes take, with their checks and read-backs.
pub fn estimate(decisions: &Decisions, confirmation: &Confirmation) -> u64 {
    let review = decisions.review();
    let account = &review.loaded.account;
    // The users, the teams, and the members of each team of administrators.
    let head_count = 2 + account
        .teams
        .keys()
        .filter(|team| account.is_admin_team(team))
        .count();
    let mut requests = 0;
    let mut verified = Vec::new();
    for planned in &review.plan.changes {
        let is_written = confirmation.writes.contains(&planned.id);
        if is_written {
            // With the write itself, and its read-back.
            requests += grounds(decisions, planned, &review.progress.ids).len() + 2;
        }
        if is_written && planned.change.may_remove_admin(account) {
            requests += head_count;
        }
        if is_written || review.progress.is_settled(planned) {
            verified.push(planned.change.clone());
        }
    }
    requests += verify::parts(&verified, review.plan.leavers.iter(), account).len();
    requests as u64
}
