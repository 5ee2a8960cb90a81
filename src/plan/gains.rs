//! What a change gives people, and whether they may have it: only if a review showed it.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{Change, Ids};
use crate::account::{
    ADMINISTRATOR, Account, Holder, Level, Object, Power, Rule, Scope, Shift, User, diff, user_diff,
};

impl Change {
    /// The shifts in which someone gains, if this is made on `account`.
    pub fn gains(&self, account: &Account, now: Timestamp) -> Vec<Shift> {
        if self.deletes().is_some() || matches!(self, Self::Role { to: None, .. }) {
            return Vec::new();
        }
        let before = self.excerpt(account);
        let mut after = before.clone();
        self.project(&mut after, now);
        let mut shifts = diff(&before, &after);
        shifts.retain(|shift| !shift.gained.is_empty());
        shifts
    }

    /// The grants through which those whom this gives a role reach the same places already. If one
    /// of them goes, the change becomes a gain, so they are read again before it is written.
    pub fn overlapping_grants(&self, account: &Account) -> Vec<(Holder, Scope)> {
        let Self::Role {
            scope, to: Some(_), ..
        } = self
        else {
            return Vec::new();
        };
        let given: Vec<&Scope> = match scope {
            Scope::Team(id) => account
                .teams
                .get(id)
                .iter()
                .flat_map(|team| team.grants.keys())
                .collect(),
            other => vec![other],
        };
        let overlaps = |held: &Scope, given: &Scope| match held {
            Scope::Account => true,
            Scope::Destination(id) => account.destination_of(given) == Some(id),
            Scope::Connection(_) | Scope::Team(_) => held == given,
        };
        let mut grants = Vec::new();
        for user in self.people(account) {
            for path in account.paths(&user.grants) {
                if given.iter().any(|given| overlaps(&path.scope, given)) {
                    grants.extend(path.grants(&user.id));
                }
            }
        }
        grants
    }

    /// The people whose access it can change.
    pub(super) fn people<'a>(&self, account: &'a Account) -> Vec<&'a User> {
        match self.subject() {
            Object::User(id) => account.users.get(&id).into_iter().collect(),
            Object::Team(id) => account.members(&id).map(|(user, _)| user).collect(),
            _ => Vec::new(),
        }
    }

    /// As much of the account as shows what this gives. To copy all of it for each change would
    /// make a large plan slow.
    fn excerpt(&self, account: &Account) -> Account {
        if let Object::Key(_) = self.subject() {
            return account.clone();
        }
        let mut excerpt = Account {
            roles: account.roles.clone(),
            ..Account::default()
        };
        let mut wanted = self.mentions();
        for user in self.people(account) {
            excerpt.users.insert(user.id.clone(), user.clone());
            wanted.extend(user.grants.keys().map(Object::from));
        }
        while let Some(object) = wanted.pop() {
            if excerpt.contains(&object) || !account.contains(&object) {
                continue;
            }
            match object {
                Object::Team(id) => {
                    let team = account.teams[&id].clone();
                    wanted.extend(team.grants.keys().map(Object::from));
                    excerpt.teams.insert(id, team);
                }
                Object::Connection(id) => {
                    let connection = account.connections[&id].clone();
                    wanted.push(Object::Destination(connection.destination.clone()));
                    excerpt.connections.insert(id, connection);
                }
                Object::Destination(id) => {
                    excerpt
                        .destinations
                        .insert(id.clone(), account.destinations[&id].clone());
                }
                Object::Account
                | Object::User(_)
                | Object::Key(_)
                | Object::Role(_)
                | Object::Webhook(_) => {}
            }
        }
        excerpt
    }
}

/// A power in a place.
type Held = (Object, Power);

fn powers_in(shifts: &[Shift]) -> impl Iterator<Item = Held> {
    shifts.iter().flat_map(|shift| {
        shift
            .gained
            .iter()
            .map(|power| (shift.place.clone(), power.clone()))
    })
}

/// The gains that an access diff showed.
pub struct ShownGains<'a> {
    by_holder: HashMap<Object, Vec<Held>>,
    /// What people hold here is no gain either, though a plan may take it away before it gives
    /// part of it back.
    start: Option<&'a Account>,
}

impl<'a> ShownGains<'a> {
    pub fn new(shifts: &[Shift], start: Option<&'a Account>) -> Self {
        let mut by_holder: HashMap<_, Vec<_>> = HashMap::new();
        for theirs in shifts.chunk_by(|a, b| a.who == b.who) {
            by_holder
                .entry(theirs[0].who.clone())
                .or_default()
                .extend(powers_in(theirs));
        }
        Self { by_holder, start }
    }

    pub fn covers(&self, gain: &Shift, account: &Account, ids: &Ids) -> bool {
        let mut allowed: Vec<Held> = Vec::new();
        for who in [gain.who.clone(), ids.stand_in_of(&gain.who)] {
            let shown = self.by_holder.get(&who).into_iter().flatten();
            allowed.extend(shown.map(|(place, power)| (ids.object(place), power.clone())));
        }
        if all_included(gain, &allowed, account) {
            return true;
        }
        let (Some(start), Object::User(id)) = (self.start, &gain.who) else {
            return false;
        };
        allowed.extend(powers_in(&user_diff(
            start,
            None,
            start,
            start.users.get(id),
        )));
        all_included(gain, &allowed, account)
    }
}

fn all_included(gain: &Shift, allowed: &[Held], account: &Account) -> bool {
    let is_included = |power| {
        allowed
            .iter()
            .any(|held| includes(held, &gain.place, power, account))
    };
    gain.gained.iter().all(is_included)
}

/// Whether to hold `held` is to have `power` in `place`.
fn includes((held_in, held): &Held, place: &Object, power: &Power, account: &Account) -> bool {
    if held_in == place {
        return includes_in_place(held, power);
    }
    let destination = match place {
        Object::Destination(id) => Some(id),
        Object::Connection(id) => account
            .connections
            .get(id)
            .map(|connection| &connection.destination),
        _ => None,
    };
    let Some(destination) = destination else {
        return false;
    };
    // An account role and a key's rules also reach destinations that are newer than the diff.
    let level = match (held, held_in) {
        (Power::KeyRules(_), _) => return true,
        (Power::AccountRole(role), _) => match account.roles.level(role) {
            Some(Level::Unknown) => return *power == Power::CustomRole(role.clone()),
            Some(level) => level,
            None => return false,
        },
        (Power::Level(level), Object::Destination(id)) if id == destination => *level,
        _ => return false,
    };
    let level = match place {
        Object::Connection(_) if level >= Level::Edit => Level::Manage,
        Object::Connection(_) => Level::View,
        _ => level,
    };
    includes_in_place(&Power::Level(level), power)
}

fn includes_in_place(held: &Power, power: &Power) -> bool {
    match (held, power) {
        (Power::Level(held), Power::Level(level)) => held >= level,
        (Power::Level(Level::Manage), Power::CustomRole(_)) => true,
        (Power::AccountRole(held), Power::AccountRole(_)) if held.as_str() == ADMINISTRATOR => true,
        (Power::KeyRules(held), Power::KeyRules(rules)) => Rule::same(held, rules),
        _ => held == power,
    }
}
