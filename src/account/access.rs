//! Effective access: every path from a person to a destination, and the level they add up to.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use super::{
    ADMINISTRATOR, Account, Connection, ConnectionId, DestinationId, Grants, Holder, Key, Level,
    Object, Role, Scope, TeamId, User,
};
use crate::text;

/// One way in: a role at a scope, held directly or through a team.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub role: Role,
    pub scope: Scope,
    pub team: Option<TeamId>,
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
    pub paths: Vec<Path>,
}

impl Reach {
    pub fn level(&self) -> Level {
        if self.custom.is_empty() {
            self.known.unwrap_or(Level::Connections)
        } else {
            Level::Unknown
        }
    }

    /// The level that the destination roles give on each of its connections.
    pub fn on_every_connection(&self) -> Option<Level> {
        self.known.map(|level| {
            if level >= Level::Edit {
                Level::Manage
            } else {
                Level::View
            }
        })
    }

    /// Whether they are known to be able to create, edit or delete a connection here.
    pub fn can_change(&self) -> bool {
        self.known > Some(Level::View)
            || self
                .connections
                .values()
                .any(|level| matches!(level, Level::Edit | Level::Manage))
    }

    /// "manages 2 connections", and the like.
    pub fn extras(&self) -> Vec<String> {
        let phrase = |(level, n): (&Level, usize)| {
            let verb = match level {
                Level::Manage => "manages",
                Level::Edit => "edits",
                Level::View => "views",
                _ => "custom role on",
            };
            format!("{verb} {}", text::count(n, "connection"))
        };
        self.connections
            .values()
            .counts()
            .into_iter()
            .sorted()
            .rev()
            .map(phrase)
            .collect()
    }

    /// "view; manages 2 connections".
    pub fn summary(&self) -> String {
        let floor = self
            .known
            .filter(|_| !self.custom.is_empty())
            .map(|level| format!("at least {level}"));
        [self.level().to_string()]
            .into_iter()
            .chain(floor)
            .chain(self.extras())
            .join("; ")
    }

    pub(super) fn raise_connection(&mut self, id: &ConnectionId, level: Level) {
        let held = self.connections.entry(id.clone()).or_insert(level);
        *held = level.max(*held);
    }

    /// Drops what the level covers anyway. `None` if there is no way in.
    pub(super) fn settled(mut self) -> Option<Self> {
        if self.known == Some(Level::Manage) {
            self.custom.clear();
        }
        let floor = self.on_every_connection();
        self.connections.retain(|_, level| Some(*level) > floor);
        (!self.paths.is_empty()).then_some(self)
    }
}

/// A person or a system key.
#[derive(Clone, Copy, Debug)]
pub enum Principal<'a> {
    User(&'a User),
    Key(&'a Key),
}

impl<'a> Principal<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::User(user) => &user.email,
            Self::Key(key) => &key.name,
        }
    }

    pub fn object(self) -> Object {
        match self {
            Self::User(user) => Object::User(user.id.clone()),
            Self::Key(key) => Object::Key(key.id.clone()),
        }
    }
}

/// How many can get into one destination: its blast radius.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AccessCounts {
    pub people: usize,
    /// People who can, or through a custom role might, change connections.
    pub changers: usize,
    pub changing_teams: usize,
    pub connections: usize,
}

impl AccessCounts {
    /// "9 people and 2 teams can change 7 connections".
    pub fn blast_radius(self) -> String {
        let [people, teams, connections] = [
            (self.changers, "person"),
            (self.changing_teams, "team"),
            (self.connections, "connection"),
        ]
        .map(|(n, noun)| text::count(n, noun));
        format!("{people} and {teams} can change {connections}")
    }
}

impl Account {
    /// Every role that some grants carry: their own and their teams'. Memberships themselves are left out.
    pub fn paths<'a>(&'a self, grants: &'a Grants) -> impl Iterator<Item = Path> + 'a {
        self.paths_to(grants, |_| true)
    }

