//! Taking a run back: the inverse of its writes as a new plan, and what cannot come back.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;

use super::terms::Rearrangement;
use super::{
    Change, Compiled, Leaver, LeftOut, Operation, OperationId, Plan, PlanBuilder, PlannedOperation,
    PolicyEdit,
};
use crate::account::{Holder, Object, Role, User, UserId};
use crate::facts::{Facts, Seat};
use crate::policy::{Policy, TemporaryGrant};

/// What an undo does about the users that the run deleted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeletedUsers {
    StayGone,
    /// Each gets a fresh invitation, and the roles that they had.
    Reinvite,
}

/// A write that fivekeep made, with real ids.
#[derive(Clone, Debug)]
pub struct Written {
    pub change: Change,
    pub summary: String,
    pub at: Timestamp,
    /// The operations of its run that it served.
    pub operations: BTreeSet<OperationId>,
    /// For a deletion, the user as they were read just before it.
    pub deleted: Option<User>,
}

/// A run as it is to be taken back.
pub struct Reversal<'a> {
    pub run: u32,
    pub plan: &'a Plan,
    /// In the order in which they were made.
    pub writes: &'a [Written],
    /// The operations whose policy edits were made.
    pub policy_edited: &'a BTreeSet<OperationId>,
    /// The people whom it offboarded.
    pub leavers: Vec<&'a Leaver>,
    pub deleted_users: DeletedUsers,
}

