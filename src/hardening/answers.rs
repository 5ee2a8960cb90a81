//! Likely answers to the questions of steps 5 and 7, for a person to confirm.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::account::{
    ADMINISTRATOR, DESTINATION_CREATOR, Holder, Level, Object, Role, Scope, UserId,
};
use crate::facts::Facts;
use crate::plan::moves::is_of_analysts;
use crate::policy::ANALYST;

/// Those with that job, and the people without a job in a team that calls its members analysts.
pub fn likely_analysts(facts: Facts<'_>) -> BTreeSet<&UserId> {
    let Facts {
        account, policy, ..
    } = facts;
    let mut analysts = BTreeSet::new();
    for user in account.users.values() {
        let mut teams = account.teams_of(user);
        let is_likely = match policy.job_of(user) {
            Some(job) => job == ANALYST,
            None => !account.is_admin(user) && teams.any(is_of_analysts),
        };
        if is_likely {
            analysts.insert(&user.id);
        }
    }
    analysts
}

/// The teams that can create connections now, and the jobs of those who can by a role of their own.
/// A rule that named people would be out of date within weeks.
pub fn likely_creators(facts: Facts) -> Vec<String> {
    let account = facts.account;
    let can_create = |(scope, role): (&Scope, &Role)| {
        let is_enough = account
            .roles
            .level(role)
            .is_some_and(Level::is_known_to_change);
        let is_wide = matches!(scope, Scope::Destination(_) | Scope::Account);
        account.roles.is(role, DESTINATION_CREATOR)
            || (is_enough && is_wide && !account.roles.is(role, ADMINISTRATOR))
    };
    let creators = account
        .holders()
        .filter(|(_, grants)| grants.iter().any(can_create));
    creators
        .filter_map(|(holder, _)| match &holder {
            Holder::Team(_) => Some(account.name_of(&Object::from(&holder))),
            Holder::User(id) => facts
                .policy
                .job_of(account.users.get(id)?)
                .filter(|job| *job != ANALYST)
                .map(str::to_owned),
        })
        .sorted()
        .dedup()
        .collect()
}
