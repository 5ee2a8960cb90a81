//! What the history says of temporary grants: who gave each, and when it really ended.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::Run;
use super::history::History;
use super::run::TaskState;
use crate::account::{Holder, Role};
use crate::facts::{PastTerm, Seat};
use crate::plan::{Change, Operation, PlannedOperation, PolicyEdit};
use crate::policy::TemporaryGrant;

type PastTerms = BTreeMap<Seat, Vec<PastTerm>>;

impl History {
    pub fn past_terms(&self) -> PastTerms {
        let mut terms = PastTerms::new();
        for run in &self.runs {
            let confirmed = run.confirmation.operations.iter();
            for planned in confirmed.filter_map(|id| run.plan.operation(*id)) {
                run.note_edits(planned, &mut terms);
            }
            if !terms.is_empty() {
                run.note_takings(&mut terms);
            }
        }
        terms
    }

    /// The latest request for each seat, unless it has been seen done.
    pub fn requested_roles(&self, now: Timestamp) -> BTreeMap<Seat, Option<Role>> {
        let mut requested = BTreeMap::new();
        for state in self.runs.iter().flat_map(|run| run.requests(now)) {
            if let Some(Change::Role {
                holder, scope, to, ..
            }) = state.task.request().cloned()
            {
                let seat = (holder, scope);
                requested.remove(&seat);
                requested.extend(state.closed.is_none().then_some((seat, to)));
            }
        }
        requested
    }
}

/// An undo cannot call back a request that someone has passed on to the identity provider. So one
/// for a temporary role is watched for this long.
const WITHDRAWN_REQUEST_MAY_LAND: SignedDuration = SignedDuration::from_hours(14 * 24);

impl Run {
    fn requests(&self, now: Timestamp) -> Vec<&TaskState> {
        let is_for_a_time =
            |planned: &PlannedOperation| matches!(planned.operation, Operation::GrantFor { .. });
        let may_land = self.undone_by.is_some()
            && self.plan.operations.iter().all(is_for_a_time)
            && now.duration_since(self.confirmed_at) < WITHDRAWN_REQUEST_MAY_LAND;
        if may_land {
            self.tasks.iter().filter(|state| state.is_wanted).collect()
        } else {
            self.live_tasks().map(|(_, state)| state).collect()
        }
    }

    fn note_edits(&self, planned: &PlannedOperation, terms: &mut PastTerms) {
        for edit in &planned.policy_edits {
            let (PolicyEdit::Temporary { label, from, to }, Some(term)) = (edit, edit.term())
            else {
                continue;
            };
            let theirs = terms
                .entry((term.holder.clone(), term.scope.clone()))
                .or_default();
            let new = |grant: &TemporaryGrant, by: &str, granted_at, was_given| PastTerm {
                label: label.clone(),
                grant: grant.clone(),
                by: by.to_owned(),
                granted_at,
                was_given,
                is_restated: false,
                taken_at: None,
                dropped_at: None,
            };
            if let Some(from) = from {
                let is_it = |past: &PastTerm| past.dropped_at.is_none() && past.label == *label;
                // It may have been typed into the policy, or granted before there were records.
                if !theirs.iter().any(is_it) {
                    theirs.push(new(from, "", Timestamp::MIN, true));
                }
                let past = theirs.iter_mut().find(|past| is_it(past));
                match (past, to) {
                    (Some(past), Some(to)) if to.is_same_term(from) => {
                        past.grant = (**to).clone();
                        past.is_restated = true;
                        continue;
                    }
                    (Some(past), _) if self.progress.policy_edited.contains(&planned.id) => {
                        past.dropped_at = Some(self.last_step_at);
                    }
                    _ => {}
                }
            }
            if let Some(to) = to {
                let mut changes = self.plan.changes_of(planned.id);
                let was_given = changes
                    .all(|change| self.progress.is_settled(change) || self.is_in_doubt(change.id));
                theirs.push(new(to, &self.by, self.began_at, was_given));
            }
        }
    }

    /// A term's role is taken by the write that goes with its removal, or by its holder's deletion.
    fn note_takings(&self, terms: &mut PastTerms) {
        for (at, intent) in self.written() {
            let take = |past: &mut PastTerm| _ = past.taken_at.get_or_insert(*at);
            match &intent.change {
                Change::Role {
                    holder, scope, to, ..
                } => {
                    let theirs = terms
                        .get_mut(&(holder.clone(), scope.clone()))
                        .into_iter()
                        .flatten();
                    for past in theirs.filter(|past| past.dropped_at == Some(self.last_step_at)) {
                        if to.as_ref() != Some(&past.grant.role) {
                            take(past);
                        }
                    }
                }
                Change::DeleteUser { user, .. } => {
                    let holder = Holder::User(user.clone());
                    let theirs = terms.iter_mut().filter(|(seat, _)| seat.0 == holder);
                    for past in theirs.flat_map(|(_, terms)| terms) {
                        if past.dropped_at.is_none_or(|dropped| dropped >= *at) {
                            take(past);
                        }
                    }
                }
                _ => {}
            }
        }
    }
}
