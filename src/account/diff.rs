//! The access diff: who gains and loses what between two states of an account.

use std::{cmp::Ordering, collections::BTreeSet, fmt};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Account, DestinationId, Grants, Key, Level, Object, Reach, Rule, TEAM_MANAGER, User, WritePower,
};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    Gains,
    Loses,
    /// Some of each, or a custom role whose power is unknown.
    Changes,
}

impl Direction {
    pub fn sign(self) -> char {
        match self {
            Self::Gains => '+',
            Self::Loses => '-',
            Self::Changes => '~',
        }
    }

    fn of(gains: bool, loses: bool) -> Option<Self> {
        match (gains, loses) {
            (false, false) => None,
            (true, false) => Some(Self::Gains),
            (false, true) => Some(Self::Loses),
            (true, true) => Some(Self::Changes),
        }
    }
}

/// One difference in what one person or key can do in one place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    pub who: Object,
    pub name: String,
    pub direction: Direction,
    pub place: Object,
    pub place_name: String,
    pub before: String,
    pub after: String,
    /// What it does to their power over a managed lake's write credentials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lake: Option<String>,
}

impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            direction,
            place_name,
            before,
            after,
            ..
        } = self;
        write!(
            f,
            "{} {name} on {place_name}: {before} → {after}",
            direction.sign()
        )?;
        self.lake.iter().try_for_each(|lake| write!(f, " ({lake})"))
    }
}

/// The same shifts for reading: one person's equal moves in several destinations become one line.
pub fn condense(shifts: &[Shift]) -> Vec<Shift> {
    let mut lines: Vec<Shift> = Vec::new();
    for shift in shifts {
        let is_destination = |shift: &Shift| matches!(shift.place, Object::Destination(_));
        let alike = |line: &&mut Shift| {
            is_destination(line)
                && is_destination(shift)
                && (&line.before, &line.after, &line.lake)
                    == (&shift.before, &shift.after, &shift.lake)
        };
        match lines
            .iter_mut()
            .rev()
            .take_while(|line| line.who == shift.who)
            .find(alike)
        {
            Some(line) => line.place_name += &format!(", {}", shift.place_name),
            None => lines.push(shift.clone()),
        }
    }
    lines
}

const NONE: &str = "none";

/// Every shift from `before` to `after`, by name.
pub fn diff(before: &Account, after: &Account) -> Vec<Shift> {
    let same_places = before.destinations.keys().eq(after.destinations.keys());
    let untouched = |old: &User, new: &User| {
        let same_team = |id| {
            before.teams.get(id).map(|team| &team.grants)
                == after.teams.get(id).map(|team| &team.grants)
        };
        same_places
            && old.grants == new.grants
            && old.suspended == new.suspended
            && old.teams().all(|(id, _)| same_team(id))
    };
    let mut shifts = Vec::new();
    for id in before.users.keys().merge(after.users.keys()).dedup() {
        let (old, new) = (before.users.get(id), after.users.get(id));
        if !old.zip(new).is_some_and(|(old, new)| untouched(old, new)) {
            shifts.extend(user_diff(before, old, after, new));
        }
    }
    for id in before.keys.keys().merge(after.keys.keys()).dedup() {
        shifts.extend(key_diff(
            before,
            before.keys.get(id),
            after,
            after.keys.get(id),
        ));
    }
    shifts.sort_by(|a, b| a.name.cmp(&b.name));
    shifts
}

