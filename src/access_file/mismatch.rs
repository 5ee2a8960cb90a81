//! One difference between the file and the account.

use serde::Serialize;

use crate::account::{Account, Holder, Object, Role, Scope, TEAM_MANAGER, TeamDetails, TeamId};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Mismatch {
    Role {
        holder: Holder,
        scope: Scope,
        held: Option<Role>,
        declared: Option<Role>,
    },
    /// The roles and members that it is to have are mismatches of their own.
    MissingTeam(TeamDetails),
    TeamDetails {
        team: TeamId,
        held: TeamDetails,
        declared: TeamDetails,
    },
    /// The file lists someone who has left, by this address, and would give them access.
    Leaver(String),
}

impl Mismatch {
    /// What it is about, as far as the account has that.
    pub fn object(&self) -> Object {
        match self {
            Self::Role { holder, .. } => holder.into(),
            Self::TeamDetails { team, .. } => Object::Team(team.clone()),
            Self::MissingTeam(_) | Self::Leaver(_) => Object::Account,
        }
    }

    /// A name that no other mismatch has.
    pub fn subject(&self, account: &Account) -> String {
        match self {
            Self::Role { holder, scope, .. } => format!(
                "{} on {}",
                account.name_of(&holder.into()),
                account.scope_name(scope)
            ),
            Self::TeamDetails { held, .. } => held.name.clone(),
            Self::MissingTeam(team) => format!("team {}", team.name),
            Self::Leaver(address) => address.clone(),
        }
    }

    /// Follows the name of its object.
    pub fn describe(&self, account: &Account) -> String {
        match self {
            Self::Role {
                scope,
                held,
                declared,
                ..
            } => {
                let words = |role: &Role| match scope {
                    Scope::Team(_) if account.roles.is(role, TEAM_MANAGER) => {
                        format!("a manager of {}", account.scope_name(scope))
                    }
                    Scope::Team(_) => format!("a member of {}", account.scope_name(scope)),
                    _ => account.describe_grant(scope, role),
                };
                match (held.as_ref().map(words), declared.as_ref().map(words)) {
                    (Some(held), Some(declared)) => {
                        format!("{held} in Fivetran, but {declared} in the file")
                    }
                    (Some(held), None) => format!("{held} in Fivetran, but not in the file"),
                    (None, declared) => format!(
                        "{} in the file, but not in Fivetran",
                        declared.unwrap_or_default()
                    ),
                }
            }
            Self::TeamDetails { held, declared, .. } if held.name != declared.name => {
                format!("named {} in the file", declared.name)
            }
            Self::TeamDetails { declared, .. } => {
                format!("described as \"{}\" in the file", declared.description)
            }
            Self::MissingTeam(_) => "in the file, but not in Fivetran".into(),
            Self::Leaver(_) => {
                "has left, but is still in the file, which gives them nothing".into()
            }
        }
    }

    /// Whether following the file may give someone more.
    pub fn may_give(&self, account: &Account) -> bool {
        match self {
            Self::Role { held, declared, .. } => {
                !account.roles.covers(held.as_ref(), declared.as_ref())
            }
            _ => false,
        }
    }

    /// Whether following the file may take something away.
    pub fn may_take(&self, account: &Account) -> bool {
        match self {
            Self::Role { held, declared, .. } => {
                !account.roles.covers(declared.as_ref(), held.as_ref())
            }
            _ => false,
        }
    }
}
