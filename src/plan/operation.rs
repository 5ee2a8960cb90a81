//! An operation: one thing that an administrator means, with all its arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::lifetime::Lifetime;
use super::moves::Placement;
use super::{Change, Expiry, PolicyEdit, Sink, Task};
use crate::access_file::Mismatch;
use crate::account::{
    ADMINISTRATOR, Account, ConnectionId, DestinationId, Grants, Holder, Key, KeyId, Object, Role,
    Rule, Scope, TeamDetails, TeamId, UserId, WebhookId, stand_in,
};

/// An operation's number in its plan, from 1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct OperationId(pub u32);

impl fmt::Display for OperationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Two operations are the same only if every argument is. That is what decides whether a command
/// resumes a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Operation {
    Offboard {
        user: UserId,
        removal: Removal,
    },
    /// Invites someone, and gives them their access.
    Onboard {
        email: String,
        name: String,
        placement: Box<Placement>,
    },
    /// Their ordinary access becomes exactly this. A successor gets what they had charge of in the
    /// places that they leave.
    Move {
        user: UserId,
        placement: Box<Placement>,
        successor: Option<UserId>,
    },
    /// Gives a successor what someone alone manages, and what they own.
    HandOver {
        user: UserId,
        successor: UserId,
    },
    /// Gives a role for a time, or extends one.
    GrantFor {
        holder: Holder,
        scope: Scope,
        role: Role,
        term: Lifetime,
        reason: String,
    },
    /// Ends the terms that are over or, `early`, all of them.
    EndGrant {
        holder: Holder,
        scope: Scope,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        early: bool,
    },
    DeleteWebhook {
        webhook: WebhookId,
    },
    /// Sets a standing role. `from` is the role that the administrator saw. To revoke a role that
    /// they saw to be temporary also ends its terms.
    SetRole {
        holder: Holder,
        scope: Scope,
        from: Option<Role>,
        to: Option<Role>,
    },
    /// Takes the administrator role away. What they were chosen to keep comes through a team that
    /// there is, or else directly. Without a choice they keep the usual, through new teams if need
    /// be.
    Demote {
        user: UserId,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        keeps: Option<Grants>,
    },
    /// Replaces direct destination roles with team memberships that give the same, apart from
    /// those with another fate.
    MoveRolesIntoTeams {
        user: UserId,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        fates: BTreeMap<DestinationId, RoleFate>,
    },
    /// Replaces direct connection roles with a team on exactly those connections.
    MoveConnectionRolesIntoTeam {
        user: UserId,
    },
    LowerToJob {
        user: UserId,
    },
    /// Lowers each of the team's roles that the job of none of its members allows.
    LowerTeamToJobs {
        team: TeamId,
    },
    ViewProdOnly {
        user: UserId,
        /// They stay in these teams, whose own roles are lowered instead.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        stays_in: BTreeSet<TeamId>,
        /// Where no team fits, they get a direct role and not a new team.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        no_new_teams: bool,
    },
    /// Lowers each of the team's roles that can change prod to view.
    TeamViewsProdOnly {
        team: TeamId,
    },
    /// Ends their management of teams of administrators.
    MakePlainMember {
        user: UserId,
    },
    CreateTeam {
        name: String,
        description: String,
    },
    /// Renames it, or describes it anew.
    EditTeam {
        team: TeamId,
        from: TeamDetails,
        to: TeamDetails,
    },
    /// The team keeps its main destination role. Its members get a team for each of the others.
    SplitTeam {
        team: TeamId,
    },
    /// Empties a team and deletes it.
    DeleteTeam {
        team: TeamId,
    },
    CreateKey {
        new: NewKey,
    },
    /// Narrows or quarantines a key. `from` is the rules that the administrator saw.
    SetKeyRules {
        key: KeyId,
        from: Vec<Rule>,
        to: Vec<Rule>,
    },
    /// Creates a successor. The old key keeps working until someone retires it.
    ReplaceKey {
        old: KeyId,
        new: NewKey,
    },
    RotateKey {
        key: KeyId,
        expiry: Expiry,
        sink: Sink,
    },
    /// Quarantines a key that nobody can explain, with a dated task to delete it.
    RetireKey {
        key: KeyId,
    },
    DeleteKey {
        key: KeyId,
    },
    SetPaused {
        connection: ConnectionId,
        paused: bool,
    },
    /// By the table's names at the source.
    ExcludeTable {
        connection: ConnectionId,
        schema: String,
        table: String,
    },
    CreatePlatformConnector {
        destination: DestinationId,
    },
    AddTask {
        task: Box<Task>,
    },
    /// Writes only to the account's folder: a label, or a document.
    Record {
        edit: Box<PolicyEdit>,
    },
    /// Takes back the writes that these operations of a run had in common.
    Undo {
        run: u32,
        operations: BTreeSet<OperationId>,
    },
    /// Invites someone whom a run deleted, with the roles that they had.
    Reinvite {
        run: u32,
        user: UserId,
    },
    Writes(FixedWrites),
}

