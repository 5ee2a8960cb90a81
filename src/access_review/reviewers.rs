//! Who reviews a row: the owner, the managers of the owning team, or an administrator.

use std::cmp::Reverse;

use itertools::Itertools;

use super::access::Access;
use crate::account::{Caller, Object, TEAM_MANAGER};
use crate::facts::Facts;
use crate::policy::is_bare_address;

/// Of one place. Addresses are in lower case.
pub(super) struct Reviewers<'a> {
    facts: Facts<'a>,
    owners: Vec<String>,
    /// The likeliest to answer first.
    administrators: Vec<String>,
}

impl<'a> Reviewers<'a> {
    pub fn of(facts: Facts<'a>, place: &Object) -> Self {
        let Facts {
            account, policy, ..
        } = facts;
        let administrators = policy.working_admins(account).sorted_by_key(|user| {
            let is_caller = account.caller == Caller::User(user.id.clone());
            (
                !is_caller,
                policy.is_break_glass(user),
                Reverse(user.logged_in_at),
            )
        });
        let still_here = |addresses: Vec<&str>| {
            let lower_case = addresses.into_iter().map(str::to_lowercase);
            lower_case
                .filter(|address| facts.reasons_left(None, address).is_empty())
                .collect()
        };
        Self {
            facts,
            owners: still_here(owners(facts, place)),
            administrators: still_here(administrators.map(|user| user.email.as_str()).collect()),
        }
    }

    /// Nobody reviews their own access, or a key that they own. That may leave no reviewer.
    pub fn of_access(&self, access: &Access) -> Vec<String> {
        let Facts {
            account, policy, ..
        } = self.facts;
        let subject = match &access.who {
            Object::Key(id) => account
                .keys
                .get(id)
                .and_then(|key| policy.key(key)?.owner.clone()),
            person => Some(account.name_of(person)),
        };
        let subject = subject.map(|address| address.trim().to_lowercase());
        let is_someone_else = |address: &&String| Some(*address) != subject.as_ref();
        let owners = self
            .owners
            .iter()
            .filter(is_someone_else)
            .cloned()
            .collect_vec();
        if !owners.is_empty() {
            return owners;
        }
        Vec::from_iter(self.administrators.iter().find(is_someone_else).cloned())
    }
}

/// An owner needs no login to Fivetran, so one who seldom uses theirs still counts.
fn owners<'a>(facts: Facts<'a>, place: &Object) -> Vec<&'a str> {
    let Facts {
        account, policy, ..
    } = facts;
    let Object::Destination(id) = place else {
        return Vec::new();
    };
    let note = account
        .destinations
        .get(id)
        .and_then(|destination| policy.destination(destination));
    let Some(owner) = note.and_then(|note| note.owner.as_deref()).map(str::trim) else {
        return Vec::new();
    };
    if let Some(team) = account.team_named(owner) {
        let managers = account.members(&team.id).filter(|(user, role)| {
            account.roles.is(role, TEAM_MANAGER) && !user.suspended && !policy.is_service(user)
        });
        return managers.map(|(user, _)| user.email.as_str()).collect();
    }
    let is_suspended = account
        .user_by_email(owner)
        .is_some_and(|user| user.suspended);
    Vec::from_iter((is_bare_address(owner) && !is_suspended).then_some(owner))
}
