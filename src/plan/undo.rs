//! Taking a run back: the inverse of its writes as a new plan, and what cannot come back.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    Change, Compiled, LeftOut, Operation, OperationId, Plan, PlanBuilder, PlannedOperation,
    PolicyEdit,
};
use crate::account::{Holder, Object, User};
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
    pub deleted_users: DeletedUsers,
}

impl Reversal<'_> {
    /// Each write is taken back on its own, so that one that has been overtaken does not cost the
    /// rest.
    pub fn compile(&self, facts: Facts) -> Compiled {
        let mut builder = PlanBuilder::new(facts);
        let gone = self.gone_for_good();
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
                (Some(inverse), _) => (self.undo_of(write), vec![inverse]),
                (None, Some(user)) => (self.reinvitation_of(user), invitation(user)),
                (None, None) => continue,
            };
            for change in changes {
                if let Err(why) = builder.add_change(planned.clone(), change) {
                    let title = format!("undo \"{}\"", write.summary);
                    builder.leave_out(LeftOut {
                        position: None,
                        title,
                        why,
                    });
                }
            }
        }
        builder.finish(&format!("Undo run {}: {}", self.run, self.plan.title))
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
        let why = format!("Run {}: {title}", self.run);
        PlannedOperation::new(operation, title, why)
    }

    fn undo_of(&self, write: &Written) -> PlannedOperation {
        let mut served = write
            .operations
            .iter()
            .filter_map(|id| self.plan.operation(*id));
        let title = match (served.next(), served.next()) {
            (Some(only), None) => format!("Undo \"{}\"", only.title),
            (Some(first), Some(_)) => format!("Undo what \"{}\" shared with others", first.title),
            (None, _) => format!("Undo \"{}\"", write.summary),
        };
        let operations = write.operations.clone();
        let own = operations
            .iter()
            .exactly_one()
            .ok()
            .and_then(|id| self.plan.operation(*id));
        let edits = own.into_iter().flat_map(|planned| &planned.policy_edits);
        PlannedOperation {
            policy_edits: edits.filter_map(PolicyEdit::inverse).collect(),
            ..self.planned(
                Operation::Undo {
                    run: self.run,
                    operations,
                },
                title,
            )
        }
    }

    fn reinvitation_of(&self, user: &User) -> PlannedOperation {
        let title = format!("Invite {} again, with the roles they had", user.email);
        self.planned(
            Operation::Reinvite {
                run: self.run,
                user: user.id.clone(),
            },
            title,
        )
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