    fn paths_to<'a>(
        &'a self,
        grants: &'a Grants,
        wanted: impl Fn(&Scope) -> bool + 'a,
    ) -> impl Iterator<Item = Path> + 'a {
        let held = grants.iter().flat_map(move |(scope, role)| {
            let (own, team) = match scope {
                Scope::Team(id) => (None, self.teams.get(id)),
                _ => (Some((scope, role, None)), None),
            };
            let inherited = team.into_iter().flat_map(|team| {
                team.grants
                    .iter()
                    .map(|(scope, role)| (scope, role, Some(&team.id)))
            });
            own.into_iter().chain(inherited)
        });
        held.filter(move |(scope, ..)| wanted(scope))
            .map(|(scope, role, team)| Path {
                role: role.clone(),
                scope: scope.clone(),
                team: team.cloned(),
            })
    }

    /// The destination that a destination or connection scope lies in.
    pub fn destination_of<'a>(&'a self, scope: &'a Scope) -> Option<&'a DestinationId> {
        match scope {
            Scope::Destination(id) => Some(id),
            Scope::Connection(id) => self
                .connections
                .get(id)
                .map(|connection| &connection.destination),
            Scope::Account | Scope::Team(_) => None,
        }
    }

    fn add_up(&self, paths: impl IntoIterator<Item = Path>) -> Option<Reach> {
        let mut reach = Reach::default();
        for path in paths {
            let Some(level) = self.roles.level(&path.role) else {
                continue;
            };
            match (&path.scope, level) {
                (Scope::Connection(id), _) => reach.raise_connection(id, level),
                (_, Level::Unknown) => drop(reach.custom.insert(path.role.clone())),
                _ => reach.known = reach.known.max(Some(level)),
            }
            reach.paths.push(path);
        }
        reach.paths.sort_by_cached_key(|path| {
            (
                matches!(path.scope, Scope::Connection(_)),
                std::cmp::Reverse(self.roles.level(&path.role)),
            )
        });
        reach.settled()
    }

    pub fn reach(&self, grants: &Grants, destination: &DestinationId) -> Option<Reach> {
        self.add_up(self.paths_to(grants, |scope| {
            *scope == Scope::Account || self.destination_of(scope) == Some(destination)
        }))
    }

    /// The reach in destinations where some grant applies by name, and the reach in all the others.
    pub fn spread(&self, grants: &Grants) -> (BTreeMap<DestinationId, Reach>, Option<Reach>) {
        let (everywhere, narrow): (Vec<_>, Vec<_>) = self
            .paths(grants)
            .partition(|path| path.scope == Scope::Account);
        let placed = narrow
            .into_iter()
            .filter_map(|path| Some((self.destination_of(&path.scope)?.clone(), path)));
        let add = |(id, paths): (DestinationId, Vec<Path>)| {
            Some((id, self.add_up(everywhere.iter().cloned().chain(paths))?))
        };
        (
            placed
                .into_group_map()
                .into_iter()
                .filter_map(add)
                .collect(),
            self.add_up(everywhere),
        )
    }

    /// The reach in every destination that these grants get into.
    pub fn reaches(&self, grants: &Grants) -> BTreeMap<DestinationId, Reach> {
        let (mut reaches, elsewhere) = self.spread(grants);
        if let Some(reach) = elsewhere {
            for id in self.destinations.keys() {
                reaches.entry(id.clone()).or_insert_with(|| reach.clone());
            }
        }
        reaches
    }

    pub fn key_reaches(&self, key: &Key) -> BTreeMap<DestinationId, Reach> {
        self.destinations
            .keys()
            .filter_map(|id| Some((id.clone(), self.key_reach(key, id)?)))
            .collect()
    }

    /// Everyone and every key that reaches a destination, or one connection in it, highest level first.
    pub fn who(
        &self,
        destination: &DestinationId,
        only: Option<&Connection>,
    ) -> Vec<(Principal<'_>, Reach)> {
        let people = self.users.values().filter_map(|user| {
            Some((
                Principal::User(user),
                self.reach(&user.grants, destination)?,
            ))
        });
        let keys = self
            .keys
            .values()
            .filter_map(|key| Some((Principal::Key(key), self.key_reach(key, destination)?)));
        let mut all = people.chain(keys).collect_vec();
        if let Some(connection) = only {
            all.retain_mut(|(who, reach)| {
                reach.paths.retain(|path| !matches!(&path.scope, Scope::Connection(id) if *id != connection.id));
                reach.connections.retain(|id, _| *id == connection.id);
                let barred = matches!(who, Principal::Key(key) if reach.level() < Level::Unknown && key.is_barred_from(connection));
                !barred && (!reach.paths.is_empty() || !reach.custom.is_empty())
            });
        }
        all.sort_by_key(|(who, reach)| {
            (
                std::cmp::Reverse(reach.level()),
                matches!(who, Principal::Key(_)),
                who.name(),
            )
        });
        all
    }

    pub fn access_counts(&self) -> HashMap<DestinationId, AccessCounts> {
        let mut census: HashMap<DestinationId, AccessCounts> = self
            .destinations
            .keys()
            .map(|id| (id.clone(), AccessCounts::default()))
            .collect();
        let changes =
            |reach: &Reach| usize::from(reach.can_change() || reach.level() == Level::Unknown);
        // Account roles are counted once and added everywhere, which keeps this linear in the grants.
        let mut everywhere = AccessCounts::default();
        let holders = self
            .users
            .values()
            .map(|user| (&user.grants, 1))
            .chain(self.teams.values().map(|team| (&team.grants, 0)));
        for (grants, person) in holders {
            let (named, elsewhere) = self.spread(grants);
            let (present, changing) = elsewhere
                .as_ref()
                .map_or((0, 0), |reach| (1, changes(reach)));
            let add = |entry: &mut AccessCounts, present: usize, changing: usize| {
                entry.people += present * person;
                entry.changers += changing * person;
                entry.changing_teams += changing * (1 - person);
            };
            add(&mut everywhere, present, changing);
            for (id, reach) in named {
                add(
                    census.entry(id).or_default(),
                    1 - present,
                    changes(&reach) - changing,
                );
            }
        }
        for connection in self.connections.values() {
            census
                .entry(connection.destination.clone())
                .or_default()
                .connections += 1;
        }
        for entry in census.values_mut() {
            entry.people += everywhere.people;
            entry.changers += everywhere.changers;
            entry.changing_teams += everywhere.changing_teams;
        }
        census
    }

    /// The account roles that someone holds, their teams' included.
    pub fn account_paths<'a>(&'a self, user: &'a User) -> impl Iterator<Item = Path> + 'a {
        let teams = user
            .teams()
            .filter_map(|(id, _)| Some((Some(id), &self.teams.get(id)?.grants)));
        [(None, &user.grants)]
            .into_iter()
            .chain(teams)
            .filter_map(|(team, grants)| {
                Some(Path {
                    role: grants.get(&Scope::Account)?.clone(),
                    scope: Scope::Account,
                    team: team.cloned(),
                })
            })
    }

    pub fn is_admin(&self, user: &User) -> bool {
        self.account_paths(user)
            .any(|path| self.roles.is(&path.role, ADMINISTRATOR))
    }

    pub fn is_admin_team(&self, id: &TeamId) -> bool {
        self.role_of(&Holder::Team(id.clone()), &Scope::Account)
            .is_some_and(|role| self.roles.is(role, ADMINISTRATOR))
    }

    pub fn admins(&self) -> impl Iterator<Item = &User> {
        self.users.values().filter(|user| self.is_admin(user))
    }

    /// "Edit Destination via team growth", "Manage Connection on netsuite, direct".
    pub fn describe_path(&self, path: &Path) -> String {
        let role = self.roles.name(&path.role);
        let place = match &path.scope {
            Scope::Connection(id) => {
                format!(
                    " on {}",
                    self.connections
                        .get(id)
                        .map_or(id.as_str(), |found| &found.name)
                )
            }
            _ => String::new(),
        };
        match &path.team {
            Some(team) => format!(
                "{role}{place} via team {}",
                self.name_of(&Object::Team(team.clone()))
            ),
            None => format!("{role}{place}"),
        }
    }
}
