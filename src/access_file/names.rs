//! Between the names in the file and the things in the account, both ways.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

use crate::account::{Account, Holder, Object, Role, Scope, TeamId, Tier, UserId};
use crate::text;

const MOST_SUGGESTIONS: u32 = 25;

/// The things of one kind. `T` is what stands for one of them.
pub struct Index<T> {
    noun: &'static str,
    /// By id and by name in lower case.
    by_spelling: HashMap<String, Vec<Rc<Named<T>>>>,
    /// Near matches take a pass over all the names, so only the first mistakes get them.
    suggestions_left: Cell<u32>,
}

struct Named<T> {
    thing: T,
    id: String,
    name: String,
}

impl<T: Clone + PartialEq> Index<T> {
    fn new(noun: &'static str, things: impl Iterator<Item = (T, String, String)>) -> Self {
        let mut by_spelling: HashMap<String, Vec<Rc<Named<T>>>> = HashMap::new();
        for (thing, id, name) in things {
            let spellings = [id.to_lowercase(), name.to_lowercase()];
            let named = Rc::new(Named { thing, id, name });
            for spelling in spellings.into_iter().dedup() {
                by_spelling.entry(spelling).or_default().push(named.clone());
            }
        }
        Self {
            noun,
            by_spelling,
            suggestions_left: Cell::new(MOST_SUGGESTIONS),
        }
    }

    fn alike(&self, text: &str) -> &[Rc<Named<T>>] {
        self.by_spelling
            .get(&text.to_lowercase())
            .map_or(&[], Vec::as_slice)
    }

    /// By its id, else by its exact name, else by its name in another letter case.
    pub fn find(&self, text: &str) -> Option<T> {
        let alike = self.alike(text);
        let by_id = alike.iter().find(|named| named.id == text);
        let by_name = || {
            alike
                .iter()
                .filter(|named| named.name == text)
                .exactly_one()
                .ok()
        };
        let found = by_id.or_else(by_name).or(alike.iter().exactly_one().ok())?;
        Some(found.thing.clone())
    }

    pub fn is_unknown(&self, text: &str) -> bool {
        self.alike(text).is_empty()
    }

    /// Why `find` gives nothing.
    pub fn complaint(&self, text: &str) -> String {
        let noun = self.noun;
        let ids = text::list(self.alike(text).iter().map(|named| &named.id));
        if !ids.is_empty() {
            return format!(
                "more than one {noun} is named \"{text}\". Write its id: they are {ids}"
            );
        }
        let names = self
            .by_spelling
            .values()
            .flatten()
            .map(|named| named.name.as_str());
        let left = self
            .suggestions_left
            .replace(self.suggestions_left.get().saturating_sub(1));
        match (left > 0)
            .then(|| text::did_you_mean(text, names.unique()))
            .flatten()
        {
            Some(advice) => format!("there is no {noun} \"{text}\". {advice}"),
            None => format!("there is no {noun} \"{text}\""),
        }
    }

    /// Its name or, if that would not tell it from another, its id.
    pub fn spelling(&self, id: &str) -> String {
        let named = self.alike(id).iter().find(|named| named.id == id);
        match named {
            Some(named) if self.find(&named.name).as_ref() == Some(&named.thing) => {
                named.name.clone()
            }
            _ => id.to_owned(),
        }
    }
}

pub struct Names<'a> {
    pub account: &'a Account,
    pub users: Index<UserId>,
    pub teams: Index<TeamId>,
    destinations: Index<Scope>,
    connections: Index<Scope>,
    /// Those that someone holds, which the account's list of roles may lack.
    held_roles: HashMap<(Tier, &'a str), Role>,
}

impl<'a> Names<'a> {
    pub fn of(account: &'a Account) -> Self {
        let users = account
            .users
            .values()
            .map(|user| (user.id.clone(), user.id.to_string(), user.email.clone()));
        let teams = account
            .teams
            .values()
            .map(|team| (team.id.clone(), team.id.to_string(), team.name.clone()));
        let place = |scope: Scope, id: &str| {
            let name = account.name_of(&Object::from(&scope));
            (scope, id.to_owned(), name)
        };
        let destinations = account
            .destinations
            .keys()
            .map(|id| place(Scope::Destination(id.clone()), id.as_str()));
        let connections = account
            .connections
            .keys()
            .map(|id| place(Scope::Connection(id.clone()), id.as_str()));
        let mut held_roles = HashMap::new();
        for (scope, role) in account.holders().flat_map(|(_, grants)| grants) {
            let name = account.roles.name(role);
            held_roles
                .entry((scope.tier(), name))
                .or_insert_with(|| name.into());
        }
        Self {
            account,
            users: Index::new("user", users),
            teams: Index::new("team", teams),
            destinations: Index::new("destination", destinations),
            connections: Index::new("connection", connections),
            held_roles,
        }
    }

    /// The destinations or the connections.
    pub fn places(&self, tier: Tier) -> &Index<Scope> {
        if tier == Tier::Connection {
            &self.connections
        } else {
            &self.destinations
        }
    }

    pub fn holder(&self, holder: &Holder) -> String {
        match holder {
            Holder::User(id) => self.users.spelling(id.as_str()),
            Holder::Team(id) => self.teams.spelling(id.as_str()),
        }
    }

    /// By any of its names, or by its level.
    pub fn role(&self, text: &str, tier: Tier) -> Result<Role, String> {
        if let Some(role) = self.held_roles.get(&(tier, text)) {
            return Ok(role.clone());
        }
        self.account.find_role(text, tier).map_err(|error| {
            let known = self.account.roles.at(tier);
            match text::did_you_mean(text, known.iter().map(Role::as_str)) {
                Some(advice) => error.hint(advice).full(),
                None => error.full(),
            }
        })
    }
}
