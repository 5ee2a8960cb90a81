//! What the history and the access reviews have decided: who has left, and what was revoked.

use std::collections::BTreeSet;

use super::Run;
use super::history::History;
use crate::account::{Direction, Holder, Object};
use crate::facts::{Offboardings, RecordedChanges, Revocation, RevocationKind, Revocations};
use crate::plan::{Change, PolicyEdit, Task};

impl History {
    pub fn offboardings(&self) -> Offboardings {
        let mut offboardings = Offboardings::default();
        for run in &self.runs {
            let is_in_force = run.undone_by.is_none();
            if is_in_force {
                run.take_back_offboardings(&mut offboardings);
            }
            for leaver in run.leavers() {
                let user = Object::User(leaver.user.id.clone());
                let mut written = run.written().map(|(_, intent)| &intent.change);
                // An undo does not bring back a deleted user, unless it invites them.
                if is_in_force || written.any(|change| change.deletes().as_ref() == Some(&user)) {
                    let offboarding = leaver.offboarding(run.plan.made_at, &run.plan.made_by);
                    offboardings.add(&leaver.user.email, offboarding);
                }
            }
        }
        offboardings
    }

    pub fn recorded_changes(&self) -> RecordedChanges {
        let mut recorded = RecordedChanges::default();
        for run in &self.runs {
            let written = run.written().map(|(at, intent)| (*at, &intent.change));
            let requests = run
                .live_tasks()
                .filter_map(|(_, state)| state.task.request());
            for (at, change) in written.chain(requests.map(|change| (run.began_at, change))) {
                match run.progress.ids.resolve(change) {
                    Change::Role {
                        holder, scope, to, ..
                    } => {
                        recorded.roles.insert((holder, scope), (at, to));
                    }
                    Change::CreateKey { key, rules, .. }
                    | Change::SetKeyRules { key, to: rules, .. } => {
                        recorded.key_rules.insert(key, (at, rules));
                    }
                    _ => {}
                }
            }
        }
        recorded
    }

    /// A run and its undo cancel out, so neither counts.
    pub fn revocations(
        &self,
        mut by_access_reviews: Vec<(Object, Object, Revocation)>,
    ) -> Revocations {
        let mut revocations = Revocations::default();
        by_access_reviews.sort_by_key(|(_, _, revocation)| revocation.at);
        let mut others = by_access_reviews.into_iter().peekable();
        for run in &self.runs {
            while let Some((who, place, earlier)) =
                others.next_if(|(_, _, other)| other.at <= run.began_at)
            {
                revocations.add(who, place, earlier);
            }
            if run.undone_by.is_none() && run.plan.undoes.is_none() {
                run.add_revocations(&mut revocations);
            }
        }
        for (who, place, later) in others {
            revocations.add(who, place, later);
        }
        revocations
    }
}

impl Run {
    fn take_back_offboardings(&self, offboardings: &mut Offboardings) {
        let operations = self
            .progress
            .policy_edited
            .iter()
            .filter_map(|id| self.plan.operation(*id));
        for edit in operations.flat_map(|planned| &planned.policy_edits) {
            if let PolicyEdit::Return {
                address,
                offboardings: meant,
            } = edit
            {
                offboardings.take_back(address, |offboarding| meant.contains(offboarding));
            }
        }
        if self.journal_version >= 3 {
            return;
        }
        // Before format version 3, any invitation or new role brought a leaver back.
        for (_, intent) in self.written() {
            let address = match &intent.change {
                Change::InviteUser { email, .. } => Some(email.clone()),
                Change::Role {
                    holder: Holder::User(id),
                    from: None,
                    ..
                } => offboardings.address_of(id).cloned(),
                _ => None,
            };
            if let Some(address) = address {
                offboardings.take_back(&address, |_| true);
            }
        }
    }

    /// The users, teams and keys that it changed, or asked the identity provider to, by someone's
    /// decision. The end of a temporary grant is no new decision.
    fn subjects_decided_on(&self) -> BTreeSet<Object> {
        let is_decided = |id: &crate::plan::OperationId| {
            let planned = self.plan.operation(*id);
            planned.is_some_and(|planned| !planned.operation.is_about_terms())
        };
        let sent = self
            .written()
            .map(|(_, intent)| intent)
            .chain(self.in_doubt());
        let planned = sent.filter_map(|intent| self.plan.change(intent.item));
        let written = planned.filter(|planned| planned.operations.iter().any(is_decided));
        let tasks = self.live_tasks().map(|(_, state)| &state.task);
        let requested = tasks.filter(|task| task.operations.iter().any(is_decided));
        let changes = written
            .map(|planned| &planned.change)
            .chain(requested.filter_map(Task::request));
        changes.map(Change::subject).collect()
    }

    fn add_revocations(&self, revocations: &mut Revocations) {
        let subjects = self.subjects_decided_on();
        let changes_a_team = subjects
            .iter()
            .any(|subject| matches!(subject, Object::Team(_)));
        let leavers: BTreeSet<_> = self
            .leavers()
            .map(|leaver| Object::User(leaver.user.id.clone()))
            .collect();
        for shift in &self.plan.access_diff {
            if !(changes_a_team || subjects.contains(&shift.who)) || leavers.contains(&shift.who) {
                continue;
            }
            if shift.direction == Direction::Gains {
                revocations.note_gain(shift);
                continue;
            }
            let revocation = Revocation {
                id: self.id.to_string(),
                kind: RevocationKind::Run,
                by: self.by.clone(),
                at: self.began_at,
            };
            revocations.add(shift.who.clone(), shift.place.clone(), revocation);
        }
    }
}
