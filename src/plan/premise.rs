//! What a change rests on besides its own starting point, re-read before it is written.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Ids;
use crate::account::{Account, Holder, Level, Object, Role, Roles, Scope, Team, TeamId, UserId};
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Premise {
    /// They are being removed for being away, and must not have come back.
    StillAway {
        user: UserId,
        logged_in_at: Option<Timestamp>,
        invited: bool,
        suspended: bool,
    },
    /// A temporary grant is not made once its time is over.
    NotOver { until: Timestamp },
    /// Someone is joining, so the team must hold nothing beyond these.
    TeamHolds {
        team: TeamId,
        at_most: Vec<(Scope, Role)>,
    },
    /// The team's roles are changing, so it must have no member beyond these.
    TeamMembers {
        team: TeamId,
        at_most: BTreeSet<UserId>,
    },
    /// A role that this change replaces is still held. If not, to make the change would give back
    /// what someone took.
    StillHolds {
        holder: Holder,
        scope: Scope,
        role: Role,
    },
}

impl Premise {
    /// The user or team that it is about.
    pub fn subject(&self) -> Option<Object> {
        match self {
            Self::StillAway { user, .. } => Some(Object::User(user.clone())),
            Self::NotOver { .. } => None,
            Self::TeamHolds { team, .. } | Self::TeamMembers { team, .. } => {
                Some(Object::Team(team.clone()))
            }
            Self::StillHolds { holder, .. } => Some(holder.into()),
        }
    }

    /// Why it no longer holds.
    pub fn broken(&self, account: &Account, ids: &Ids) -> Option<String> {
        match self {
            Self::StillAway {
                user,
                logged_in_at,
                invited,
                suspended,
            } => {
                let user = account.users.get(user)?;
                let news = if user.logged_in_at > *logged_in_at {
                    "has logged in"
                } else if *invited && !user.invited {
                    "has accepted the invitation"
                } else if *suspended && !user.suspended {
                    "has been reactivated"
                } else {
                    return None;
                };
                Some(format!("{} {news} since the plan was made", user.email))
            }
            Self::NotOver { until } => {
                let now = account.clock_lead.to_fivetran(account.read_at);
                (*until <= now).then(|| format!("its time ended at {}", text::moment(*until)))
            }
            Self::TeamHolds { team, at_most } => {
                let team = account.teams.get(&ids.team(team))?;
                gained_role(account, team, at_most)
            }
            Self::TeamMembers { team, at_most } => {
                let team = account.teams.get(&ids.team(team))?;
                let expected = at_most.iter().map(|id| ids.user(id)).collect();
                gained_members(account, team, &expected)
            }
            Self::StillHolds {
                holder,
                scope,
                role,
            } => lost_role(account, holder, scope, role),
        }
    }
}

fn gained_role(account: &Account, team: &Team, at_most: &[(Scope, Role)]) -> Option<String> {
    for (scope, role) in &team.grants {
        let is_expected = at_most.iter().any(|(limit_scope, limit)| {
            limit_scope == scope && is_within(&account.roles, role, limit)
        });
        if !is_expected {
            let gained = account.roles.name(role);
            let place = account.scope_name(scope);
            return Some(format!("team {} has gained {gained} on {place}", team.name));
        }
    }
    None
}

/// Whether `role` is certain to give no more than `limit`.
fn is_within(roles: &Roles, role: &Role, limit: &Role) -> bool {
    if roles.same(Some(role), Some(limit)) {
        return true;
    }
    let known_level = |role| roles.level(role).filter(|level| *level != Level::Unknown);
    match (known_level(role), known_level(limit)) {
        (Some(level), Some(most)) => level <= most,
        _ => false,
    }
}

fn gained_members(account: &Account, team: &Team, expected: &BTreeSet<UserId>) -> Option<String> {
    let newcomers: Vec<_> = account
        .members(&team.id)
        .filter(|(user, _)| !expected.contains(&user.id))
        .map(|(user, _)| &user.email)
        .collect();
    if newcomers.is_empty() {
        return None;
    }
    let names = text::list(newcomers);
    Some(format!("team {} has new members: {names}", team.name))
}

fn lost_role(account: &Account, holder: &Holder, scope: &Scope, role: &Role) -> Option<String> {
    let held = account.role_of(holder, scope);
    if account.roles.same(held, Some(role)) {
        return None;
    }
    let who = account.holder_name(holder);
    let lost = account.roles.name(role);
    let place = account.scope_name(scope);
    Some(format!(
        "{who} no longer holds {lost} on {place}, which this replaces"
    ))
}
