//! Holding a declaration against the account.

use std::collections::BTreeSet;

use super::declaration::Managed;
use super::{Context, Declaration, Mismatch};
use crate::account::{Account, Holder, Role, Scope, TEAM_MANAGER, Tier};
use crate::policy::Policy;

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
        let temporary: BTreeSet<_> = policy
            .temporary_grants(account)
            .into_iter()
            .map(|grant| (&grant.holder, &grant.scope))
            .collect();
        let mut mismatches = Vec::new();
        for (holder, scope) in pairs {
            let held = account.role_of(&holder, &scope).cloned();
            let declared = self.role(&holder, &scope).cloned();
            // The file gives the standing role, and a term may lie above that.
            let is_under_a_term = temporary.contains(&(&holder, &scope))
                && account.roles.covers(held.as_ref(), declared.as_ref());
            if is_the_idps(policy, &scope) || is_under_a_term {
                continue;
            }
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

    /// The role that it gives, if it manages the one that is held there.
    pub fn standing(
        &self,
        policy: &Policy,
        account: &Account,
        holder: &Holder,
        scope: &Scope,
    ) -> Option<Option<&Role>> {
        let held = account.role_of(holder, scope)?;
        let is_managed = !is_the_idps(policy, scope) && self.manages(account, holder, scope, held);
        is_managed.then(|| self.role(holder, scope))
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

fn is_the_idps(policy: &Policy, scope: &Scope) -> bool {
    policy.uses_scim() && matches!(scope.tier(), Tier::Account | Tier::Team)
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
