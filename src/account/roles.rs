//! What role names mean: the standard roles under all their spellings, and the account's custom
//! ones.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Role;
use crate::asset;

pub const ADMINISTRATOR: &str = "Account Administrator";
pub const BILLING: &str = "Account Billing";
pub const DESTINATION_CREATOR: &str = "Destination Creator";
pub const TEAM_MANAGER: &str = "Team Manager";
pub const TEAM_MEMBER: &str = "Team Member";

/// How far someone reaches into a destination. `Unknown` sorts just under `Manage`: a custom role
/// may give anything, so only `Manage` is certain to cover it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    /// Only roles on single connections.
    Connections,
    View,
    Create,
    Edit,
    Unknown,
    Manage,
}

impl Level {
    /// A custom role may change things too, but that is not known.
    pub fn is_known_to_change(self) -> bool {
        matches!(self, Self::Create | Self::Edit | Self::Manage)
    }
}

/// The kind of scope at which a role is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Account,
    Destination,
    Connection,
    Team,
}

/// One of Fivetran's own roles.
#[derive(Debug, Deserialize)]
pub struct Standard {
    pub name: String,
    /// Earlier names, which the API may still use.
    #[serde(default)]
    pub older: Vec<String>,
    pub tier: Tier,
    /// `None` for a role that reaches no destination.
    pub level: Option<Level>,
    /// What it allows, in words.
    pub allows: String,
}

static STANDARD: LazyLock<Vec<Standard>> =
    LazyLock::new(|| asset::table(include_str!("../../assets/roles.toml"), "role"));

/// Each standard role under every name that it has had.
static BY_NAME: LazyLock<HashMap<&str, &Standard>> = LazyLock::new(|| {
    let mut by_name = HashMap::default();
    for role in STANDARD.iter() {
        for older_name in &role.older {
            by_name.insert(older_name.as_str(), role);
        }
        by_name.insert(role.name.as_str(), role);
    }
    by_name
});

/// A role as the account lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedRole {
    pub name: Role,
    pub description: String,
    pub tiers: Vec<Tier>,
    pub custom: bool,
    pub deprecated: bool,
}

/// The roles of one account.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roles {
    listed: Vec<ListedRole>,
    /// Custom roles that took a standard role's name, and so must not be read as that role.
    shadowed: Vec<Role>,
}

impl Roles {
    pub fn new(listed: Vec<ListedRole>) -> Self {
        let shadowed = listed
            .iter()
            .filter(|role| role.custom && BY_NAME.contains_key(role.name.as_str()))
            .map(|role| role.name.clone())
            .collect();
        Self { listed, shadowed }
    }

    /// In a fixed order, whatever order the API gave.
    pub fn sorted(&self) -> Self {
        let mut listed = self.listed.clone();
        listed.sort_by(|a, b| a.name.cmp(&b.name));
        Self::new(listed)
    }

    pub fn listed(&self, role: &Role) -> Option<&ListedRole> {
        self.listed.iter().find(|listed| listed.name == *role)
    }

    /// The standard role that this name stands for. `None` means that its power cannot be known.
    pub fn standard(&self, role: &Role) -> Option<&'static Standard> {
        if self.shadowed.contains(role) {
            return None;
        }
        BY_NAME.get(role.as_str()).copied()
    }

    /// The role's current name.
    pub fn name<'a>(&self, role: &'a Role) -> &'a str {
        self.standard(role)
            .map_or(role.as_str(), |standard| &standard.name)
    }

    /// Whether `role` is a spelling of the standard role whose current name is `name`.
    pub fn is(&self, role: &Role, name: &str) -> bool {
        self.standard(role)
            .is_some_and(|standard| standard.name == name)
    }

    pub fn same(&self, a: Option<&Role>, b: Option<&Role>) -> bool {
        a.map(|role| self.name(role)) == b.map(|role| self.name(role))
    }

    /// `None` for a role that reaches no destination.
    pub fn level(&self, role: &Role) -> Option<Level> {
        match self.standard(role) {
            Some(standard) => standard.level,
            None => Some(Level::Unknown),
        }
    }

    /// Whether `wider` is certain to give all that `role` does, at the same scope. A role without a
    /// level, such as Account Billing, is included only in an administrator's.
    pub fn includes(&self, wider: &Role, role: &Role) -> bool {
        if self.same(Some(wider), Some(role))
            || self.is(wider, ADMINISTRATOR)
            || self.is(wider, TEAM_MANAGER)
        {
            return true;
        }
        match (self.level(wider), self.level(role)) {
            (Some(Level::Manage), Some(Level::Unknown)) => true,
            (Some(Level::Unknown) | None, _) | (_, Some(Level::Unknown) | None) => false,
            (Some(wider), Some(level)) => wider >= level,
        }
    }

    /// As `includes`, where `None` is no role at all.
    pub fn covers(&self, wider: Option<&Role>, role: Option<&Role>) -> bool {
        role.is_none_or(|role| wider.is_some_and(|wider| self.includes(wider, role)))
    }

    /// The spelling to write: one that the account lists and has not deprecated.
    pub fn writable(&self, role: &Role) -> Role {
        let current = Role::from(self.name(role));
        if self.usable_names().any(|name| *name == current) {
            return current;
        }
        let older = self
            .usable_names()
            .find(|name| self.same(Some(name), Some(role)));
        older.cloned().unwrap_or(current)
    }

    fn usable_names(&self) -> impl Iterator<Item = &Role> {
        self.listed
            .iter()
            .filter(|role| !role.deprecated)
            .map(|role| &role.name)
    }

    /// The standard role that gives exactly `level` at `tier`.
    pub fn giving(tier: Tier, level: Level) -> Option<Role> {
        STANDARD
            .iter()
            .find(|role| role.tier == tier && role.level == Some(level))
            .map(|role| (&role.name).into())
    }

    /// Every role once, under its current name: the standard ones, then the account's own.
    pub fn all(&self) -> Vec<(Role, Vec<Tier>)> {
        let standard = STANDARD
            .iter()
            .map(|role| (Role::from(&role.name), vec![role.tier]))
            .filter(|(name, _)| !self.shadowed.contains(name));
        let own = self
            .listed
            .iter()
            .filter(|role| self.standard(&role.name).is_none())
            .map(|role| (role.name.clone(), role.tiers.clone()));
        standard.chain(own).collect()
    }

    /// The roles that can be granted at a tier.
    pub fn at(&self, tier: Tier) -> Vec<Role> {
        self.all()
            .into_iter()
            .filter(|(_, tiers)| tiers.contains(&tier))
            .map(|(name, _)| name)
            .collect()
    }

    pub fn allows(&self, role: &Role) -> &str {
        match self.standard(role) {
            Some(standard) => &standard.allows,
            None => "Unknown: the API does not reveal what a custom role allows.",
        }
    }
}
