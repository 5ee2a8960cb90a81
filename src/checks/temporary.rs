//! Temporary grants: those that are overdue, and keeping the others out of the checks' way.

use std::borrow::Cow;

use itertools::Itertools;

use super::problem::Problem;
use crate::account::{Holder, Path, Reach, Scope, User, UserId};
use crate::facts::Facts;
use crate::text;

pub fn overdue(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let grants = facts
        .policy
        .temporary_grants(account)
        .into_iter()
        .filter(|grant| grant.until <= facts.now);
    let mut problems = Vec::new();
    for (holder, theirs) in grants.into_group_map_by(|grant| &grant.holder) {
        let described = theirs.iter().map(|grant| {
            format!(
                "{} was to end at {}",
                account.describe_grant(&grant.scope, &grant.role),
                text::moment(grant.until)
            )
        });
        problems.push(Problem::new(
            holder.into(),
            format!("temporary {}", described.format("; ")),
        ));
    }
    problems
}

impl Facts<'_> {
    /// Someone without the roles that they hold for a time.
    pub fn without_temporary(self, user: &User) -> Cow<'_, User> {
        let mut standing = Cow::Borrowed(user);
        for grant in self.policy.temporary.values() {
            if matches!(&grant.holder, Holder::User(id) if *id == user.id)
                && grant.is_held(self.account)
            {
                standing.to_mut().grants.remove(&grant.scope);
            }
        }
        standing
    }

    /// "3 h left", if the role is a temporary one.
    pub fn time_left(self, holder: &Holder, scope: &Scope) -> Option<String> {
        let grant = self.policy.temporary_grant(self.account, holder, scope)?;
        Some(grant.time_left(self.now))
    }

    /// The same for each of someone's paths into a destination.
    pub fn times_left(self, user: &UserId, reach: &Reach) -> Vec<String> {
        let holder = |path: &Path| {
            path.team
                .clone()
                .map_or(Holder::User(user.clone()), Holder::Team)
        };
        reach
            .paths
            .iter()
            .filter_map(|path| self.time_left(&holder(path), &path.scope))
            .collect()
    }
}
