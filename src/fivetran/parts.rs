//! The pieces in which an account is read. Loading, re-reading before a write and reading back all
//! use these.

use super::{Client, wire};
use crate::account::{
    Account, ConnectionId, DestinationId, Holder, KeyId, List, Scope, Source, TeamId, UserId,
};
use crate::plan::{Change, Ids, Premise};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Identity,
    Users,
    Teams,
    Destinations,
    Connections,
    Roles,
    Keys,
    Webhooks,
    LogServices,
    PersonalKeys,
    User(UserId),
    Team(TeamId),
    Members(TeamId),
    /// Who may hold a direct grant on a destination.
    Candidates(DestinationId),
    DestinationGrants(Holder),
    ConnectionGrants(Holder),
    Key(KeyId),
    Connection(ConnectionId),
    /// Where a destination's data lands.
    Settings(DestinationId),
    Schema(ConnectionId),
}

impl From<List> for Part {
    fn from(list: List) -> Self {
        match list {
            List::DestinationRoles(holder) => Self::DestinationGrants(holder),
            List::ConnectionRoles(holder) => Self::ConnectionGrants(holder),
            List::Members(team) => Self::Members(team),
            List::Candidates(id) => Self::Candidates(id),
            List::Settings(id) => Self::Settings(id),
        }
    }
}

impl Part {
    /// What is unknown if this part cannot be read.
    pub fn source(&self) -> Source {
        match self {
            Self::Identity => Source::Identity,
            Self::Users | Self::User(_) => Source::Users,
            Self::Teams | Self::Team(_) => Source::Teams,
            Self::Destinations => Source::Destinations,
            Self::Connections => Source::Connections,
            Self::Roles => Source::Roles,
            Self::Keys | Self::Key(_) => Source::Keys,
            Self::Webhooks => Source::Webhooks,
            Self::LogServices => Source::LogServices,
            Self::PersonalKeys => Source::PersonalKeys,
            Self::Members(_) => Source::Members,
            Self::Candidates(_) | Self::DestinationGrants(_) => Source::DestinationGrants,
            Self::ConnectionGrants(_) => Source::ConnectionGrants,
            Self::Connection(_) => Source::Platform,
            Self::Settings(_) => Source::Settings,
            Self::Schema(_) => Source::Schemas,
        }
    }

    /// Whether it replaces all the account's things of one kind.
    pub fn lists_the_account(&self) -> bool {
        matches!(
            self,
            Self::Users | Self::Teams | Self::Keys | Self::Connections
        )
    }

    /// About how many requests it takes, going by how long its list was when last read.
    pub fn requests(&self, client: &Client) -> usize {
        match self {
            Self::Users => client.cost_of_list(&["users"]),
            Self::Teams => client.cost_of_list(&["teams"]),
            Self::Connections => client.cost_of_list(&["connections"]),
            Self::Keys => client.cost_of_list(&["system-keys"]),
            Self::Members(id) => client.cost_of_list(&["teams", id.as_str(), "users"]),
            Self::DestinationGrants(holder) => {
                let [kind, id] = wire::holder_path(holder);
                client.cost_of_list(&[kind, id, "groups"])
            }
            Self::ConnectionGrants(holder) => {
                let [kind, id] = wire::holder_path(holder);
                client.cost_of_list(&[kind, id, "connections"])
            }
            _ => 1,
        }
    }

