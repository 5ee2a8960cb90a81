//! Taking a run back: the inverse of its writes as a new draft, and what cannot come back.

use super::{Change, Draft, Proposal};
use crate::account::{Holder, Object, User};

/// A write that fivekeep made, with real ids.
#[derive(Clone, Debug)]
pub struct Written {
    pub change: Change,
    pub summary: String,
    /// For a deletion, the user as they were read just before it.
    pub deleted: Option<User>,
}

#[derive(Debug, Default)]
pub struct Reversal {
    pub draft: Draft,
    /// What cannot come back, in words.
    pub lost: Vec<String>,
}

/// With `reinvite`, each deleted user gets a fresh invitation and the roles that they had.
pub fn reverse(run: u32, writes: &[Written], reinvite: bool) -> Reversal {
    let mut reversal = Reversal::default();
    let mut stage = |title: String, changes| {
        reversal
            .draft
            .add(Proposal::new(title.clone(), changes).because(format!("Run {run}: {title}")))
    };
    let gone: Vec<_> = writes
        .iter()
        .filter(|write| {
            write.change.inverse().is_none() && !matches!(write.change, Change::RotateKey { .. })
        })
        .map(|write| write.change.subject())
        .collect();
    let is_back = |object: &Object| reinvite && matches!(object, Object::User(_));
    for Written {
        change,
        summary,
        deleted,
    } in writes.iter().rev()
    {
        match (change.inverse(), deleted) {
            (Some(_), _) if gone.contains(&change.subject()) && !is_back(&change.subject()) => {}
            (Some(inverse), _) => stage(format!("undo \"{summary}\""), vec![inverse]),
            (
                None,
                Some(User {
                    id,
                    email,
                    given_name,
                    family_name,
                    grants,
                    ..
                }),
            ) if reinvite => {
                let (user, email, given_name, family_name) = (
                    id.clone(),
                    email.clone(),
                    given_name.clone(),
                    family_name.clone(),
                );
                let title = format!("invite {email} again, with the roles they had");
                stage(
                    title.clone(),
                    vec![Change::InviteUser {
                        user,
                        email,
                        given_name,
                        family_name,
                    }],
                );
                // One proposal each, so that a team that has gone since does not cost them the rest.
                for (scope, role) in grants {
                    stage(
                        title.clone(),
                        vec![Change::Role {
                            holder: Holder::User(id.clone()),
                            scope: scope.clone(),
                            from: None,
                            to: Some(role.clone()),
                        }],
                    );
                }
            }
            (None, _) => {}
        }
    }
    reversal.lost = writes
        .iter()
        .filter_map(|write| Some(format!("{}: {}", write.summary, write.change.loss()?)))
        .collect();
    reversal
}
