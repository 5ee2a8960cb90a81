//! From what a person typed to the object they meant, or to the near matches.

use itertools::Itertools;

use super::model::Team;
use super::{
    Account, Connection, Destination, DestinationId, Holder, Key, Object, Role, Scope, Source,
    Tier, User,
};
use crate::error::{Error, Result};
use crate::text;

/// How much of a name has to be typed.
#[derive(Clone, Copy, PartialEq)]
pub enum Typed {
    /// For anything destructive, where a part could pick the wrong one.
    Whole,
    Part,
}

/// The kind of thing that is looked up.
struct Kind {
    noun: &'static str,
    /// Its word in `fivekeep list`.
    list: &'static str,
    source: Source,
}

const DESTINATION: Kind = Kind {
    noun: "destination",
    list: "destinations",
    source: Source::Destinations,
};
const CONNECTION: Kind = Kind {
    noun: "connection",
    list: "connections",
    source: Source::Connections,
};
const USER: Kind = Kind {
    noun: "user",
    list: "users",
    source: Source::Users,
};
const TEAM: Kind = Kind {
    noun: "team",
    list: "teams",
    source: Source::Teams,
};
const KEY: Kind = Kind {
    noun: "system key",
    list: "keys",
    source: Source::Keys,
};

/// How well a query fits a candidate, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Id,
    Name,
    NameInAnotherCase,
    PartOfName,
}

struct Candidate<'a, T> {
    id: &'a str,
    name: &'a str,
    item: &'a T,
}

impl<T> Candidate<'_, T> {
    fn fit(&self, query: &str, typed: Typed) -> Option<Fit> {
        if self.id == query {
            return Some(Fit::Id);
        }
        if self.name == query {
            return Some(Fit::Name);
        }
        if self.name.to_lowercase() == query.to_lowercase() {
            return Some(Fit::NameInAnotherCase);
        }
        (typed == Typed::Part && self.name_contains(query)).then_some(Fit::PartOfName)
    }

    fn name_contains(&self, query: &str) -> bool {
        !query.is_empty() && self.name.to_lowercase().contains(&query.to_lowercase())
    }
}

impl Account {
    pub fn find_destination(&self, query: &str) -> Result<&Destination> {
        self.destination_typed(query, Typed::Part)
    }

    fn destination_typed(&self, query: &str, typed: Typed) -> Result<&Destination> {
        let candidates = self.destinations.values().map(|destination| Candidate {
            id: destination.id.as_str(),
            name: &destination.name,
            item: destination,
        });
        self.find(DESTINATION, candidates.collect(), query, typed)
    }

    pub fn find_connection(&self, destination: &DestinationId, query: &str) -> Result<&Connection> {
        self.connection_typed(destination, query, Typed::Part)
    }

    fn connection_typed(
        &self,
        destination: &DestinationId,
        query: &str,
        typed: Typed,
    ) -> Result<&Connection> {
        let candidates = self
            .connections_in(destination)
            .map(|connection| Candidate {
                id: connection.id.as_str(),
                name: &connection.name,
                item: connection,
            });
        self.find(CONNECTION, candidates.collect(), query, typed)
    }

    /// `destination`, or `destination/connection`. A destination's own name may have a slash in it.
    pub fn find_place(
        &self,
        query: &str,
        typed: Typed,
    ) -> Result<(&Destination, Option<&Connection>)> {
        let whole = self.destination_typed(query, typed);
        let Some((destination, connection)) = query.rsplit_once('/').filter(|_| whole.is_err())
        else {
            return Ok((whole?, None));
        };
        let destination = self.destination_typed(destination, typed)?;
        let connection = self.connection_typed(&destination.id, connection, typed)?;
        Ok((destination, Some(connection)))
    }

    pub fn find_user(&self, query: &str, typed: Typed) -> Result<&User> {
        let candidates = self.users.values().map(|user| Candidate {
            id: user.id.as_str(),
            name: &user.email,
            item: user,
        });
        self.find(USER, candidates.collect(), query, typed)
    }

    pub fn find_team(&self, query: &str) -> Result<&Team> {
        let candidates = self.teams.values().map(|team| Candidate {
            id: team.id.as_str(),
            name: &team.name,
            item: team,
        });
        self.find(TEAM, candidates.collect(), query, Typed::Whole)
    }

    /// `destination/connection`, an id, or a name that only one connection has.
    pub fn find_any_connection(&self, query: &str) -> Result<&Connection> {
        if query.contains('/')
            && let (_, Some(connection)) = self.find_place(query, Typed::Whole)?
        {
            return Ok(connection);
        }
        let candidates = self.connections.values().map(|connection| Candidate {
            id: connection.id.as_str(),
            name: &connection.name,
            item: connection,
        });
        self.find(CONNECTION, candidates.collect(), query, Typed::Whole)
    }

    /// A whole address, an id, or a team's name.
    pub fn find_holder(&self, query: &str) -> Result<Holder> {
        let is_team = self.team_named(query.trim()).is_some()
            || !(query.contains('@') || self.users.contains_key(&query.trim().into()));
        if is_team {
            return Ok(Holder::Team(self.find_team(query)?.id.clone()));
        }
        Ok(Holder::User(
            self.find_user(query, Typed::Whole)?.id.clone(),
        ))
    }