impl Reversal<'_> {
    /// Each write is taken back on its own, so that one that has been overtaken does not cost the
    /// rest.
    pub fn compile(&self, facts: Facts) -> Compiled {
        let mut builder = PlanBuilder::new(facts);
        let gone = self.gone_for_good();
        let mut left_alone: BTreeSet<OperationId> = BTreeSet::new();
        for write in self.writes.iter().rev() {
            let is_lost_login = write.deleted.as_ref().is_some_and(is_no_person);
            let outcome = if is_lost_login && self.deleted_users == DeletedUsers::Reinvite {
                Err(
                    "it is a service account, which an invitation would turn into a \
                 person; create it again in Fivetran"
                        .into(),
                )
            } else if gone.contains(&write.change.subject()) {
                Ok(())
            } else {
                self.take_back(write, &mut builder)
            };
            if let Err(why) = outcome {
                left_alone.extend(&write.operations);
                leave_out(&mut builder, &write.summary, why);
            }
        }
        let offboardings = self.leavers.iter().map(|leaver| leaver.operation);
        let with_edits: BTreeSet<_> = offboardings.chain(self.policy_edited.clone()).collect();
        for planned in (&with_edits - &left_alone)
            .into_iter()
            .rev()
            .filter_map(|id| self.plan.operation(id))
        {
            self.take_back_edits(planned, &gone, &mut builder);
        }
        builder.finish(&format!("Undo: {}", self.plan.title))
    }

    fn take_back(&self, write: &Written, builder: &mut PlanBuilder) -> Result<(), String> {
        let policy = builder.projected().policy;
        if let Some(user) = &write.deleted {
            let mut standing = user.clone();
            for (scope, role) in std::mem::take(&mut standing.grants) {
                let seat = (Holder::User(user.id.clone()), scope.clone());
                let role = builder
                    .projected()
                    .standing_beneath(&seat, Some(role), write.at);
                standing.grants.extend(role.map(|role| (scope, role)));
            }
            for change in invitation(&standing) {
                builder.add_change(self.reinvitation_of(user), change)?;
            }
            return Ok(());
        }
        let undo = self.undo_of(write.operations.clone(), &write.summary, policy);
        if let Change::Role {
            holder,
            scope,
            from,
            to,
        } = write.change.clone()
        {
            let seat = (holder, scope);
            let facts = builder.projected();
            let standing = facts.standing_beneath(&seat, from.clone(), write.at);
            let edits = self.edits_of_terms(&write.operations, &seat);
            if !edits.is_empty() || standing != from || !builder.tenure(&seat).terms.is_empty() {
                let rearrangement =
                    self.rearrangement(builder, seat, &write.operations, Some([standing, to]))?;
                return builder.add_rearrangement(undo, rearrangement);
            }
        }
        write
            .change
            .inverse()
            .map_or(Ok(()), |inverse| builder.add_change(undo, inverse))
    }

    /// Those of an operation's edits that no write went with.
    fn take_back_edits(
        &self,
        planned: &PlannedOperation,
        gone: &BTreeSet<Object>,
        builder: &mut PlanBuilder,
    ) {
        let operations = BTreeSet::from([planned.id]);
        let policy = builder.projected().policy;
        let undo = self.undo_of(operations.clone(), "", policy);
        let inverses = planned
            .policy_edits
            .iter()
            .filter(|edit| edit.term().is_none())
            .filter_map(PolicyEdit::inverse);
        for why in inverses
            .filter_map(|edit| edit.why_stale(policy))
            .collect_vec()
        {
            leave_out(builder, &planned.title, why);
        }
        let terms = planned.policy_edits.iter().filter_map(PolicyEdit::term);
        for seat in terms
            .map(|term| (term.holder.clone(), term.scope.clone()))
            .unique()
        {
            let is_on_it = |write: &Written| {
                write.change.mentions() == [Object::from(&seat.0), Object::from(&seat.1)]
            };
            let holder = Object::from(&seat.0);
            if self.writes.iter().any(is_on_it)
                || gone.contains(&holder)
                || !self.has_outlasted(&seat.0)
                || !builder.projected().account.contains(&holder)
            {
                continue;
            }
            let rearrangement = self.rearrangement(builder, seat, &operations, None);
            if let Err(why) =
                rearrangement.and_then(|it| builder.add_rearrangement(undo.clone(), it))
            {
                leave_out(builder, &planned.title, why);
            }
        }
        builder.add_policy_edits(undo);
    }

    /// What these operations did to the terms of one seat: each record before and after.
    fn edits_of_terms(
        &self,
        operations: &BTreeSet<OperationId>,
        seat: &Seat,
    ) -> Vec<[Option<&TemporaryGrant>; 2]> {
        let planned = operations.iter().filter_map(|id| self.plan.operation(*id));
        let mut edits = Vec::new();
        for edit in planned.flat_map(|planned| &planned.policy_edits) {
            if let PolicyEdit::Temporary { from, to, .. } = edit
                && edit.term().is_some_and(|term| term.is_on(&seat.0, &seat.1))
            {
                edits.push([from.as_deref(), to.as_deref()]);
            }
        }
        edits
    }

    /// Takes out the terms that the operations added, and puts back the standing role and the terms
    /// that they took. `written` is the standing role before their write, and the role after it.
    fn rearrangement(
        &self,
        builder: &PlanBuilder,
        seat: Seat,
        operations: &BTreeSet<OperationId>,
        written: Option<[Option<Role>; 2]>,
    ) -> Result<Rearrangement, String> {
        let facts = builder.projected();
        let tenure = builder.tenure(&seat);
        let edits = self.edits_of_terms(operations, &seat);
        let mut planned = operations.iter().filter_map(|id| self.plan.operation(*id));
        let is_ending = planned
            .clone()
            .all(|planned| matches!(planned.operation, Operation::EndGrant { .. }));
        let keeps_standing =
            !operations.is_empty() && planned.all(|planned| planned.operation.is_about_terms());
        // A team that is created again has a new id, which no term could name beforehand.
        let is_recreated = !self.has_outlasted(&seat.0);

        let mut rearrangement = Rearrangement::keeping(seat, &tenure);
        for [from, to] in edits.iter().copied() {
            if from.zip(to).is_some_and(|(from, to)| from.is_same_term(to)) {
                continue;
            }
            rearrangement.ended.extend(to.cloned());
            let is_still_due =
                |term: &&TemporaryGrant| !is_recreated && (is_ending || term.until > facts.now);
            rearrangement
                .added
                .extend(from.filter(is_still_due).cloned());
        }
        if keeps_standing {
            return Ok(rearrangement);
        }

        let [written_from, written_to] = written.map_or([None, None], |roles| roles.map(Some));
        let recorded = |side: usize| {
            edits
                .iter()
                .find_map(|edit| edit[side])
                .map(|term| term.before_in(facts.account))
        };
        let made_permanent = || {
            edits
                .iter()
                .find_map(|[from, _]| *from)
                .map(|term| term.role_in(facts.account))
        };
        let left = recorded(1).or(written_to).or_else(made_permanent);
        if left.is_some_and(|left| {
            !facts
                .account
                .roles
                .same(left.as_ref(), tenure.standing.as_ref())
        }) {
            return Err("the standing role has been changed since".into());
        }
        if let Some(standing) = recorded(0).or(written_from) {
            rearrangement.standing = standing;
        }
        Ok(rearrangement)
    }

    fn has_outlasted(&self, holder: &Holder) -> bool {
        let holder = Some(Object::from(holder));
        !self
            .writes
            .iter()
            .any(|write| write.change.deletes() == holder)
    }

    /// What the run deleted and the undo does not bring back.
    fn gone_for_good(&self) -> BTreeSet<Object> {
        let irreversible = self
            .writes
            .iter()
            .filter(|write| write.change.inverse().is_none());
        let mut gone: BTreeSet<_> = irreversible
            .filter_map(|write| write.change.deletes())
            .collect();
        if self.deleted_users == DeletedUsers::Reinvite {
            let deleted = self
                .writes
                .iter()
                .filter_map(|write| write.deleted.as_ref());
            for person in deleted.filter(|user| !is_no_person(user)) {
                gone.remove(&Object::User(person.id.clone()));
            }
        }
        gone
    }

    fn planned(&self, operation: Operation, title: String) -> PlannedOperation {
        let why = title.clone();
        PlannedOperation::new(operation, title, why)
    }

    /// `summary` is of a write that belongs to no operation.
    fn undo_of(
        &self,
        operations: BTreeSet<OperationId>,
        summary: &str,
        policy: &Policy,
    ) -> PlannedOperation {
        let served = operations
            .iter()
            .filter_map(|id| self.plan.operation(*id))
            .collect_vec();
        let title = match served[..] {
            [] => format!("Undo \"{summary}\""),
            [only] => format!("Undo \"{}\"", only.title),
            [first, ..] => format!("Undo what \"{}\" shared with others", first.title),
        };
        let policy_edits = match served[..] {
            [only] => self.inverse_edits(only, policy),
            _ => Vec::new(),
        };
        let operation = Operation::Undo {
            run: self.run,
            operations,
        };
        PlannedOperation {
            policy_edits,
            ..self.planned(operation, title)
        }
    }

    /// A leaver who was deleted comes off the list of leavers only with a new invitation.
    fn inverse_edits(&self, planned: &PlannedOperation, policy: &Policy) -> Vec<PolicyEdit> {
        let mut edits = planned.policy_edits.clone();
        // An offboarding's is made from its leaver below, since one from format version 2 has none.
        if matches!(planned.operation, Operation::Offboard { .. }) {
            edits.retain(|edit| !matches!(edit, PolicyEdit::Leave { .. }));
        }
        let mut inverses = edits
            .iter()
            .rev()
            .filter_map(PolicyEdit::inverse)
            .collect_vec();
        // Terms are rearranged with their roles, and what someone has typed in since stays.
        inverses.retain(|edit| edit.term().is_none() && edit.why_stale(policy).is_none());
        let was_deleted = |id: &UserId| {
            let mut deleted = self.writes.iter().flat_map(|write| &write.deleted);
            deleted.any(|user| user.id == *id)
        };
        for leaver in &self.leavers {
            if leaver.operation == planned.id && !was_deleted(&leaver.user.id) {
                inverses.extend(self.return_of(leaver));
            }
        }
        inverses
    }

    fn return_of(&self, leaver: &Leaver) -> Option<PolicyEdit> {
        leaver
            .listing(self.plan.made_at, &self.plan.made_by)
            .inverse()
    }

    fn reinvitation_of(&self, user: &User) -> PlannedOperation {
        let title = format!("Invite {} again, with the roles they had", user.email);
        let operation = Operation::Reinvite {
            run: self.run,
            user: user.id.clone(),
        };
        let leaver = self.leavers.iter().find(|leaver| leaver.user.id == user.id);
        PlannedOperation {
            policy_edits: Vec::from_iter(leaver.and_then(|leaver| self.return_of(leaver))),
            ..self.planned(operation, title)
        }
    }
}

fn leave_out(builder: &mut PlanBuilder, what: &str, why: String) {
    builder.leave_out(LeftOut {
        position: None,
        title: format!("undo \"{what}\""),
        why,
    });
}

fn is_no_person(user: &User) -> bool {
    user.service_account || !user.email.contains('@')
}

/// The deleted user's id serves as the stand-in for the new one.
fn invitation(user: &User) -> Vec<Change> {
    let mut changes = vec![Change::InviteUser {
        user: user.id.clone(),
        email: user.email.clone(),
        given_name: user.given_name.clone(),
        family_name: user.family_name.clone(),
    }];
    for (scope, role) in user.grants.clone() {
        changes.push(Change::grant(Holder::User(user.id.clone()), scope, role));
    }
    changes
}