/// The shifts of one person, who may be absent on either side.
pub fn user_diff(
    before: &Account,
    old: Option<&User>,
    after: &Account,
    new: Option<&User>,
) -> Vec<Shift> {
    let Some(user) = new.or(old) else {
        return Vec::new();
    };
    let mut out = Shifts {
        before,
        after,
        who: Object::User(user.id.clone()),
        name: &user.email,
        found: Vec::new(),
    };

    let powers = |account: &Account, user: Option<&User>| -> BTreeSet<String> {
        let Some(user) = user else {
            return BTreeSet::new();
        };
        let roles = account
            .account_paths(user)
            .map(|path| account.roles.name(&path.role).to_owned());
        roles
            .chain((!user.suspended).then(|| "sign-in".to_owned()))
            .collect()
    };
    let (had, has) = (powers(before, old), powers(after, new));
    // An administrator can do all that the other account roles can.
    let covered = |by: &BTreeSet<String>, power: &String| {
        by.contains(power) || (power != "sign-in" && by.contains(super::ADMINISTRATOR))
    };
    let words = |powers: &BTreeSet<String>, user: Option<&User>| match (
        user,
        powers.iter().filter(|power| *power != "sign-in").join(", "),
    ) {
        (None, _) => "no user".to_owned(),
        (Some(user), _) if user.suspended => "suspended".to_owned(),
        (_, roles) if roles.is_empty() => "no account role".to_owned(),
        (_, roles) => roles,
    };
    let direction = Direction::of(
        has.iter().any(|power| !covered(&had, power)),
        had.iter().any(|power| !covered(&has, power)),
    );
    out.push(
        direction,
        Object::Account,
        words(&had, old),
        words(&has, new),
    );

    let managed = |account: &Account, user: Option<&User>| -> BTreeSet<_> {
        let teams = user.into_iter().flat_map(User::teams);
        teams
            .filter(|(_, role)| account.roles.is(role, TEAM_MANAGER))
            .map(|(id, _)| id.clone())
            .collect()
    };
    let (had, has) = (managed(before, old), managed(after, new));
    for team in had.symmetric_difference(&has) {
        let word = |teams: &BTreeSet<_>| {
            if teams.contains(team) {
                "manager"
            } else {
                "not a manager"
            }
            .to_owned()
        };
        out.push(
            Direction::of(has.contains(team), had.contains(team)),
            Object::Team(team.clone()),
            word(&had),
            word(&has),
        );
    }

    let nothing = Grants::new();
    let (had, had_elsewhere) = before.spread(old.map_or(&nothing, |user| &user.grants));
    let (has, has_elsewhere) = after.spread(new.map_or(&nothing, |user| &user.grants));
    let places = if compare(had_elsewhere.as_ref(), has_elsewhere.as_ref()).is_some()
        || before.destinations.len() != after.destinations.len()
    {
        before
            .destinations
            .keys()
            .merge(after.destinations.keys())
            .dedup()
            .collect_vec()
    } else {
        had.keys().merge(has.keys()).dedup().collect_vec()
    };
    for id in places {
        let old = had.get(id).or(had_elsewhere
            .as_ref()
            .filter(|_| before.destinations.contains_key(id)));
        let new = has.get(id).or(has_elsewhere
            .as_ref()
            .filter(|_| after.destinations.contains_key(id)));
        out.destination(id, old, new);
    }
    out.found
}

pub fn key_diff(
    before: &Account,
    old: Option<&Key>,
    after: &Account,
    new: Option<&Key>,
) -> Vec<Shift> {
    let Some(key) = new.or(old) else {
        return Vec::new();
    };
    if old
        .zip(new)
        .is_some_and(|(old, new)| Rule::same(old.rules(), new.rules()))
    {
        return Vec::new();
    }
    let mut out = Shifts {
        before,
        after,
        who: Object::Key(key.id.clone()),
        name: &key.name,
        found: Vec::new(),
    };
    // Rules on users, teams and the like show nowhere per destination, so the rules are compared as well.
    let (had, has) = (
        old.map(Key::rules).unwrap_or_default(),
        new.map(Key::rules).unwrap_or_default(),
    );
    let exceeds = |a: &[Rule], b: &[Rule]| {
        let covers = |wide: &Rule, rule: &Rule| {
            let inside = wide.is_general()
                || (!rule.is_general()
                    && rule.ids.is_subset(&wide.ids)
                    && rule.destinations.is_subset(&wide.destinations));
            wide.resource == rule.resource && wide.permit >= rule.permit && inside
        };
        // A NONE rule carves something out of a wider one, so to lack it is to have more.
        let gives = |resource: &str| {
            a.iter().any(|rule| {
                rule.resource == resource && rule.permit != super::Permit::None && rule.is_general()
            })
        };
        let unbarred = b.iter().any(|bar| {
            bar.permit == super::Permit::None
                && !bar.is_general()
                && !a.contains(bar)
                && gives(&bar.resource)
        });
        unbarred
            || a.iter().any(|rule| {
                rule.permit != super::Permit::None && !b.iter().any(|wide| covers(wide, rule))
            })
    };
    let words = |account: &Account, key: Option<&Key>| match key {
        None => "no key".to_owned(),
        Some(key) if key.is_quarantined() => NONE.to_owned(),
        Some(key) => key
            .rules()
            .iter()
            .map(|rule| rule.describe(account))
            .join(", "),
    };
    let direction =
        Direction::of(exceeds(has, had), exceeds(had, has)).or(Some(Direction::Changes));
    out.push(
        direction,
        Object::Account,
        words(before, old),
        words(after, new),
    );
    for id in before
        .destinations
        .keys()
        .merge(after.destinations.keys())
        .dedup()
    {
        let (old, new) = (
            old.and_then(|key| before.key_reach(key, id)),
            new.and_then(|key| after.key_reach(key, id)),
        );
        out.destination(id, old.as_ref(), new.as_ref());
    }
    out.found
}

