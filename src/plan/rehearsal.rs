//! What applying a plan would do, worked out without writing.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    ChangeId, ChangeStatus, EarlierDecisions, Guards, Hold, Judge, OperationId, Plan, PlanProgress,
    ShownGains, Verdict,
};
use crate::account::{Account, Holder, Scope, Shift, diff};
use crate::facts::Facts;

#[derive(Clone, Debug, Default)]
pub struct Rehearsal {
    /// For each change of a chosen operation that is not settled yet.
    pub writes: BTreeMap<ChangeId, Verdict>,
    /// For each request of a chosen operation to the identity provider, by its place among the
    /// tasks.
    pub requests: BTreeMap<usize, Verdict>,
    /// The operations that are held back whole.
    pub held: BTreeMap<OperationId, Hold>,
    /// For each ready write, the grants but for which it would give more than it does.
    pub overlaps: BTreeMap<ChangeId, Vec<(Holder, Scope)>>,
    pub diff: Vec<Shift>,
}

/// The shifts that the writes bring, and then those that the identity provider's part brings.
pub(super) fn access_diff(before: &Account, written: &Account, requested: &Account) -> Vec<Shift> {
    let mut shifts = diff(before, written);
    for shift in diff(written, requested) {
        shifts.push(Shift {
            by_identity_provider: true,
            ..shift
        });
    }
    shifts.sort_by(|a, b| a.name.cmp(&b.name));
    shifts
}

impl Rehearsal {
    /// Plays the `chosen` operations through on a copy of the account.
    pub fn of(
        plan: &Plan,
        chosen: &BTreeSet<OperationId>,
        progress: &PlanProgress,
        facts: Facts,
        guards: &Guards,
    ) -> Self {
        let mut judge = Judge {
            plan,
            chosen,
            guards,
            shown: ShownGains::new(&plan.access_diff, Some(facts.account)),
            earlier: EarlierDecisions::new(facts, plan, chosen),
            held: BTreeMap::new(),
        };
        for (id, hold) in plan.overtaken_in(facts.policy, chosen, progress) {
            judge.hold(&BTreeSet::from([id]), &hold);
        }
        // An operation may turn out to be held only at its last change. It is then played again
        // without the earlier ones.
        loop {
            let held_before = judge.held.len();
            let rehearsal = Self::play(&mut judge, progress.clone(), facts);
            if judge.held.len() == held_before {
                return Self {
                    held: judge.held,
                    ..rehearsal
                };
            }
        }
    }

    fn play(judge: &mut Judge, mut progress: PlanProgress, facts: Facts) -> Self {
        let Judge { plan, chosen, .. } = *judge;
        let now = facts.now;
        let mut rehearsal = Self::default();

        let mut written = facts.account.clone();
        for planned in plan
            .changes
            .iter()
            .filter(|planned| planned.belongs_to_any(chosen))
        {
            if progress.is_settled(planned) {
                continue;
            }
            let verdict = judge.write(planned, &progress, &written, now);
            if verdict.is_ready() {
                let change = progress.ids.resolve(&planned.change);
                rehearsal
                    .overlaps
                    .insert(planned.id, change.overlapping_grants(&written));
                change.project(&mut written, now);
            }
            if verdict.hold().is_none() {
                progress.settle(planned, planned.change.existing(&written));
            }
            rehearsal.writes.insert(planned.id, verdict);
        }

        let mut requested = written.clone();
        let mut ids = progress.ids;
        for (position, task) in plan.tasks.iter().enumerate() {
            let Some(change) = task.request().filter(|_| task.belongs_to_any(chosen)) else {
                continue;
            };
            let verdict = judge.request(task, change, &ids, &requested, now);
            if verdict.is_ready() {
                ids.resolve(change).project(&mut requested, now);
            }
            ids.learn(change, change.existing(&requested));
            rehearsal.requests.insert(position, verdict);
        }
        let goes_ahead = |id: &OperationId| chosen.contains(id) && !judge.held.contains_key(id);
        for waiting in &plan.waiting_changes {
            let change = ids.resolve(&waiting.change);
            if waiting.operations.iter().any(goes_ahead)
                && change.status(&requested, now) == ChangeStatus::Pending
            {
                change.project(&mut requested, now);
            }
        }

        rehearsal.diff = access_diff(facts.account, &written, &requested);
        rehearsal
    }

    pub fn is_ready(&self, id: ChangeId) -> bool {
        self.writes.get(&id).is_some_and(Verdict::is_ready)
    }

    /// Every gain that the writes bring, in the end or on the way. The real run may give no more.
    pub fn gains(&self) -> Vec<Shift> {
        let mut gains = self.diff.clone();
        gains.retain(|shift| !shift.by_identity_provider);
        for verdict in self.writes.values() {
            if let Verdict::Ready(on_the_way) = verdict {
                gains.extend_from_slice(on_the_way);
            }
        }
        gains
    }
}
