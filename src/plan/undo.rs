//! Taking a run back: the inverse of its writes as a new plan, and what cannot come back.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    Change, Compiled, Leaver, LeftOut, Operation, OperationId, Plan, PlanBuilder, PlannedOperation,
    PolicyEdit,
};
use crate::account::{Holder, Object, User, UserId};
use crate::facts::Facts;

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
            if write.deleted.as_ref().is_some_and(is_no_person)
                && self.deleted_users == DeletedUsers::Reinvite
            {
                let why = "it is a service account, which an invitation would turn into a \
                 person; create it again in Fivetran"
                    .into();
                builder.leave_out(LeftOut {
                    position: None,
                    title: format!("undo \"{}\"", write.summary),
                    why,
                });
            }
            if gone.contains(&write.change.subject()) {
                continue;
            }
            let (planned, changes) = match (write.change.inverse(), &write.deleted) {
                (Some(inverse), _) => (
                    self.undo_of(write.operations.clone(), &write.summary),
                    vec![inverse],
                ),
                (None, Some(user)) => (self.reinvitation_of(user), invitation(user)),
                (None, None) => continue,
            };
            for change in changes {
                if let Err(why) = builder.add_change(planned.clone(), change) {
                    left_alone.extend(&write.operations);
                    let title = format!("undo \"{}\"", write.summary);
                    builder.leave_out(LeftOut {
                        position: None,
                        title,
                        why,
                    });
                }
            }
        }
        let offboardings = self.leavers.iter().map(|leaver| leaver.operation);
        let with_edits: BTreeSet<_> = offboardings.chain(self.policy_edited.clone()).collect();
        for id in with_edits.difference(&left_alone) {
            builder.add_policy_edits(self.undo_of(BTreeSet::from([*id]), ""));
        }
        builder.finish(&format!("Undo: {}", self.plan.title))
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
    fn undo_of(&self, operations: BTreeSet<OperationId>, summary: &str) -> PlannedOperation {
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
            [only] => self.inverse_edits(only),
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
    fn inverse_edits(&self, planned: &PlannedOperation) -> Vec<PolicyEdit> {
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
