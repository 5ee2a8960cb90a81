//! What is read again just before a write, and how many requests a run takes in all.

use std::collections::BTreeSet;

use crate::{
    app::{Decisions, verify},
    fivetran::{Client, Part},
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
pub fn estimate(decisions: &Decisions, confirmation: &Confirmation, client: &Client) -> u64 {
    let review = decisions.review();
    let account = &review.loaded.account;
    let cost = |parts: BTreeSet<Part>| {
        parts
            .iter()
            .map(|part| part.requests(client))
            .sum::<usize>()
    };
    let admin_teams = account
        .teams
        .keys()
        .filter(|team| account.is_admin_team(team));
    let mut head_count = BTreeSet::from([Part::Users, Part::Teams]);
    head_count.extend(admin_teams.cloned().map(Part::Members));
    let head_count = cost(head_count);
    let mut requests = 0;
    let mut verified = Vec::new();
    for planned in &review.plan.changes {
        let is_written = confirmation.writes.contains(&planned.id);
        if is_written {
            let read_back = Part::showing(&planned.change).requests(client);
            requests += cost(grounds(decisions, planned, &review.progress.ids)) + 1 + read_back;
        }
        if is_written && planned.change.may_remove_admin(account) {
            requests += head_count;
        }
        if is_written || review.progress.is_settled(planned) {
            verified.push(planned.change.clone());
        }
    }
    requests += cost(verify::parts(
        &verified,
        review.plan.leavers.iter(),
        account,
    ));
    // Each leaver is asked for by id at the end.
    requests += review.plan.leavers.len();
    requests as u64
}