    /// `account`, or the whole name of a place. A destination that is named so is given by its id.
    pub fn find_scope(&self, query: &str) -> Result<Scope> {
        if query.trim().eq_ignore_ascii_case("account") {
            return Ok(Scope::Account);
        }
        Ok(match self.find_place(query, Typed::Whole)? {
            (_, Some(connection)) => Scope::Connection(connection.id.clone()),
            (destination, None) => Scope::Destination(destination.id.clone()),
        })
    }

    /// By any of its names, or by the level that it gives. It comes under its current name.
    pub fn find_role(&self, query: &str, tier: Tier) -> Result<Role> {
        let query = query.trim();
        let current_name = self.roles.name(&query.into()).to_owned();
        let available = self.roles.at(tier);
        let gives_the_level = |role: &&Role| {
            self.roles
                .standard(role)
                .and_then(|standard| standard.level)
                .is_some_and(|level| level.to_string().eq_ignore_ascii_case(query))
        };
        let named = available
            .iter()
            .find(|role| role.as_str().eq_ignore_ascii_case(&current_name));
        named
            .or_else(|| available.iter().find(gives_the_level))
            .cloned()
            .ok_or_else(|| {
                Error::input(format!("there is no {tier} role \"{query}\""))
                    .hint(format!("Use {}.", available.iter().join(", ")))
            })
    }

    pub fn find_key(&self, query: &str) -> Result<&Key> {
        let candidates = self.keys.values().map(|key| Candidate {
            id: key.id.as_str(),
            name: &key.name,
            item: key,
        });
        self.find(KEY, candidates.collect(), query, Typed::Whole)
    }

    /// A destination, connection, person, team or key: whichever has the name that fits best.
    pub fn find_anything(&self, query: &str) -> Result<Option<Object>> {
        let mut named: Vec<(Object, &str, &str, Kind)> = Vec::new();
        named.extend(self.destinations.iter().map(|(id, it)| {
            (
                Object::Destination(id.clone()),
                id.as_str(),
                it.name.as_str(),
                DESTINATION,
            )
        }));
        named.extend(self.connections.iter().map(|(id, it)| {
            (
                Object::Connection(id.clone()),
                id.as_str(),
                it.name.as_str(),
                CONNECTION,
            )
        }));
        named.extend(self.users.iter().map(|(id, it)| {
            (
                Object::User(id.clone()),
                id.as_str(),
                it.email.as_str(),
                USER,
            )
        }));
        named.extend(self.teams.iter().map(|(id, it)| {
            (
                Object::Team(id.clone()),
                id.as_str(),
                it.name.as_str(),
                TEAM,
            )
        }));
        named.extend(
            self.keys
                .iter()
                .map(|(id, it)| (Object::Key(id.clone()), id.as_str(), it.name.as_str(), KEY)),
        );
        let query = query.trim();
        let fitting = named.iter().filter_map(|(item, id, name, kind)| {
            Some((
                Candidate { id, name, item }.fit(query, Typed::Part)?,
                item,
                kind,
            ))
        });
        let best = fitting.min_set_by_key(|(fit, ..)| *fit);
        if best.len() < 2 {
            return Ok(best.first().map(|(_, object, _)| (*object).clone()));
        }
        let choices = best
            .iter()
            .map(|(_, object, kind)| format!("the {} {}", kind.noun, self.name_of(object)));
        let error = Error::input(format!(
            "\"{query}\" could be {}",
            text::list(choices.sorted())
        ));
        Err(error.hint("Give the whole name, or the id."))
    }

    /// The one candidate that fits better than all the others.
    fn find<'a, T>(
        &self,
        kind: Kind,
        candidates: Vec<Candidate<'a, T>>,
        query: &str,
        typed: Typed,
    ) -> Result<&'a T> {
        let query = query.trim();
        let best = candidates
            .iter()
            .filter_map(|candidate| Some((candidate.fit(query, typed)?, candidate)))
            .min_set_by_key(|(fit, _)| *fit);
        if let [(_, only)] = best[..] {
            return Ok(only.item);
        }

        let Kind { noun, list, source } = kind;
        if !best.is_empty() {
            let count = text::count(best.len(), noun);
            let labels = best
                .iter()
                .map(|(_, tied)| format!("{} ({})", tied.name, tied.id));
            let names = text::list(labels.sorted());
            let error = Error::input(format!("\"{query}\" matches {count}: {names}"));
            return Err(error.hint("Give the whole name, or the id."));
        }
        if let Some(why) = self.missing(source) {
            let message = format!("cannot look up the {noun} \"{query}\": {why}");
            return Err(Error::unfinished(message));
        }

        let verb = match typed {
            Typed::Whole => "is exactly",
            Typed::Part => "matches",
        };
        let advice = text::did_you_mean(query, candidates.iter().map(|candidate| candidate.name));
        let hint = advice.unwrap_or_else(|| format!("`fivekeep list {list}` shows them all."));
        Err(Error::input(format!("no {noun} {verb} \"{query}\"")).hint(hint))
    }
}
