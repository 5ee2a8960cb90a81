//! The paths into one destination, and the level that they add up to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::account::{ConnectionId, Holder, Level, Role, Scope, TeamId, UserId};
use crate::text;

/// One way in: a role at a scope, held directly or through a team.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub role: Role,
    pub scope: Scope,
    /// `None` for a role that is held directly.
    pub team: Option<TeamId>,
}

impl Path {
    /// The roles that open this way for a user. Taking any one of them away closes it.
    pub fn grants(self, user: &UserId) -> Vec<(Holder, Scope)> {
        let person = Holder::User(user.clone());
        match self.team {
            None => vec![(person, self.scope)],
            Some(team) => vec![
                (person, Scope::Team(team.clone())),
                (Holder::Team(team), self.scope),
            ],
        }
    }
}

/// All that someone can do in one destination.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The highest level that a standard role gives.
    pub known: Option<Level>,
    /// Custom account and destination roles that might give more.
    pub custom: BTreeSet<Role>,
    /// Connection roles above what the level gives anyway.
    pub connections: BTreeMap<ConnectionId, Level>,
    /// Every way in. Those to single connections come last.
    pub paths: Vec<Path>,
    /// It rests on what the policy says a custom role amounts to.
    pub is_declared: bool,
}

impl Reach {
    /// What some paths add up to. `None` if none of them leads in.
    pub fn of(
        paths: impl IntoIterator<Item = Path>,
        level_of: impl Fn(&Role) -> Option<Level>,
    ) -> Option<Self> {
        let mut reach = Self::default();
        for path in paths {
            let Some(level) = level_of(&path.role) else {
                continue;
            };
            match &path.scope {
                Scope::Connection(id) => reach.raise_connection(id, level),
                _ => reach.raise(&path.role, level),
            }
            reach.paths.push(path);
        }
        reach.paths.sort_by_cached_key(|path| {
            let is_to_one_connection = matches!(path.scope, Scope::Connection(_));
            (is_to_one_connection, Reverse(level_of(&path.role)))
        });
        reach.finish()
    }

    pub fn level(&self) -> Level {
        if self.custom.is_empty() {
            self.known.unwrap_or(Level::Connections)
        } else {
            Level::Unknown
        }
    }

    /// The level that the destination roles give on each of its connections.
    pub fn on_every_connection(&self) -> Option<Level> {
        if self.known? >= Level::Edit {
            Some(Level::Manage)
        } else {
            Some(Level::View)
        }
    }

    /// Whether they are known to be able to create, edit or delete a connection here.
    pub fn can_change(&self) -> bool {
        let allows_changes = |level: &Level| matches!(level, Level::Edit | Level::Manage);
        self.known > Some(Level::View) || self.connections.values().any(allows_changes)
    }

    /// Whether they can change some of its connections, and no others.
    pub fn is_partial(&self) -> bool {
        self.level() <= Level::View && self.can_change()
    }

    /// "manages 2 connections", and the like, highest level first.
    pub fn extras(&self) -> Vec<String> {
        let counts = self.connections.values().counts();
        let mut extras = Vec::new();
        for (level, count) in counts.into_iter().sorted().rev() {
            let verb = match level {
                Level::Manage => "manages",
                Level::Edit => "edits",
                Level::View => "views",
                _ => "custom role on",
            };
            extras.push(format!("{verb} {}", text::count(count, "connection")));
        }
        extras
    }

    /// What the level alone does not say: "at least edit" under a custom role, then the extras.
    pub fn qualifiers(&self) -> Vec<String> {
        let mut qualifiers = Vec::new();
        if let Some(floor) = self.known
            && !self.custom.is_empty()
        {
            qualifiers.push(format!("at least {floor}"));
        }
        if self.is_declared {
            qualifiers.push("as declared".into());
        }
        qualifiers.extend(self.extras());
        qualifiers
    }

    /// The level and its qualifiers: "view; manages 2 connections".
    pub fn summary(&self) -> String {
        let mut parts = vec![self.level().to_string()];
        parts.extend(self.qualifiers());
        parts.join("; ")
    }

    /// Counts a role on the whole destination. One of unknown level may give anything.
    pub(super) fn raise(&mut self, role: &Role, level: Level) {
        if level == Level::Unknown {
            self.custom.insert(role.clone());
        } else {
            self.known = self.known.max(Some(level));
        }
    }

    pub(super) fn raise_connection(&mut self, id: &ConnectionId, level: Level) {
        let held = self.connections.entry(id.clone()).or_insert(level);
        *held = level.max(*held);
    }

    /// Forgets the roles on every other single connection.
    pub(super) fn narrow_to(&mut self, connection: &ConnectionId) {
        self.connections.retain(|id, _| id == connection);
        self.paths.retain(|path| match &path.scope {
            Scope::Connection(id) => id == connection,
            Scope::Account | Scope::Team(_) | Scope::Destination(_) => true,
        });
    }

    /// Drops what the level covers anyway. `None` if there is no way in.
    pub(super) fn finish(mut self) -> Option<Self> {
        if self.paths.is_empty() {
            return None;
        }
        if self.known == Some(Level::Manage) {
            self.custom.clear();
        }
        let floor = self.on_every_connection();
        self.connections.retain(|_, level| Some(*level) > floor);
        Some(self)
    }
}
