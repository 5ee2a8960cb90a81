//! What the policy says that custom roles amount to, since the API does not tell.
//!
//! It is someone's word, so lookups and checks go by it and access diffs never do.

use serde::Deserialize;

use super::Policy;
use crate::account::{Level, Reach, Role, Roles};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RoleNote {
    level: Option<DeclaredLevel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum DeclaredLevel {
    View,
    Create,
    Edit,
    Manage,
}

impl Policy {
    /// `None` for one of Fivetran's own roles, whatever the policy says of it.
    pub fn declared_level(&self, roles: &Roles, role: &Role) -> Option<Level> {
        let declared = self.roles.get(role.as_str())?.level?;
        roles.standard(role).is_none().then_some(match declared {
            DeclaredLevel::View => Level::View,
            DeclaredLevel::Create => Level::Create,
            DeclaredLevel::Edit => Level::Edit,
            DeclaredLevel::Manage => Level::Manage,
        })
    }

    /// A person's or a team's reach, with each custom role at its declared level.
    pub fn as_declared(&self, roles: &Roles, reach: Reach) -> Reach {
        let declared = |role: &Role| self.declared_level(roles, role);
        if reach
            .paths
            .iter()
            .all(|path| declared(&path.role).is_none())
        {
            return reach;
        }
        let level_of = |role: &Role| declared(role).or(roles.level(role));
        Reach {
            is_declared: true,
            ..Reach::of(reach.paths, level_of).unwrap_or_default()
        }
    }
}
