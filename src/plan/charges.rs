//! What someone has charge of, which must not be left without anyone when they go.

use super::{Task, TaskKind};
use crate::account::{Account, Level, Scope, TEAM_MANAGER, User};
use crate::facts::Facts;
use crate::policy::Ownership;

#[derive(Clone, Debug)]
pub enum Charge {
    /// A team or a destination that nobody else manages, apart from the administrators.
    Manages(Scope),
    Owns(Ownership),
}

impl Charge {
    pub fn all_of(facts: Facts, user: &User) -> Vec<Self> {
        let account = facts.account;
        let mut charges = Vec::new();
        for scope in managed_by(account, user) {
            let mut others = account
                .users
                .values()
                .filter(|other| other.id != user.id && !other.suspended);
            if !others.any(|other| managed_by(account, other).contains(&scope)) {
                charges.push(Self::Manages(scope));
            }
        }
        let owned = facts.policy.ownerships_of(account, &user.email);
        charges.extend(owned.into_iter().map(Self::Owns));
        charges
    }

    pub fn describe(&self, account: &Account) -> String {
        match self {
            Self::Manages(scope) => account.scope_name(scope),
            Self::Owns(owned) => owned.describe(account),
        }
    }

    /// For when nobody takes it over.
    pub fn task(&self, account: &Account) -> Task {
        let name = self.describe(account);
        match self {
            Self::Manages(scope) => Task::new(
                TaskKind::NameManager(scope.clone()),
                format!("Name a new manager for {name}"),
                "Select it in fivekeep and grant the role, or leave it to the \
                 account's administrators.",
            ),
            Self::Owns(owned) => Task::new(
                TaskKind::NameOwner(owned.object.clone()),
                format!("Name a new owner for {name}"),
                "Select it in fivekeep and press e, or edit the policy file.",
            ),
        }
    }
}

/// The teams and destinations that someone manages by name, and not as an administrator.
pub(super) fn managed_by(account: &Account, user: &User) -> Vec<Scope> {
    let mut scopes = Vec::new();
    for (team, role) in user.teams() {
        if account.roles.is(role, TEAM_MANAGER) {
            scopes.push(Scope::Team(team.clone()));
        }
    }
    for path in account.paths(&user.grants) {
        let manages = account.roles.level(&path.role) == Some(Level::Manage);
        if manages && matches!(path.scope, Scope::Destination(_)) && !scopes.contains(&path.scope) {
            scopes.push(path.scope);
        }
    }
    scopes
}
