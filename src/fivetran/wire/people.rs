//! Users, teams and roles, and who the caller is.

use jiff::Timestamp;
use serde::Deserialize;

use super::fields::{non_empty, or_default, time};
use crate::account::{
    AccountId, Caller, Grants, Holder, Role, Scope, TeamId, Tier, UserId, {self as domain},
};

const SERVICE_ACCOUNT: &str = "SERVICE_ACCOUNT";

/// The route of a user or a team.
pub fn holder_path(holder: &Holder) -> [&str; 2] {
    match holder {
        Holder::User(id) => ["users", id.as_str()],
        Holder::Team(id) => ["teams", id.as_str()],
    }
}

fn account_role(role: Option<String>) -> Grants {
    match non_empty(role) {
        Some(role) => Grants::from([(Scope::Account, role)]),
        None => Grants::new(),
    }
}

/// The reply to `GET /account/info`.
#[derive(Deserialize)]
pub struct Info {
    pub account_id: AccountId,
    pub account_name: Option<String>,
    user_id: Option<String>,
    system_key_id: Option<String>,
}

impl Info {
    pub fn caller(&self) -> Caller {
        if let Some(key) = non_empty(self.system_key_id.clone()) {
            return Caller::Key(key);
        }
        non_empty(self.user_id.clone()).map_or(Caller::Unknown, Caller::User)
    }
}

#[derive(Deserialize)]
pub struct User {
    pub id: UserId,
    email: Option<String>,
    given_name: Option<String>,
    family_name: Option<String>,
    role: Option<String>,
    invited: Option<bool>,
    active: Option<bool>,
    user_type: Option<String>,
    has_api_key: Option<bool>,
    #[serde(default, deserialize_with = "time")]
    logged_in_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    created_at: Option<Timestamp>,
}

impl User {
    pub fn role(&self) -> Option<Role> {
        non_empty(self.role.clone())
    }
}

impl From<User> for domain::User {
    fn from(user: User) -> Self {
        Self {
            email: non_empty(user.email).unwrap_or_else(|| user.id.to_string()),
            id: user.id,
            given_name: user.given_name.unwrap_or_default(),
            family_name: user.family_name.unwrap_or_default(),
            invited: user.invited == Some(true),
            suspended: user.active == Some(false),
            service_account: user.user_type.as_deref() == Some(SERVICE_ACCOUNT),
            has_api_key: user.has_api_key,
            created_at: user.created_at,
            logged_in_at: user.logged_in_at,
            grants: account_role(user.role),
        }
    }
}

#[derive(Deserialize)]
pub struct PersonalKey {
    pub user_id: UserId,
    user_type: Option<String>,
    key_status: Option<String>,
}

impl PersonalKey {
    pub fn is_expired(&self) -> bool {
        self.key_status.as_deref() == Some("EXPIRED")
    }

    pub fn is_of_service_account(&self) -> bool {
        self.user_type.as_deref() == Some(SERVICE_ACCOUNT)
    }
}

#[derive(Deserialize)]
pub struct Team {
    id: TeamId,
    name: Option<String>,
    description: Option<String>,
    role: Option<String>,
}

impl From<Team> for domain::Team {
    fn from(team: Team) -> Self {
        Self {
            name: non_empty(team.name).unwrap_or_else(|| team.id.to_string()),
            id: team.id,
            description: team.description.unwrap_or_default(),
            grants: account_role(team.role),
        }
    }
}

/// An item of a user's or a team's list of destinations or connections.
#[derive(Deserialize)]
pub struct Membership {
    pub id: String,
    role: Option<String>,
    created_at: Option<String>,
}

/// It only ever shows that a role is old, so a time that makes no sense costs nothing else.
fn time_given(created_at: Option<&String>) -> Option<Timestamp> {
    created_at?.parse().ok()
}

impl Membership {
    pub fn created_at(&self) -> Option<Timestamp> {
        time_given(self.created_at.as_ref())
    }

    pub fn role(&self) -> Option<Role> {
        non_empty(self.role.clone())
    }
}

/// An item of a team's list of users.
#[derive(Deserialize)]
pub struct Member {
    pub user_id: UserId,
    role: Option<String>,
    created_at: Option<String>,
}

impl Member {
    pub fn created_at(&self) -> Option<Timestamp> {
        time_given(self.created_at.as_ref())
    }

    pub fn role(&self) -> Role {
        non_empty(self.role.clone()).unwrap_or(domain::TEAM_MEMBER.into())
    }
}

#[derive(Deserialize)]
pub struct ListedRole {
    name: Role,
    description: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    scope: Vec<String>,
    is_custom: Option<bool>,
    is_deprecated: Option<bool>,
}

impl From<ListedRole> for domain::ListedRole {
    fn from(role: ListedRole) -> Self {
        Self {
            tiers: role.scope.iter().filter_map(|scope| tier(scope)).collect(),
            name: role.name,
            description: role.description.unwrap_or_default(),
            custom: role.is_custom == Some(true),
            deprecated: role.is_deprecated == Some(true),
        }
    }
}

fn tier(scope: &str) -> Option<Tier> {
    match scope {
        "ACCOUNT" => Some(Tier::Account),
        "DESTINATION" => Some(Tier::Destination),
        "CONNECTOR" | "CONNECTION" => Some(Tier::Connection),
        "TEAM" => Some(Tier::Team),
        _ => None,
    }
}