/// How the destination-wide part of a reach moved.
fn compare(old: Option<&Reach>, new: Option<&Reach>) -> Option<Direction> {
    let exceeds = |a: Option<&Reach>, b: Option<&Reach>| {
        let known = b.and_then(|reach| reach.known);
        let new_custom = |reach: &Reach| {
            reach
                .custom
                .iter()
                .any(|role| !b.is_some_and(|other| other.custom.contains(role)))
        };
        a.is_some_and(|reach| {
            reach.known > known || (known < Some(Level::Manage) && new_custom(reach))
        })
    };
    Direction::of(exceeds(new, old), exceeds(old, new))
}

struct Shifts<'a> {
    before: &'a Account,
    after: &'a Account,
    who: Object,
    name: &'a str,
    found: Vec<Shift>,
}

impl Shifts<'_> {
    fn push(&mut self, direction: Option<Direction>, place: Object, before: String, after: String) {
        let Some(direction) = direction else { return };
        let name = if self.after.contains(&place) {
            self.after
        } else {
            self.before
        }
        .name_of(&place);
        let place_name = match place {
            Object::Account => "the account".to_owned(),
            Object::Team(_) => format!("team {name}"),
            _ => name,
        };
        self.found.push(Shift {
            who: self.who.clone(),
            name: self.name.to_owned(),
            direction,
            place,
            place_name,
            before,
            after,
            lake: None,
        });
    }

    fn destination(&mut self, id: &DestinationId, old: Option<&Reach>, new: Option<&Reach>) {
        let words = |reach: Option<&Reach>| {
            let known = reach
                .and_then(|reach| reach.known)
                .map(|level| level.to_string());
            let custom = reach
                .into_iter()
                .flat_map(|reach| &reach.custom)
                .map(|role| format!("custom role {role}"));
            Some(known.into_iter().chain(custom).join(" + "))
                .filter(|words| !words.is_empty())
                .unwrap_or(NONE.into())
        };
        let direction = compare(old, new);
        self.push(
            direction,
            Object::Destination(id.clone()),
            words(old),
            words(new),
        );
        let is_lake = self
            .after
            .destinations
            .get(id)
            .is_some_and(|destination| destination.is_managed_lake());
        if let Some(shift) = self
            .found
            .last_mut()
            .filter(|_| is_lake && direction.is_some() && matches!(self.who, Object::User(_)))
        {
            shift.lake = match (
                old.and_then(Reach::write_power),
                new.and_then(Reach::write_power),
            ) {
                (had, has) if had == has => None,
                (_, Some(WritePower::Yes)) => Some("can now obtain the lake's write credentials"),
                (None, _) => Some("may now be able to obtain the lake's write credentials"),
                (_, Some(_)) => {
                    Some("may no longer be able to obtain the lake's write credentials")
                }
                (_, None) => Some("can no longer obtain the lake's write credentials"),
            }
            .map(Into::into);
        }

        let named: BTreeSet<_> = old
            .into_iter()
            .chain(new)
            .flat_map(|reach| reach.connections.keys())
            .collect();
        for connection in named {
            let level = |reach: Option<&Reach>| {
                reach.and_then(|reach| {
                    reach
                        .connections
                        .get(connection)
                        .copied()
                        .or(reach.on_every_connection())
                })
            };
            let (had, has) = (level(old), level(new));
            let direction = Direction::of(
                has.cmp(&had) == Ordering::Greater,
                has.cmp(&had) == Ordering::Less,
            );
            let word = |level: Option<Level>| level.map_or(NONE.into(), |level| level.to_string());
            self.push(
                direction,
                Object::Connection(connection.clone()),
                word(had),
                word(has),
            );
        }
    }
}
