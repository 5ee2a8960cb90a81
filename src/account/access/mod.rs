//! Effective access: every path from a person to a destination, and who reaches what.

mod counts;
mod keys;
mod reach;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

pub use self::counts::AccessCounts;
pub use self::reach::{Path, Reach};
use super::{
    ADMINISTRATOR, Account, Connection, DestinationId, Grants, Holder, Key, Level, Object, Role,
    Scope, TeamId, User,
};
use crate::text;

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

    fn is_key(self) -> bool {
        matches!(self, Self::Key(_))
    }

    /// Whether they get into a connection, given their reach narrowed to it.
    fn gets_into(self, connection: &Connection, reach: &Reach) -> bool {
        if let Self::Key(key) = self
            && reach.level() < Level::Unknown
            && key.is_barred_from(connection)
        {
            return false;
        }
        !reach.paths.is_empty() || !reach.custom.is_empty()
    }
}

impl Account {
    /// Every role that some grants carry: their own and their teams'. Memberships themselves are
    /// left out.
    pub fn paths<'a>(&'a self, grants: &'a Grants) -> impl Iterator<Item = Path> + 'a {
        self.paths_to(grants, |_| true).into_iter()
    }

    fn paths_to(&self, grants: &Grants, is_wanted: impl Fn(&Scope) -> bool) -> Vec<Path> {
        let mut paths = Vec::new();
        let mut add = |scope: &Scope, role: &Role, team: Option<&TeamId>| {
            if is_wanted(scope) {
                paths.push(Path {
                    role: role.clone(),
                    scope: scope.clone(),
                    team: team.cloned(),
                });
            }
        };
        for (scope, role) in grants {
            let Scope::Team(id) = scope else {
                add(scope, role, None);
                continue;
            };
            let Some(team) = self.teams.get_often(id) else {
                continue;
            };
            for (team_scope, team_role) in &team.grants {
                add(team_scope, team_role, Some(&team.id));
            }
        }
        paths
    }

    /// The destination that a destination or connection scope lies in.
    pub fn destination_of<'a>(&'a self, scope: &'a Scope) -> Option<&'a DestinationId> {
        match scope {
            Scope::Destination(id) => Some(id),
            Scope::Connection(id) => Some(&self.connections.get(id)?.destination),
            Scope::Account | Scope::Team(_) => None,
        }
    }

    fn add_up(&self, paths: impl IntoIterator<Item = Path>) -> Option<Reach> {
        Reach::of(paths, |role| self.roles.level(role))
    }

    pub fn reach(&self, grants: &Grants, destination: &DestinationId) -> Option<Reach> {
        let paths = self.paths_to(grants, |scope| {
            *scope == Scope::Account || self.destination_of(scope) == Some(destination)
        });
        self.add_up(paths)
    }

