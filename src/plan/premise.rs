//! What a change rests on besides its own starting point, re-read before it is written.

use crate::account::Holder;
use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Ids;
use crate::{
    account::{Account, Level, Role, Scope, TeamId, UserId},
    text,
};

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
    /// A role that this change replaces is still held. If not, to make the change would give back what someone took.
    StillHolds {
        holder: Holder,
        scope: Scope,
        role: Role,
    },
}

impl Premise {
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
                let news = [
                    (user.logged_in_at > *logged_in_at, "has logged in"),
                    (*invited && !user.invited, "has accepted the invitation"),
                    (*suspended && !user.suspended, "has been reactivated"),
                ];
                news.iter()
                    .find(|(happened, _)| *happened)
                    .map(|(_, what)| format!("{} {what} since the plan was made", user.email))
            }
            Self::TeamHolds { team, at_most } => {
                let (team, roles) = (account.teams.get(&ids.team(team))?, &account.roles);
                let plain = |role| roles.level(role).filter(|level| *level != Level::Unknown);
                let within = |role, limit| {
                    roles.same(Some(role), Some(limit))
                        || plain(role)
                            .zip(plain(limit))
                            .is_some_and(|(level, most)| level <= most)
                };
                let (scope, role) = team.grants.iter().find(|(scope, role)| {
                    !at_most
                        .iter()
                        .any(|(at, limit)| at == *scope && within(role, limit))
                })?;
                Some(format!(
                    "team {} has gained {} on {}",
                    team.name,
                    roles.name(role),
                    account.scope_name(scope)
                ))
            }
            Self::StillHolds {
                holder,
                scope,
                role,
            } => (!account
                .roles
                .same(account.role_of(holder, scope), Some(role)))
            .then(|| {
                format!(
                    "{} no longer holds {} on {}, which this replaces",
                    account.holder_name(holder),
                    account.roles.name(role),
                    account.scope_name(scope)
                )
            }),
            Self::TeamMembers { team, at_most } => {
                let team = account.teams.get(&ids.team(team))?;
                let expected: BTreeSet<_> = at_most.iter().map(|id| ids.user(id)).collect();
                let new: Vec<_> = account
                    .members(&team.id)
                    .filter(|(user, _)| !expected.contains(&user.id))
                    .map(|(user, _)| &user.email)
                    .collect();
                (!new.is_empty())
                    .then(|| format!("team {} has new members: {}", team.name, text::list(new)))
            }
        }
    }
}
