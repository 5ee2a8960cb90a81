//! Lowering someone: cutting the paths that give too much, and making up what they should keep.

use std::collections::{BTreeMap, BTreeSet};

use super::Mover;
use crate::account::{
    ADMINISTRATOR, Account, DestinationId, Grants, Holder, Level, Path, Role, Roles, Scope, Team,
    TeamId, Tier, User, destination_grants,
};
use crate::checks::Allowance;
use crate::error::Result;
use crate::facts::Facts;
use crate::plan::Change;
use crate::plan::proposal::Proposal;
use crate::text;

/// Whoever created a connection within so many days is taken to work in its destination.
const RECENT_DAYS: i64 = 365;

/// What a demoted administrator keeps unless someone chooses otherwise: a view of everything, edit
/// where they lately changed or created a connection, and what their team of administrators held
/// besides.
pub fn usually_kept(facts: Facts, user: &User) -> Grants {
    let account = facts.account;
    let mut kept = Grants::new();
    if facts.has_left(user).is_some() {
        return kept;
    }
    let allowed = Allowance::of(facts, user);
    let mut levels: BTreeMap<&DestinationId, Option<Level>> = BTreeMap::new();
    for connection in account.connections.in_group(&user.id) {
        let is_recent = connection
            .created_at
            .is_some_and(|at| text::days(at, facts.now) <= RECENT_DAYS);
        if is_recent {
            levels.insert(&connection.destination, Some(Level::Edit));
        }
    }
    // Where the log knows, it has the last word.
    for id in account.destinations.keys() {
        match facts.has_changed(user, id) {
            Some(true) => levels.insert(id, Some(Level::Edit)),
            Some(false) => levels.remove(id),
            None => None,
        };
    }
    let mut remaining = user.grants.clone();
    remaining.retain(|_, role| !account.roles.is(role, ADMINISTRATOR));
    for team in account.teams_of(user) {
        if account.is_admin_team(&team.id) {
            remaining.remove(&Scope::Team(team.id.clone()));
            for (id, role) in destination_grants(&team.grants) {
                let level = levels.entry(id).or_default();
                *level = account.roles.level(role).max(*level);
            }
        }
    }
    if let Some(reviewer) = Roles::giving(Tier::Account, Level::View)
        && !facts.is_away(user)
        && !remaining.contains_key(&Scope::Account)
        && allowed
            .as_ref()
            .is_none_or(|allowed| allowed.permits(&reviewer))
    {
        remaining.insert(Scope::Account, reviewer.clone());
        kept.insert(Scope::Account, reviewer);
    }
    for (id, level) in levels {
        let level = allowed
            .as_ref()
            .map_or(level, |allowed| level.min(allowed.most(id)));
        if level > account.reach(&remaining, id).and_then(|reach| reach.known)
            && let Some(role) = level.and_then(|level| Roles::giving(Tier::Destination, level))
        {
            kept.insert(Scope::Destination(id.clone()), role);
        }
    }
    kept
}

/// A custom role is left alone, since it may give less than view.
pub fn team_views_prod_only(facts: Facts, team: &Team) -> Vec<Change> {
    let account = facts.account;
    let is_prod = |id| facts.policy.label(account, id).is_prod();
    let mut changes = Vec::new();
    for (scope, role) in &team.grants {
        let reaches_prod = match account.destination_of(scope) {
            Some(id) => is_prod(id),
            None => account.destinations.keys().any(is_prod),
        };
        let can_change = account
            .roles
            .level(role)
            .is_some_and(Level::is_known_to_change);
        if reaches_prod && can_change {
            let viewer = Roles::giving(scope.tier(), Level::View);
            changes.push(Change::role(
                account,
                Holder::Team(team.id.clone()),
                scope.clone(),
                viewer,
            ));
        }
    }
    changes
}

impl Mover<'_> {
    pub fn demote(mut self, user: &User, chosen: Option<&Grants>) -> Proposal {
        let account = self.facts.account;
        // What an administrator keeps would be a gain for anyone else.
        if !account.is_admin(user) {
            return Proposal::default();
        }
        let kept = match chosen {
            Some(chosen) if self.facts.has_left(user).is_none() => chosen.clone(),
            _ => usually_kept(self.facts, user),
        };
        self.invents_teams = chosen.is_none();
        let account_role = kept.get(&Scope::Account).cloned();
        let mut user = user.clone();
        if let Some(role) = &account_role
            && !user.grants.contains_key(&Scope::Account)
        {
            self.set(&user, Scope::Account, Some(role.clone()));
            user.grants.insert(Scope::Account, role.clone());
        }
        let is_administrator = |path: &Path| account.roles.is(&path.role, ADMINISTRATOR);
        let keep = |id: &DestinationId, _| {
            account
                .roles
                .level(kept.get(&Scope::Destination(id.clone()))?)
        };
        self.reshape(&user, is_administrator, keep, account_role);
        self.finish()
    }

    pub fn lower_to_job(mut self, user: &User) -> Result<Proposal, String> {
        let Some(allowed) = Allowance::of(self.facts, user) else {
            return Err(format!("the policy gives {} no job", user.email));
        };
        self.limit(
            user,
            |id| allowed.most(id),
            |role| allowed.permits(role),
            &BTreeSet::new(),
        );
        Ok(self.finish())
    }

    pub fn view_prod_only(mut self, user: &User, stays_in: &BTreeSet<TeamId>) -> Proposal {
        let facts = self.facts;
        let most = |id: &DestinationId| {
            let is_prod = facts.policy.label(facts.account, id).is_prod();
            Some(if is_prod { Level::View } else { Level::Manage })
        };
        self.limit(user, most, |_| true, stays_in);
        self.finish()
    }

    /// Lowers someone to `most(destination)` wherever they exceed it, and keeps what they have
    /// elsewhere. They leave any team that gives too much, unless it is one of `stays_in`. An
    /// account role that fails `may_keep`, or exceeds a limit, is removed.
    fn limit(
        &mut self,
        user: &User,
        most: impl Fn(&DestinationId) -> Option<Level>,
        may_keep: impl Fn(&Role) -> bool,
        stays_in: &BTreeSet<TeamId>,
    ) {
        let account = self.facts.account;
        let exceeds = |path: &Path| {
            if path
                .team
                .as_ref()
                .is_some_and(|team| stays_in.contains(team))
            {
                return false;
            }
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
