//! From what a person typed to the object they meant, or to the near matches.

use itertools::Itertools;

use super::{Account, Connection, Destination, DestinationId, Key, Source, User};
use crate::{
    error::{Error, Result},
    text,
};

/// How much of a name has to be typed.
#[derive(Clone, Copy, PartialEq)]
pub enum Typed {
    /// For anything destructive, where a part could pick the wrong one.
    Whole,
    Part,
}

impl Account {
    pub fn find_destination(&self, query: &str) -> Result<&Destination> {
        let all = self
            .destinations
            .values()
            .map(|found| (found.id.as_str(), found.name.as_str(), found));
        self.find("destination", Source::Destinations, all, query, Typed::Part)
    }

    pub fn find_connection(&self, destination: &DestinationId, query: &str) -> Result<&Connection> {
        let all = self
            .connections_in(destination)
            .map(|found| (found.id.as_str(), found.name.as_str(), found));
        self.find("connection", Source::Connections, all, query, Typed::Part)
    }

    pub fn find_user(&self, query: &str, typed: Typed) -> Result<&User> {
        let all = self
            .users
            .values()
            .map(|found| (found.id.as_str(), found.email.as_str(), found));
        self.find("user", Source::Users, all, query, typed)
    }

    pub fn find_key(&self, query: &str) -> Result<&Key> {
        let all = self
            .keys
            .values()
            .map(|found| (found.id.as_str(), found.name.as_str(), found));
        self.find("system key", Source::Keys, all, query, Typed::Whole)
    }

    fn find<'a, T>(
        &self,
        kind: &str,
        source: Source,
        all: impl Iterator<Item = (&'a str, &'a str, &'a T)>,
        query: &str,
        typed: Typed,
    ) -> Result<&'a T> {
        let query = query.trim();
        let wanted = query.to_lowercase();
        let all = all
            .map(|(id, name, item)| (id, name, name.to_lowercase(), item))
            .collect_vec();
        let has_part = |name: &str| !wanted.is_empty() && name.contains(&wanted);
        type Test<'t> = &'t dyn Fn(&str, &str, &str) -> bool;
        let rounds: [Test; 4] = [
            &|id, _, _| id == query,
            &|_, name, _| name == query,
            &|_, _, lower| lower == wanted,
            &|_, _, lower| typed == Typed::Part && has_part(lower),
        ];
        for matches in rounds {
            match all
                .iter()
                .filter(|(id, name, lower, _)| matches(id, name, lower))
                .collect_vec()
                .as_slice()
            {
                [] => {}
                [(.., item)] => return Ok(item),
                many => {
                    let names = text::list(
                        many.iter()
                            .map(|(id, name, ..)| format!("{name} ({id})"))
                            .sorted(),
                    );
                    let error = Error::input(format!(
                        "\"{query}\" matches {}: {names}",
                        text::count(many.len(), kind)
                    ));
                    return Err(error.hint("Give the whole name, or the id."));
                }
            }
        }
        if let Some(why) = self.missing(source) {
            return Err(Error::unfinished(format!(
                "cannot look up the {kind} \"{query}\": {why}"
            )));
        }
        let score = |lower: &str| {
            if has_part(lower) {
                1.0
            } else {
                strsim::jaro_winkler(lower, &wanted)
            }
        };
        let near = all
            .iter()
            .map(|(_, name, lower, _)| (score(lower), *name))
            .filter(|(score, _)| *score > 0.8);
        let near = near
            .sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)))
            .take(3)
            .map(|(_, name)| name)
            .join(" or ");
        let how = if typed == Typed::Whole {
            "is exactly"
        } else {
            "matches"
        };
        let error = Error::input(format!("no {kind} {how} \"{query}\""));
        Err(match near.is_empty() {
            true => error.hint(format!(
                "`fivekeep list {}s` shows them all.",
                kind.trim_start_matches("system ")
            )),
            false => error.hint(format!("Did you mean {near}?")),
        })
    }
}
