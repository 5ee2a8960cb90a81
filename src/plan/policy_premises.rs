//! Holding a plan against the policy as it is now. An edit, like a write, rests on what it
//! replaces.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Change, Hold, OperationId, Plan, PlanProgress, PlannedOperation, PolicyEdit, Task};
use crate::account::{Holder, Scope};
use crate::policy::{Policy, TemporaryGrant};

impl Plan {
    /// The chosen operations whose policy edits are stale, or whose roles have other terms than
    /// they were planned with.
    pub fn overtaken_in(
        &self,
        policy: &Policy,
        chosen: &BTreeSet<OperationId>,
        progress: &PlanProgress,
    ) -> BTreeMap<OperationId, Hold> {
        let roles = self.roles_by_operation(progress);
        let mut terms = policy
            .temporary
            .values()
            .cloned()
            .into_group_map_by(seat_of);
        let mut policy = Cow::Borrowed(policy);
        let mut held = BTreeMap::new();
        for planned in &self.operations {
            if !chosen.contains(&planned.id) || progress.policy_edited.contains(&planned.id) {
                continue;
            }
            let edits = &planned.policy_edits;
            let mut seats = roles.get(&planned.id).cloned().unwrap_or_default();
            seats.extend(edits.iter().filter_map(PolicyEdit::term).map(seat_of));
            let on_record = seats.iter().filter_map(|seat| terms.get(seat)).flatten();
            let stale = edits.iter().find_map(|edit| edit.why_stale(&policy));
            // An offboarding takes what it can, whatever has happened to the terms.
            let is_offboarding = self
                .leavers
                .iter()
                .any(|leaver| leaver.operation == planned.id);
            if let Some(why) = stale
                .or_else(|| why_terms_differ(planned, on_record))
                .filter(|_| !is_offboarding)
            {
                held.insert(planned.id, Hold::Stale(why));
                continue;
            }
            for edit in edits {
                edit.project(policy.to_mut());
                if let PolicyEdit::Temporary { to, .. } = edit
                    && let Some(term) = edit.term()
                {
                    let theirs = terms.entry(seat_of(term)).or_default();
                    theirs.retain(|other| !other.is_same_term(term));
                    theirs.extend(to.as_deref().cloned());
                }
            }
        }
        held
    }

    /// The seats whose roles each operation has yet to change.
    fn roles_by_operation(
        &self,
        progress: &PlanProgress,
    ) -> BTreeMap<OperationId, BTreeSet<(Holder, Scope)>> {
        let unsettled = self
            .changes
            .iter()
            .filter(|planned| !progress.is_settled(planned));
        let written = unsettled.map(|planned| (&planned.operations, &planned.change));
        let requested = self
            .tasks
            .iter()
            .filter_map(|task| Some((&task.operations, Task::request(task)?)));
        let mut roles: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (operations, change) in written.chain(requested) {
            if let Change::Role { holder, scope, .. } = change {
                for id in operations {
                    roles
                        .entry(*id)
                        .or_default()
                        .insert((holder.clone(), scope.clone()));
                }
            }
        }
        roles
    }
}

fn seat_of(grant: &TemporaryGrant) -> (Holder, Scope) {
    (grant.holder.clone(), grant.scope.clone())
}

fn why_terms_differ<'a>(
    planned: &PlannedOperation,
    on_record: impl Iterator<Item = &'a TemporaryGrant>,
) -> Option<String> {
    let edited = planned
        .policy_edits
        .iter()
        .filter_map(PolicyEdit::term)
        .collect_vec();
    let others: BTreeSet<_> = on_record
        .filter(|grant| !edited.iter().any(|term| term.is_same_term(grant)))
        .collect();
    let why =
        "a temporary grant of this role has been made, changed or ended since this was planned";
    (others != planned.other_terms.iter().collect()).then(|| why.into())
}
