//! Lowering someone: cutting the paths that give too much, and making up what they should keep.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Mover;
use crate::account::{
    ADMINISTRATOR, Account, DestinationId, Holder, Level, Path, Role, Roles, Scope, Tier, User,
    UserId,
};
use crate::checks::Allowance;
use crate::error::Result;
use crate::plan::Change;
use crate::plan::proposal::Proposal;
use crate::text;

/// The destinations in which someone holds a role or has created a connection.
fn workplaces(account: &Account, user: &User) -> BTreeSet<DestinationId> {
    let mut destinations = BTreeSet::new();
    for path in account.paths(&user.grants) {
        destinations.extend(account.destination_of(&path.scope).cloned());
    }
    for connection in account.connections.values() {
        if connection.created_by.as_ref() == Some(&user.id) {
            destinations.insert(connection.destination.clone());
        }
    }
    destinations
}

/// What a demotion leaves someone, in words.
pub fn kept_after_demotion(account: &Account, user: &UserId) -> String {
    let kept = account
        .users
        .get(user)
        .map(|user| workplaces(account, user))
        .unwrap_or_default();
    if kept.is_empty() {
        return "no destination".into();
    }
    let names = kept.iter().map(|id| account.destination_name(id)).sorted();
    format!("manages {}", text::list(names))
}

impl Mover<'_> {
    pub fn demote(mut self, user: &User) -> Proposal {
        let account = self.facts.account;
        // Manage is what an administrator keeps, and would be a gain for anyone else.
        if !account.is_admin(user) {
            return Proposal::default();
        }
        let workplaces = workplaces(account, user);
        let is_administrator = |path: &Path| account.roles.is(&path.role, ADMINISTRATOR);
        let keep = |id: &DestinationId, _| workplaces.contains(id).then_some(Level::Manage);
        self.reshape(user, is_administrator, keep, None);
        self.finish()
    }

    pub fn lower_to_job(mut self, user: &User) -> Result<Proposal, String> {
        let Some(allowed) = Allowance::of(self.facts, user) else {
            return Err(format!("the policy gives {} no job", user.email));
        };
        self.limit(user, |id| allowed.most(id), |role| allowed.permits(role));
        Ok(self.finish())
    }

    pub fn view_prod_only(mut self, user: &User) -> Proposal {
        let facts = self.facts;
        let most = |id: &DestinationId| {
            let is_prod = facts.policy.label(facts.account, id).is_prod();
            Some(if is_prod { Level::View } else { Level::Manage })
        };
        self.limit(user, most, |_| true);
        self.finish()
    }

    /// Lowers someone to `most(destination)` wherever they exceed it, and keeps what they have
    /// elsewhere. They leave any team that gives too much: a shared team is never lowered. An
    /// account role that fails `may_keep`, or exceeds a limit, is removed.
    fn limit(
        &mut self,
        user: &User,
        most: impl Fn(&DestinationId) -> Option<Level>,
        may_keep: impl Fn(&Role) -> bool,
    ) {
        let account = self.facts.account;
        let exceeds = |path: &Path| {
            let level = account.roles.level(&path.role);
            if path.scope == Scope::Account {
                return !may_keep(&path.role)
                    || account.destinations.keys().any(|id| level > most(id));
            }
            let Some(id) = account.destination_of(&path.scope) else {
                return false;
            };
            match path.scope {
                // Edit on a destination covers every role on its connections.
                Scope::Connection(_) => {
                    most(id) < Some(Level::Edit) && level > most(id).and(Some(Level::View))
                }
                _ => level > most(id),
            }
        };
        let may_view_all = account.destinations.keys().all(|id| most(id).is_some());
        let reviewer =
            Roles::giving(Tier::Account, Level::View).filter(|role| may_view_all && may_keep(role));
        self.reshape(user, exceeds, |id, had| had.min(most(id)), reviewer);
    }

    /// Cuts the paths that `unwanted` picks, then makes up any destination that falls below `keep`,
    /// which is told the level that they had. A direct account role that is cut becomes `fallback`,
    /// if it gave at least that.
    fn reshape(
        &mut self,
        user: &User,
        unwanted: impl Fn(&Path) -> bool,
        keep: impl Fn(&DestinationId, Option<Level>) -> Option<Level>,
        fallback: Option<Role>,
    ) {
        let account = self.facts.account;
        let cut_paths = account.paths(&user.grants).filter(unwanted);
        let cut: BTreeSet<Scope> = cut_paths
            .map(|path| path.team.map_or(path.scope, Scope::Team))
            .collect();
        let account_role = user
            .grants
            .get(&Scope::Account)
            .and_then(|role| account.roles.standard(role));
        let gave_view = account_role.is_some_and(|role| role.level.is_some());
        let fallback = if gave_view && cut.contains(&Scope::Account) {
            fallback
        } else {
            None
        };

        let mut trimmed = user.clone();
        trimmed.grants.retain(|scope, _| !cut.contains(scope));
        if let Some(role) = &fallback {
            trimmed.grants.insert(Scope::Account, role.clone());
        }
        let remaining = account.reaches(&trimmed.grants);
        for (id, reach) in account.reaches(&user.grants) {
            let wanted = keep(&id, reach.known);
            if wanted > remaining.get(&id).and_then(|reach| reach.known)
                && let Some(role) = wanted.and_then(|level| Roles::giving(Tier::Destination, level))
            {
                self.give(&trimmed, &id, &role);
            }
        }

        for scope in cut {
            if self.regrants(&scope) {
                continue;
            }
            let to = match &scope {
                Scope::Account => fallback.clone(),
                Scope::Connection(_) => connection_viewer(account, user, &scope, &keep),
                Scope::Team(_) | Scope::Destination(_) => None,
            };
            self.set(user, scope, to);
        }
    }

    /// Whether the changes so far give the user a role at this scope.
    fn regrants(&self, wanted: &Scope) -> bool {
        self.changes.iter().any(|change| {
            matches!(change, Change::Role { holder: Holder::User(_), scope, .. } if scope == wanted)
        })
    }
}

/// Someone who could change only this connection can still see it, if they may view its
/// destination.
fn connection_viewer(
    account: &Account,
    user: &User,
    connection: &Scope,
    keep: impl Fn(&DestinationId, Option<Level>) -> Option<Level>,
) -> Option<Role> {
    let destination = account.destination_of(connection)?;
    let had = account.reach(&user.grants, destination)?.known;
    let sees_it_anyway = keep(destination, had).is_some();
    let may_view = keep(destination, Some(Level::View)).is_some();
    if sees_it_anyway || !may_view {
        return None;
    }
    Roles::giving(Tier::Connection, Level::View)
}