    /// Those among `users` who are not in the account, by id. A list can leave someone out.
    pub fn unlisted<'a>(
        users: impl IntoIterator<Item = &'a UserId>,
        account: &Account,
    ) -> Vec<Self> {
        let unlisted = users
            .into_iter()
            .filter(|id| !account.users.contains_key(id));
        unlisted.cloned().map(Self::User).collect()
    }

    /// Every role that a user or team holds directly, team memberships aside.
    pub fn holdings(holder: &Holder) -> Vec<Self> {
        vec![
            Self::role_at(holder, &Scope::Account),
            Self::DestinationGrants(holder.clone()),
            Self::ConnectionGrants(holder.clone()),
        ]
    }

    /// The part that shows which role a holder has at a scope.
    fn role_at(holder: &Holder, scope: &Scope) -> Self {
        match scope {
            Scope::Account => match holder {
                Holder::User(id) => Self::User(id.clone()),
                Holder::Team(id) => Self::Team(id.clone()),
            },
            Scope::Team(team) => Self::Members(team.clone()),
            Scope::Destination(_) => Self::DestinationGrants(holder.clone()),
            Scope::Connection(_) => Self::ConnectionGrants(holder.clone()),
        }
    }

    /// The part that shows whether a change has been made. Lists are used where they can be,
    /// because a plain `NotFound` for one membership could as well be a route that is not served.
    pub fn showing(change: &Change) -> Self {
        match change {
            Change::Role { holder, scope, .. } => Self::role_at(holder, scope),
            Change::CreateTeam { .. } => Self::Teams,
            Change::InviteUser { .. } => Self::Users,
            // A list may leave something out. Only asking by id proves it gone.
            Change::DeleteTeam { team, .. } | Change::EditTeam { team, .. } => {
                Self::Team(team.clone())
            }
            Change::DeleteUser { user, .. } => Self::User(user.clone()),
            Change::CreateKey { .. } | Change::DeleteKey { .. } => Self::Keys,
            Change::SetKeyRules { key, .. } | Change::RotateKey { key, .. } => {
                Self::Key(key.clone())
            }
            Change::DeleteWebhook { .. } => Self::Webhooks,
            Change::SetPaused { connection, .. } => Self::Connection(connection.clone()),
            Change::SetTable { connection, .. } => Self::Schema(connection.clone()),
            Change::CreatePlatformConnector { .. } | Change::DeletePlatformConnector { .. } => {
                Self::Connections
            }
        }
    }

    /// The parts that a change itself rests on.
    pub fn under(change: &Change) -> Vec<Self> {
        match change {
            // The journal keeps what a deleted user held.
            Change::DeleteUser { user, .. } => Self::holdings(&Holder::User(user.clone())),
            Change::DeleteTeam { team, .. } => {
                let mut parts = Self::holdings(&Holder::Team(team.clone()));
                parts.push(Self::Members(team.clone()));
                parts
            }
            Change::Role { .. }
            | Change::CreateTeam { .. }
            | Change::EditTeam { .. }
            | Change::InviteUser { .. }
            | Change::CreateKey { .. }
            | Change::SetKeyRules { .. }
            | Change::RotateKey { .. }
            | Change::DeleteKey { .. }
            | Change::DeleteWebhook { .. }
            | Change::SetPaused { .. }
            | Change::SetTable { .. }
            | Change::CreatePlatformConnector { .. }
            | Change::DeletePlatformConnector { .. } => vec![Self::showing(change)],
        }
    }

    /// What a change of a team's role or members gives rests on the team's members or roles.
    pub fn of_team_behind(change: &Change) -> Vec<Self> {
        match change {
            Change::Role {
                holder: Holder::Team(team),
                ..
            } => vec![Self::Members(team.clone())],
            Change::Role {
                scope: Scope::Team(team),
                to: Some(_),
                ..
            } => Self::holdings(&Holder::Team(team.clone())),
            _ => Vec::new(),
        }
    }

    /// The parts that show whether a premise still holds.
    pub fn behind(premise: &Premise, ids: &Ids) -> Vec<Self> {
        match premise {
            Premise::StillAway { user, .. } => vec![Self::User(user.clone())],
            Premise::NotOver { .. } => Vec::new(),
            Premise::TeamHolds { team, .. } => Self::holdings(&Holder::Team(ids.team(team))),
            Premise::TeamMembers { team, .. } => vec![Self::Members(ids.team(team))],
            Premise::StillHolds { holder, scope, .. } => vec![Self::role_at(holder, scope)],
        }
    }
}
