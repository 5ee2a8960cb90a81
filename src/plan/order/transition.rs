//! What a single change means, given the account before and after the whole plan.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::account::{
    ADMINISTRATOR, Account, DestinationId, Holder, Role, Scope, TEAM_MANAGER, TeamId, User, UserId,
};
use crate::plan::{Change, Premise};

/// The default order, before dependencies have their say.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Create,
    RaiseTeam,
    RaiseUser,
    Other,
    Lower,
    Delete,
}

impl Phase {
    pub fn raises(self) -> bool {
        matches!(self, Self::RaiseTeam | Self::RaiseUser)
    }
}

/// The destinations on which a change bears.
#[derive(Clone)]
pub enum Footprint<'a> {
    Everywhere,
    Only(BTreeSet<&'a DestinationId>),
}

impl Footprint<'_> {
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Only(these), Self::Only(those)) => !these.is_disjoint(those),
            (Self::Everywhere, _) | (_, Self::Everywhere) => true,
        }
    }
}

type MembersByTeam<'a> = foldhash::HashMap<&'a TeamId, Vec<&'a User>>;

/// An account before and after a plan.
pub struct Transition<'a> {
    pub before: &'a Account,
    after: &'a Account,
    members_before: MembersByTeam<'a>,
    members_after: MembersByTeam<'a>,
}

impl<'a> Transition<'a> {
    pub fn new(before: &'a Account, after: &'a Account) -> Self {
        Self {
            before,
            after,
            members_before: before.members_by_team(),
            members_after: after.members_by_team(),
        }
    }

    pub fn members_before(&self, team: &TeamId) -> impl Iterator<Item = &'a UserId> {
        member_ids(&self.members_before, team)
    }

    fn members_after(&self, team: &TeamId) -> impl Iterator<Item = &'a UserId> {
        member_ids(&self.members_after, team)
    }

    /// The people who have a holder's roles before the run.
    pub fn people_before(&self, holder: &'a Holder) -> Vec<&'a UserId> {
        match holder {
            Holder::User(user) => vec![user],
            Holder::Team(team) => self.members_before(team).collect(),
        }
    }

    /// The people who have a holder's roles after the run.
    pub fn people_after(&self, holder: &'a Holder) -> Vec<&'a UserId> {
        match holder {
            Holder::User(user) => vec![user],
            Holder::Team(team) => self.members_after(team).collect(),
        }
    }

    /// What a team holds before the run, then what it holds after.
    fn team_grants(&self, team: &TeamId) -> impl Iterator<Item = (&'a Scope, &'a Role)> {
        [self.before.teams.get(team), self.after.teams.get(team)]
            .into_iter()
            .flatten()
            .flat_map(|team| &team.grants)
    }

    pub fn phase(&self, change: &Change) -> Phase {
        match change {
            Change::CreateTeam { .. }
            | Change::InviteUser { .. }
            | Change::CreateKey { .. }
            | Change::CreatePlatformConnector { .. } => Phase::Create,
            Change::Role { from, to, .. } if !self.outranks(to, from) => Phase::Lower,
            Change::Role { holder, .. } => match holder {
                Holder::Team(_) => Phase::RaiseTeam,
                Holder::User(_) => Phase::RaiseUser,
            },
            Change::EditTeam { .. }
            | Change::SetKeyRules { .. }
            | Change::RotateKey { .. }
            | Change::SetPaused { .. }
            | Change::SetTable { .. }
            | Change::DeletePlatformConnector { .. } => Phase::Other,
            Change::DeleteUser { .. }
            | Change::DeleteTeam { .. }
            | Change::DeleteKey { .. }
            | Change::DeleteWebhook { .. } => Phase::Delete,
        }
    }

    /// Any role outranks none. Team roles have no level, and there a manager outranks a member.
    fn outranks(&self, new: &Option<Role>, old: &Option<Role>) -> bool {
        let roles = &self.before.roles;
        let rank = |role| (roles.level(role), roles.is(role, TEAM_MANAGER));
        new.as_ref().map(rank) > old.as_ref().map(rank)
    }

    /// Where a role at `scope` counts. A membership counts wherever the team's roles do.
    pub fn footprint(&self, scope: &'a Scope) -> Footprint<'a> {
        let scopes = match scope {
            Scope::Team(team) => self.team_grants(team).map(|(scope, _)| scope).collect(),
            _ => vec![scope],
        };
        if scopes.contains(&&Scope::Account) {
            return Footprint::Everywhere;
        }
        let destinations = scopes
            .into_iter()
            .filter_map(|scope| self.before.destination_of(scope));
        Footprint::Only(destinations.collect())
    }

    pub fn appoints_admin(&self, change: &Change) -> bool {
        let Change::Role {
            scope, from, to, ..
        } = change
        else {
            return false;
        };
        if let Scope::Team(team) = scope
            && from.is_none()
        {
            return self.after.is_admin_team(team);
        }
        to.as_ref()
            .is_some_and(|role| self.after.roles.is(role, ADMINISTRATOR))
    }

    /// What a change rests on whatever else is in the plan: that the team it concerns has gained
    /// no roles, or no members, that the plan did not see.
    pub fn premises(&self, change: &Change) -> Vec<Premise> {
        let Change::Role { holder, scope, .. } = change else {
            return Vec::new();
        };
        if let Holder::Team(team) = holder {
            let members = self.members_before(team).chain(self.members_after(team));
            return vec![Premise::TeamMembers {
                team: team.clone(),
                at_most: members.cloned().collect(),
            }];
        }
        if let Scope::Team(team) = scope
            && self.phase(change) == Phase::RaiseUser
        {
            let grants = self
                .team_grants(team)
                .map(|(scope, role)| (scope.clone(), role.clone()));
            return vec![Premise::TeamHolds {
                team: team.clone(),
                at_most: grants.unique().collect(),
            }];
        }
        Vec::new()
    }

    /// What a person must still hold for `raise` to be a replacement of the role of `holder` on
    /// `scope`: that role and, if it is a team's, their membership.
    pub fn still_held(&self, raise: &Change, holder: &Holder, scope: &Scope) -> Vec<Premise> {
        let Change::Role {
            holder: person @ Holder::User(_),
            ..
        } = raise
        else {
            return Vec::new();
        };
        let mut grants = vec![(holder, scope.clone())];
        if let Holder::Team(team) = holder {
            grants.push((person, Scope::Team(team.clone())));
        }
        let mut premises = Vec::new();
        for (holder, scope) in grants {
            if let Some(role) = self.before.role_of(holder, &scope) {
                premises.push(Premise::StillHolds {
                    holder: holder.clone(),
                    scope,
                    role: role.clone(),
                });
            }
        }
        premises
    }
}

fn member_ids<'a>(members: &MembersByTeam<'a>, team: &TeamId) -> impl Iterator<Item = &'a UserId> {
    members.get(team).into_iter().flatten().map(|user| &user.id)
}
