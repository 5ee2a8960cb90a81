//! Whether a roster's groups and the account's teams agree.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::account::{Account, Team};
use crate::text;

/// A group and the team of the same name. Either may be missing.
#[derive(Clone, Debug)]
pub struct GroupMatch<'a> {
    pub name: String,
    pub team: Option<&'a Team>,
    pub has_group: bool,
    /// Addresses in lower case, as are those only in the team.
    pub only_in_group: Vec<String>,
    pub only_in_team: Vec<String>,
}

impl GroupMatch<'_> {
    /// How the two differ, if they do.
    pub fn difference(&self) -> Option<String> {
        if !self.has_group {
            return Some("no group has this team's name".into());
        }
        if self.team.is_none() {
            return Some("no team has this group's name".into());
        }
        let mut parts = Vec::new();
        if !self.only_in_group.is_empty() {
            parts.push(format!(
                "only in the group: {}",
                text::list(&self.only_in_group)
            ));
        }
        if !self.only_in_team.is_empty() {
            parts.push(format!(
                "only in the team: {}",
                text::list(&self.only_in_team)
            ));
        }
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

struct Group<'a> {
    /// As the roster first spells it.
    name: &'a str,
    members: BTreeSet<String>,
}

/// A roster's groups. Their names must be those of teams but for letter case, as an identity
/// provider pushes them unchanged.
#[derive(Default)]
pub struct Groups<'a> {
    by_lowercase_name: BTreeMap<String, Group<'a>>,
}

impl<'a> Groups<'a> {
    /// The members' addresses, of a group that is added if it is new.
    pub fn members(&mut self, name: &'a str) -> &mut BTreeSet<String> {
        let empty = Group {
            name,
            members: BTreeSet::new(),
        };
        let group = self
            .by_lowercase_name
            .entry(name.to_lowercase())
            .or_insert(empty);
        &mut group.members
    }

    /// Every team by name, then the groups that have none. Without any group, nothing is compared.
    pub fn match_teams(self, account: &Account) -> Vec<GroupMatch<'_>> {
        let mut groups = self.by_lowercase_name;
        if groups.is_empty() {
            return Vec::new();
        }
        let members_by_team = account.members_by_team();
        let mut matches = Vec::new();
        for team in account.teams.values().sorted_by_key(|team| &team.name) {
            let users = members_by_team.get(&team.id).into_iter().flatten();
            let in_team: BTreeSet<_> = users.map(|user| user.email.to_lowercase()).collect();
            let group = groups.remove(&team.name.to_lowercase());
            let has_group = group.is_some();
            let in_group = group.map(|group| group.members).unwrap_or_default();
            matches.push(GroupMatch {
                name: team.name.clone(),
                team: Some(team),
                has_group,
                only_in_group: in_group.difference(&in_team).cloned().collect(),
                only_in_team: in_team.difference(&in_group).cloned().collect(),
            });
        }
        for group in groups.into_values() {
            matches.push(GroupMatch {
                name: group.name.to_owned(),
                team: None,
                has_group: true,
                only_in_group: group.members.into_iter().collect(),
                only_in_team: Vec::new(),
            });
        }
        matches
    }
}
