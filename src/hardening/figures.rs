//! The few figures that say what state an account is in.

use serde::{Deserialize, Serialize};

use crate::account::{User, destination_grants};
use crate::checks::Check;
use crate::facts::Facts;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    users: usize,
    administrators: usize,
    changing_prod: usize,
    direct_roles: usize,
    teams: usize,
    unowned_keys: usize,
}

impl Figures {
    pub fn of(facts: Facts) -> Self {
        let account = facts.account;
        let mut prod: Vec<_> = account.destinations.keys().collect();
        prod.retain(|id| facts.policy.label(account, id).is_prod());
        let changes_prod = |user: &&User| {
            let (by_destination, elsewhere) = account.spread(&user.grants);
            prod.iter()
                .filter_map(|id| by_destination.get(*id).or(elsewhere.as_ref()))
                .any(|reach| reach.can_change())
        };
        let users = account.users.values();
        Self {
            users: users.len(),
            administrators: account.admins().count(),
            changing_prod: users.clone().filter(changes_prod).count(),
            direct_roles: users
                .map(|user| destination_grants(&user.grants).count())
                .sum(),
            teams: account.teams.len(),
            unowned_keys: facts
                .check(Check::KeyUnowned)
                .iter()
                .filter(|finding| finding.counts())
                .count(),
        }
    }

    /// Which destinations are prod is settled during the pass. While the account is unchanged,
    /// `today` has the better count of who can change them.
    pub fn relabelled(self, today: Self) -> Self {
        let shape = |figures: Self| {
            [
                figures.users,
                figures.administrators,
                figures.direct_roles,
                figures.teams,
            ]
        };
        if shape(self) != shape(today) {
            return self;
        }
        Self {
            changing_prod: today.changing_prod,
            ..self
        }
    }

    /// What each counts, with its value here and in `after`.
    pub fn beside(self, after: Self) -> [(&'static str, usize, usize); 6] {
        [
            ("users", self.users, after.users),
            ("administrators", self.administrators, after.administrators),
            (
                "people who can change prod",
                self.changing_prod,
                after.changing_prod,
            ),
            ("direct roles", self.direct_roles, after.direct_roles),
            ("teams", self.teams, after.teams),
            ("keys with no owner", self.unowned_keys, after.unowned_keys),
        ]
    }
}
