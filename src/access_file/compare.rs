//! Holding a declaration against the account.

use std::collections::BTreeSet;

use super::declaration::Managed;
use super::{Context, Declaration, Mismatch};
use crate::account::{Account, Holder, Role, Scope, TEAM_MANAGER, Tier};

impl Declaration {
    /// Teams come before the roles that need them.
    pub fn mismatches(&self, context: Context) -> Vec<Mismatch> {
        let mut mismatches = Vec::new();
        if !context.policy.uses_scim() {
            mismatches.extend(self.team_mismatches(context.account));
        }
        let mut leavers = self.deleted_leavers.clone();
        for mismatch in self.role_mismatches(context) {
            match leaver_who_would_gain(context, &mismatch) {
                Some(address) => {
                    leavers.insert(address);
                }
                None => mismatches.push(mismatch),
            }
        }
        mismatches.extend(leavers.into_iter().map(Mismatch::Leaver));
        mismatches
    }

    fn team_mismatches(&self, account: &Account) -> Vec<Mismatch> {
        let mut mismatches = Vec::new();
        for (id, declared) in &self.teams {
            match account.teams.get(id).map(|team| team.details()) {
                None => mismatches.push(Mismatch::MissingTeam(declared.clone())),
                Some(held) if held == *declared => {}
                Some(held) => mismatches.push(Mismatch::TeamDetails {
                    team: id.clone(),
                    held,
                    declared: declared.clone(),
                }),
            }
        }
        mismatches
    }

    fn role_mismatches(&self, context: Context) -> Vec<Mismatch> {
        let Context {
            account, policy, ..
        } = context;
        let mut pairs: BTreeSet<(Holder, Scope)> = self.roles.keys().cloned().collect();
        for (holder, grants) in account.holders() {
            for (scope, role) in grants {
                if account.contains(&scope.into()) && self.manages(account, &holder, scope, role) {
                    pairs.insert((holder.clone(), scope.clone()));
                }
            }
        }
        let mut mismatches = Vec::new();
        for (holder, scope) in pairs {
            let is_the_idps =
                policy.uses_scim() && matches!(scope.tier(), Tier::Account | Tier::Team);
            if is_the_idps || policy.temporary_grant(account, &holder, &scope).is_some() {
                continue;
            }
            let held = account.role_of(&holder, &scope).cloned();
            let declared = self.role(&holder, &scope).cloned();
            if !agree(account, &scope, held.as_ref(), declared.as_ref()) {
                mismatches.push(Mismatch::Role {
                    holder,
                    scope,
                    held,
                    declared,
                });
            }
        }
        mismatches
    }

    /// Whether the file would have to list a role for it to stay.
    pub fn manages(&self, account: &Account, holder: &Holder, scope: &Scope, role: &Role) -> bool {
        if self.exclusive {
            return true;
        }
        self.managed.contains(&match scope {
            Scope::Team(team) if account.roles.is(role, TEAM_MANAGER) => {
                Managed::Managers(team.clone())
            }
            Scope::Team(team) => Managed::Members(team.clone()),
            _ => Managed::Roles(holder.clone(), scope.tier()),
        })
    }
}

/// In a team, the file tells only managers from everyone else.
fn agree(account: &Account, scope: &Scope, held: Option<&Role>, declared: Option<&Role>) -> bool {
    if let Scope::Team(_) = scope {
        let is_manager = |role| account.roles.is(role, TEAM_MANAGER);
        return held.map(is_manager) == declared.map(is_manager);
    }
    account.roles.same(held, declared)
}

fn leaver_who_would_gain(context: Context, mismatch: &Mismatch) -> Option<String> {
    let Mismatch::Role {
        holder: Holder::User(id),
        ..
    } = mismatch
    else {
        return None;
    };
    let address = context.account.users.get(id)?.email.to_lowercase();
    ((context.has_left)(Some(id), &address) && mismatch.may_give(context.account))
        .then_some(address)
}
