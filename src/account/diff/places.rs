//! Collects the shifts of one person or key, place by place.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::shift::{Direction, Holding, Power, Shift};
use crate::account::{Account, ConnectionId, DestinationId, Level, Object, Reach, WritePower};

/// What someone has in one place, before or after.
pub struct Side {
    words: String,
    holding: Holding,
}

impl Side {
    pub fn new(holding: Holding, words: impl Into<String>) -> Self {
        Self {
            words: words.into(),
            holding,
        }
    }

    pub fn none() -> Self {
        Self::new(Holding::Nothing, "none")
    }

    pub fn something(words: impl Into<String>) -> Self {
        Self::new(Holding::Something, words)
    }

    fn of_destination(reach: Option<&Reach>) -> Self {
        let Some(reach) = reach.filter(|reach| reach.known.is_some() || !reach.custom.is_empty())
        else {
            return Self::none();
        };
        let known = reach.known.map(|level| level.to_string());
        let custom = reach
            .custom
            .iter()
            .map(|role| format!("custom role {role}"));
        Self::something(known.into_iter().chain(custom).join(" + "))
    }

    fn of_connection(level: Option<Level>) -> Self {
        level.map_or_else(Self::none, |level| Self::something(level.to_string()))
    }
}

/// How someone's access to one place moves.
pub struct Movement {
    pub direction: Direction,
    pub gained: Vec<Power>,
}

impl Movement {
    /// `None` if nothing is gained and nothing is lost.
    pub fn of(gained: Vec<Power>, lost: &[Power]) -> Option<Self> {
        let direction = Direction::of(&gained, lost)?;
        Some(Self { direction, gained })
    }

    /// Of the destination-wide part of a reach.
    pub fn between(old: Option<&Reach>, new: Option<&Reach>) -> Option<Self> {
        Self::of(powers_beyond(new, old), &powers_beyond(old, new))
    }
}

/// What `reach` gives on the whole destination and `other` does not.
fn powers_beyond(reach: Option<&Reach>, other: Option<&Reach>) -> Vec<Power> {
    let Some(reach) = reach else {
        return Vec::new();
    };
    let other_level = other.and_then(|other| other.known);
    let mut powers = Vec::new();
    if reach.known > other_level {
        powers.extend(reach.known.map(Power::Level));
    }
    // Only Manage is certain to cover whatever a custom role allows.
    if other_level < Some(Level::Manage) {
        for role in &reach.custom {
            if !other.is_some_and(|other| other.custom.contains(role)) {
                powers.push(Power::CustomRole(role.clone()));
            }
        }
    }
    powers
}

fn connection_level(reach: Option<&Reach>, id: &ConnectionId) -> Option<Level> {
    let reach = reach?;
    reach
        .connections
        .get(id)
        .copied()
        .or(reach.on_every_connection())
}

fn lake_remark(old: Option<&Reach>, new: Option<&Reach>) -> Option<&'static str> {
    let had = old.and_then(Reach::write_power);
    let has = new.and_then(Reach::write_power);
    if had == has {
        return None;
    }
    Some(match has {
        Some(WritePower::Yes) => "can now obtain the lake's write credentials",
        Some(_) if had.is_none() => "may now be able to obtain the lake's write credentials",
        Some(_) => "may no longer be able to obtain the lake's write credentials",
        None => "can no longer obtain the lake's write credentials",
    })
}

pub struct Collector<'a> {
    pub before: &'a Account,
    pub after: &'a Account,
    pub who: Object,
    pub name: &'a str,
    pub shifts: Vec<Shift>,
}

impl Collector<'_> {
    pub fn push(&mut self, movement: Movement, place: Object, had: Side, has: Side) {
        let account = if self.after.contains(&place) {
            self.after
        } else {
            self.before
        };
        let place_name = match place {
            Object::Account => "the account".to_owned(),
            Object::Team(_) => format!("team {}", account.name_of(&place)),
            _ => account.name_of(&place),
        };
        self.shifts.push(Shift {
            who: self.who.clone(),
            name: self.name.to_owned(),
            direction: movement.direction,
            place,
            place_name,
            before: had.words,
            after: has.words,
            gained: movement.gained,
            had: had.holding,
            has: has.holding,
            lake: None,
            by_identity_provider: false,
        });
    }

    /// The shifts on a destination and on its connections.
    pub fn destination(&mut self, id: &DestinationId, old: Option<&Reach>, new: Option<&Reach>) {
        if let Some(movement) = Movement::between(old, new) {
            let place = Object::Destination(id.clone());
            self.push(
                movement,
                place,
                Side::of_destination(old),
                Side::of_destination(new),
            );
            let destination = self.after.destinations.get(id);
            if destination.is_some_and(|destination| destination.is_managed_lake())
                && matches!(self.who, Object::User(_))
                && let Some(shift) = self.shifts.last_mut()
            {
                shift.lake = lake_remark(old, new).map(Into::into);
            }
        }
        let reaches = old.into_iter().chain(new);
        let named: BTreeSet<_> = reaches.flat_map(|reach| reach.connections.keys()).collect();
        for id in named {
            self.connection(id, connection_level(old, id), connection_level(new, id));
        }
    }

    fn connection(&mut self, id: &ConnectionId, had: Option<Level>, has: Option<Level>) {
        let gained = Vec::from_iter(has.filter(|level| Some(*level) > had).map(Power::Level));
        let lost = Vec::from_iter(had.filter(|level| Some(*level) > has).map(Power::Level));
        if let Some(movement) = Movement::of(gained, &lost) {
            let place = Object::Connection(id.clone());
            self.push(
                movement,
                place,
                Side::of_connection(had),
                Side::of_connection(has),
            );
        }
    }
}