/// What becomes of one direct role when someone's roles move into teams.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RoleFate {
    /// Into a team that gives the same.
    Move,
    /// Into the team for this lower role.
    Lower(Role),
    Lose,
    /// It goes, and another role gives them as much there.
    Drop,
    Stay,
}

impl RoleFate {
    pub fn is_loss(&self) -> bool {
        matches!(self, Self::Lower(_) | Self::Lose)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Removal {
    Delete,
    /// Every role and membership goes, and the user stays. This can be undone.
    KeepUser,
}

/// All that has to be decided before a key is made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewKey {
    pub name: String,
    pub rules: Vec<Rule>,
    pub expiry: Expiry,
    pub sink: Sink,
}

/// Writes that stand for nothing more than themselves: from a file of format version 1, which
/// knew no operations, or added to a plan by hand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FixedWrites {
    pub title: String,
    /// The writes that set up the teams which the others join.
    pub team_setup: Vec<Change>,
    pub changes: Vec<Change>,
    pub tasks: Vec<Task>,
}

impl Operation {
    /// Sets a role to `to`, from whatever it is in `account`.
    pub fn set_role(account: &Account, holder: Holder, scope: Scope, to: Option<Role>) -> Self {
        let from = account.role_of(&holder, &scope).cloned();
        Self::SetRole {
            holder,
            scope,
            from,
            to,
        }
    }

    pub fn promote(account: &Account, user: &UserId) -> Self {
        let holder = Holder::User(user.clone());
        Self::set_role(account, holder, Scope::Account, Some(ADMINISTRATOR.into()))
    }

    pub fn move_into_teams(user: &UserId) -> Self {
        Self::MoveRolesIntoTeams {
            user: user.clone(),
            fates: BTreeMap::new(),
        }
    }

    /// What puts the account right, going by the access file. Nothing is given to a leaver.
    pub fn following(mismatch: &Mismatch) -> Option<Self> {
        Some(match mismatch.clone() {
            Mismatch::Role {
                holder,
                scope,
                held,
                declared,
            } => Self::SetRole {
                holder,
                scope,
                from: held,
                to: declared,
            },
            Mismatch::MissingTeam(TeamDetails { name, description }) => {
                Self::CreateTeam { name, description }
            }
            Mismatch::TeamDetails {
                team,
                held,
                declared,
            } => Self::EditTeam {
                team,
                from: held,
                to: declared,
            },
            Mismatch::Leaver(_) => return None,
        })
    }

    pub fn set_key_rules(key: &Key, to: Vec<Rule>) -> Self {
        Self::SetKeyRules {
            key: key.id.clone(),
            from: key.rules().to_vec(),
            to,
        }
    }

