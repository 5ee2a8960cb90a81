//! Likely answers to the questions of steps 5 and 7, for a person to confirm.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::account::{
    ADMINISTRATOR, DESTINATION_CREATOR, Level, Object, Role, Scope, Team, UserId,
};
use crate::facts::Facts;

pub const ANALYST: &str = "analyst";

/// Those with that job, and the people without a job in a team that calls its members analysts.
pub fn likely_analysts(facts: Facts<'_>) -> BTreeSet<&UserId> {
    let Facts {
        account, policy, ..
    } = facts;
    let is_of_analysts = |team: &Team| {
        format!("{} {}", team.name, team.description)
            .to_lowercase()
            .contains(ANALYST)
    };
    let mut analysts = BTreeSet::new();
    for user in account.users.values() {
        let mut teams = user.teams().filter_map(|(id, _)| account.teams.get(id));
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

/// The teams and people that can create connections now, apart from administrators.
pub fn likely_creators(facts: Facts) -> Vec<String> {
    let account = facts.account;
    let can_create = |(scope, role): (&Scope, &Role)| {
        let is_enough = matches!(
            account.roles.level(role),
            Some(Level::Create | Level::Edit | Level::Manage)
        );
        let is_wide = matches!(scope, Scope::Destination(_) | Scope::Account);
        account.roles.is(role, DESTINATION_CREATOR)
            || (is_enough && is_wide && !account.roles.is(role, ADMINISTRATOR))
    };
    let creators = account
        .holders()
        .filter(|(_, grants)| grants.iter().any(can_create));
    creators
        .map(|(holder, _)| account.name_of(&Object::from(&holder)))
        .sorted()
        .collect()
}
