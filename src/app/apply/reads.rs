//! What is read again just before a write, and how many requests a run takes in all.

use std::collections::BTreeSet;

use crate::account::Account;
use crate::app::{Decisions, Review, verify};
use crate::fivetran::{Client, Part};
use crate::plan::{Change, Ids, Leaver, OperationId, PlannedChange};
use crate::store::Confirmation;

/// The reads that a change rests on. Guards need more for the few changes that concern them.
pub fn grounds(decisions: &Decisions, planned: &PlannedChange, ids: &Ids) -> BTreeSet<Part> {
    let plan = &decisions.review().plan;
    let mut parts = BTreeSet::from_iter(Part::under(&ids.resolve(&planned.change)));
    parts.extend(Part::of_team_behind(&ids.resolve(&planned.change)));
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

/// What must be read to count the administrators, once the teams are known.
pub fn members_of_admin_teams(account: &Account) -> Vec<Part> {
    let teams = account
        .teams
        .keys()
        .filter(|team| account.is_admin_team(team));
    teams.cloned().map(Part::Members).collect()
}

/// A change that several operations share is made with the first of them.
pub fn is_left_for_later(planned: &PlannedChange, later: &BTreeSet<OperationId>) -> bool {
    !later.is_empty() && planned.operations.is_subset(later)
}

/// About how many requests the confirmed writes take, going by the pages that each list had.
pub struct Costs<'a> {
    decisions: &'a Decisions,
    confirmation: &'a Confirmation,
    client: &'a Client,
    head_count: usize,
}

impl<'a> Costs<'a> {
    pub fn new(
        decisions: &'a Decisions,
        confirmation: &'a Confirmation,
        client: &'a Client,
    ) -> Self {
        let mut parts = members_of_admin_teams(&decisions.review().loaded.account);
        parts.extend([Part::Users, Part::Teams]);
        Self {
            decisions,
            confirmation,
            client,
            head_count: parts.iter().map(|part| part.requests(client)).sum(),
        }
    }

    fn of_reading(&self, parts: &BTreeSet<Part>) -> usize {
        parts.iter().map(|part| part.requests(self.client)).sum()
    }

    /// With its checks and its read-back.
    pub fn of_change(&self, planned: &PlannedChange) -> u64 {
        let review = self.decisions.review();
        let mut requests = self.of_reading(&grounds(self.decisions, planned, &review.progress.ids));
        if planned.change.may_remove_admin(&review.loaded.account) {
            requests += self.head_count;
        }
        if self.confirmation.writes.contains(&planned.id) {
            requests += 1 + Part::showing(&planned.change).requests(self.client);
        }
        requests as u64
    }

    /// With the verification at its end.
    pub fn of_run_without(&self, later: &BTreeSet<OperationId>) -> u64 {
        let review = self.decisions.review();
        let mut requests = 0;
        let mut to_verify = Vec::new();
        for planned in &review.plan.changes {
            if review.progress.is_settled(planned) {
                if !review.is_verified(planned) {
                    to_verify.push(planned.change.clone());
                }
            } else if self.confirmation.changes.contains(&planned.id)
                && !is_left_for_later(planned, later)
            {
                requests += self.of_change(planned);
                to_verify.push(planned.change.clone());
            }
        }
        let leavers = leavers_to_verify(review, self.confirmation, later);
        let mut after = (*review.loaded.account).clone();
        for change in to_verify.iter().filter(|change| change.deletes().is_some()) {
            change.project(&mut after, review.plan.made_at);
        }
        let parts = verify::parts(&to_verify, leavers.iter().copied(), &after);
        requests + self.of_reading(&parts) as u64
    }
}

/// Those whom this attempt removes, or an earlier one removed and did not get to verify.
pub fn leavers_to_verify<'a>(
    review: &'a Review,
    confirmation: &Confirmation,
    later: &BTreeSet<OperationId>,
) -> Vec<&'a Leaver> {
    let mut leavers = Vec::new();
    for leaver in &review.plan.leavers {
        let id = leaver.operation;
        let mut theirs = review.changes_of(id).peekable();
        let is_verified =
            theirs.peek().is_some() && theirs.all(|planned| review.is_verified(planned));
        if confirmation.operations.contains(&id) && !later.contains(&id) && !is_verified {
            leavers.push(leaver);
        }
    }
    leavers
}