    /// What it is about.
    pub fn subjects(&self) -> Vec<Object> {
        match self {
            Self::Offboard { user, .. }
            | Self::Demote { user, .. }
            | Self::Move { user, .. }
            | Self::HandOver { user, .. }
            | Self::MoveRolesIntoTeams { user, .. }
            | Self::MoveConnectionRolesIntoTeam { user }
            | Self::LowerToJob { user }
            | Self::ViewProdOnly { user, .. }
            | Self::MakePlainMember { user }
            | Self::Reinvite { user, .. } => vec![Object::User(user.clone())],
            Self::SetRole { holder, scope, .. }
            | Self::GrantFor { holder, scope, .. }
            | Self::EndGrant { holder, scope, .. } => vec![holder.into(), scope.into()],
            Self::Onboard { email, .. } => vec![Object::User(stand_in(email))],
            Self::DeleteWebhook { webhook } => vec![Object::Webhook(webhook.clone())],
            Self::EditTeam { team, .. }
            | Self::LowerTeamToJobs { team }
            | Self::TeamViewsProdOnly { team }
            | Self::SplitTeam { team }
            | Self::DeleteTeam { team } => {
                vec![Object::Team(team.clone())]
            }
            Self::SetKeyRules { key, .. }
            | Self::ReplaceKey { old: key, .. }
            | Self::RotateKey { key, .. }
            | Self::RetireKey { key }
            | Self::DeleteKey { key } => vec![Object::Key(key.clone())],
            Self::SetPaused { connection, .. } | Self::ExcludeTable { connection, .. } => {
                vec![Object::Connection(connection.clone())]
            }
            Self::CreatePlatformConnector { destination } => {
                vec![Object::Destination(destination.clone())]
            }
            Self::Writes(writes) => writes.changes.iter().flat_map(Change::mentions).collect(),
            Self::CreateTeam { .. }
            | Self::CreateKey { .. }
            | Self::AddTask { .. }
            | Self::Record { .. }
            | Self::Undo { .. } => Vec::new(),
        }
    }

    /// Whether it takes roles away whole, with their terms.
    pub fn ends_terms(&self) -> bool {
        matches!(self, Self::Offboard { .. } | Self::DeleteTeam { .. })
    }

    /// Whether it leaves every standing role as it is.
    pub fn is_about_terms(&self) -> bool {
        matches!(self, Self::GrantFor { .. } | Self::EndGrant { .. })
    }

    /// Whether, when it comes to a single write, that write's own sentence says it best.
    pub fn is_one_write(&self) -> bool {
        match self {
            Self::SetRole { .. }
            | Self::CreateTeam { .. }
            | Self::EditTeam { .. }
            | Self::CreateKey { .. }
            | Self::SetKeyRules { .. }
            | Self::RotateKey { .. }
            | Self::DeleteKey { .. }
            | Self::DeleteWebhook { .. }
            | Self::SetPaused { .. }
            | Self::ExcludeTable { .. }
            | Self::CreatePlatformConnector { .. }
            | Self::Undo { .. } => true,
            Self::Writes(writes) => writes.changes.len() == 1 && writes.team_setup.is_empty(),
            Self::Offboard { .. }
            | Self::Onboard { .. }
            | Self::Move { .. }
            | Self::HandOver { .. }
            | Self::GrantFor { .. }
            | Self::EndGrant { .. }
            | Self::Demote { .. }
            | Self::MoveRolesIntoTeams { .. }
            | Self::MoveConnectionRolesIntoTeam { .. }
            | Self::LowerToJob { .. }
            | Self::ViewProdOnly { .. }
            | Self::LowerTeamToJobs { .. }
            | Self::TeamViewsProdOnly { .. }
            | Self::MakePlainMember { .. }
            | Self::SplitTeam { .. }
            | Self::DeleteTeam { .. }
            | Self::ReplaceKey { .. }
            | Self::RetireKey { .. }
            | Self::AddTask { .. }
            | Self::Record { .. }
            | Self::Reinvite { .. } => false,
        }
    }
}