    /// The reach in destinations where some grant applies by name, and the reach in all the others.
    pub fn spread(&self, grants: &Grants) -> (BTreeMap<DestinationId, Reach>, Option<Reach>) {
        let mut account_paths = Vec::new();
        let mut paths_by_destination: HashMap<DestinationId, Vec<Path>> = HashMap::new();
        for path in self.paths(grants) {
            if path.scope == Scope::Account {
                account_paths.push(path);
            } else if let Some(id) = self.destination_of(&path.scope).cloned() {
                paths_by_destination.entry(id).or_default().push(path);
            }
        }

        let mut specific = BTreeMap::new();
        for (id, paths) in paths_by_destination {
            let all_paths = account_paths.iter().cloned().chain(paths);
            if let Some(reach) = self.add_up(all_paths) {
                specific.insert(id, reach);
            }
        }
        (specific, self.add_up(account_paths))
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

    /// Everyone and every key that reaches a destination, or one connection in it, highest level
    /// first.
    pub fn who(
        &self,
        destination: &DestinationId,
        only: Option<&Connection>,
    ) -> Vec<(Principal<'_>, Reach)> {
        let mut everyone = Vec::new();
        for user in self.users.values() {
            if let Some(reach) = self.reach(&user.grants, destination) {
                everyone.push((Principal::User(user), reach));
            }
        }
        for key in self.keys.values() {
            if let Some(reach) = self.key_reach(key, destination) {
                everyone.push((Principal::Key(key), reach));
            }
        }
        if let Some(connection) = only {
            for (_, reach) in &mut everyone {
                reach.narrow_to(&connection.id);
            }
            everyone.retain(|(who, reach)| who.gets_into(connection, reach));
        }
        everyone.sort_by_key(|(who, reach)| (Reverse(reach.level()), who.is_key(), who.name()));
        everyone
    }

    /// The account roles that someone holds: their own, then their teams'.
    pub fn account_paths<'a>(&'a self, user: &'a User) -> impl Iterator<Item = Path> + 'a {
        let account_path = |grants: &Grants, team: Option<&TeamId>| {
            Some(Path {
                role: grants.get(&Scope::Account)?.clone(),
                scope: Scope::Account,
                team: team.cloned(),
            })
        };
        let direct = account_path(&user.grants, None);
        let through_teams = user
            .teams()
            .filter_map(move |(id, _)| account_path(&self.teams.get_often(id)?.grants, Some(id)));
        direct.into_iter().chain(through_teams)
    }

    pub fn is_admin(&self, user: &User) -> bool {
        self.account_paths(user)
            .any(|path| self.roles.is(&path.role, ADMINISTRATOR))
    }

    pub fn is_admin_team(&self, id: &TeamId) -> bool {
        self.role_of(&Holder::Team(id.clone()), &Scope::Account)
            .is_some_and(|role| self.roles.is(role, ADMINISTRATOR))
    }

    /// Whether a role at this scope is an account role, or brings one through a team.
    pub fn gives_account_role(&self, scope: &Scope) -> bool {
        match scope {
            Scope::Account => true,
            Scope::Team(id) => self
                .role_of(&Holder::Team(id.clone()), &Scope::Account)
                .is_some(),
            Scope::Destination(_) | Scope::Connection(_) => false,
        }
    }

    pub fn admins(&self) -> impl Iterator<Item = &User> {
        let admin_teams: Vec<_> = self
            .teams
            .keys()
            .filter(|id| self.is_admin_team(id))
            .collect();
        self.users.values().filter(move |user| {
            let own_role = user.grants.get(&Scope::Account);
            own_role.is_some_and(|role| self.roles.is(role, ADMINISTRATOR))
                || user.teams().any(|(id, _)| admin_teams.contains(&id))
        })
    }

    /// Where a path comes from: "direct", "account role" or a team's name.
    pub fn origin_of(&self, path: &Path) -> String {
        match &path.team {
            Some(team) => self.name_of(&Object::Team(team.clone())),
            None if path.scope == Scope::Account => "account role".into(),
            None => "direct".into(),
        }
    }

    /// "edit on prod", or with the role's name where it has no known level.
    pub fn describe_grant(&self, scope: &Scope, role: &Role) -> String {
        let place = self.scope_name(scope);
        match self.roles.level(role) {
            Some(level) if level != Level::Unknown && *scope != Scope::Account => {
                format!("{level} on {place}")
            }
            _ if *scope == Scope::Account => self.roles.name(role).to_owned(),
            _ => format!("{} on {place}", self.roles.name(role)),
        }
    }

    /// All of a team's or a person's direct roles, in words.
    pub fn describe_grants(&self, grants: &Grants) -> String {
        text::list(
            grants
                .iter()
                .map(|(scope, role)| self.describe_grant(scope, role)),
        )
    }

    /// "Edit Destination via team growth", "Manage Connection on netsuite".
    pub fn describe_path(&self, path: &Path) -> String {
        let mut description = self.roles.name(&path.role).to_owned();
        if let Scope::Connection(id) = &path.scope {
            let connection = self.connections.get(id);
            description += " on ";
            description += connection.map_or(id.as_str(), |connection| &connection.name);
        }
        if let Some(team) = &path.team {
            description += " via team ";
            description += &self.name_of(&Object::Team(team.clone()));
        }
        description
    }
}
