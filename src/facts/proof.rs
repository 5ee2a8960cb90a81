//! Whether a reading may be taken at its word for what it does not list. Whatever calls someone
//! gone, or forgets something, takes a [`Proven`] and not an account.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Facts;
use crate::account::{Account, Caller, ConnectionId, DestinationId, KeyId, Source};
use crate::error::Error;
use crate::text;

pub const TEAMS_QUESTION: &str = "Fivetran refused to list the teams. If your plan has \
 none, say so once, and the policy keeps the answer. Until then a team may hide access, and no \
 removal counts as verified.";

/// Facts about a reading that has left nothing out. Only [`Facts::proven`] makes one.
#[derive(Clone, Copy)]
pub struct Proven<'a>(Facts<'a>);

impl<'a> Proven<'a> {
    pub fn facts(self) -> Facts<'a> {
        self.0
    }
}

/// Why something that a reading does not list may exist all the same.
#[derive(Clone, Debug, PartialEq)]
pub enum Unproven {
    /// A list could not be read, for this reason.
    Partial(String),
    /// Part of it is from an earlier read, which the quota cut short.
    Old,
    TeamsRefused,
    NotAdministrator,
    /// It was made with a system key, and no administrator's reading is at hand.
    NothingToCompareWith,
    KeyIsFiltered,
    /// The system key does not list this many of the places that an administrator saw.
    KeySeesLess(usize),
}

impl fmt::Display for Unproven {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TAKE_A_READING: &str =
            "run `fivekeep init` with an administrator's own key, and commit its record";
        match self {
            Self::Partial(why) => f.write_str(why),
            Self::Old => f.write_str("the quota was too short to read all of it afresh"),
            Self::TeamsRefused => f.write_str(
                "Fivetran refused to list the teams (if the plan has none, set teams = \
                 false in the policy)",
            ),
            Self::NotAdministrator => {
                f.write_str("this is not an administrator's key, so Fivetran may leave things out")
            }
            Self::NothingToCompareWith => {
                write!(
                    f,
                    "nothing shows that this system key sees everything ({TAKE_A_READING})"
                )
            }
            Self::KeyIsFiltered => {
                f.write_str("this system key is limited to some destinations or connections")
            }
            Self::KeySeesLess(count) => write!(
                f,
                "this system key does not list {} that an administrator saw (after a \
                 deletion, {TAKE_A_READING})",
                text::count(*count, "place")
            ),
        }
    }
}

impl Unproven {
    /// For work that must not go ahead. `what` says what it needs.
    pub fn refusal(self, what: &str) -> Error {
        Error::unfinished(format!("{what}: {self}"))
            .hint("Nothing was written. `fivekeep doctor` shows what this key can read.")
    }
}

/// What an administrator saw of the things that a system key can be kept from seeing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Census {
    pub read_at: Timestamp,
    places: BTreeMap<DestinationId, BTreeSet<ConnectionId>>,
    /// For each key whose rules could be read, whether they let it read every place.
    keys_see_all: BTreeMap<KeyId, bool>,
}

impl Census {
    /// `None` unless an administrator has read the places.
    pub fn of(account: &Account) -> Option<Self> {
        let has_places = account.has(Source::Destinations) && account.has(Source::Connections);
        if !account.caller_is_admin() || !has_places {
            return None;
        }
        let mut places = BTreeMap::new();
        for id in account.destinations.keys() {
            places.insert(id.clone(), BTreeSet::new());
        }
        for connection in account.connections.values() {
            let theirs = places.entry(connection.destination.clone()).or_default();
            theirs.insert(connection.id.clone());
        }
        let known_keys = account.keys.values().filter(|key| key.rules.is_some());
        let keys_see_all = known_keys.map(|key| (key.id.clone(), key.reads_every_place()));
        Some(Self {
            read_at: account.read_at,
            places,
            keys_see_all: keys_see_all.collect(),
        })
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.places == other.places && self.keys_see_all == other.keys_see_all
    }

    fn vouch_for(&self, key: &KeyId, account: &Account) -> Result<(), Unproven> {
        let sees_all = self.keys_see_all.get(key).copied();
        if sees_all == Some(false) {
            return Err(Unproven::KeyIsFiltered);
        }
        let mut unlisted = 0;
        for (destination, connections) in &self.places {
            let is_gone = |id: &&ConnectionId| !account.connections.contains_key(id);
            let gone = connections.iter().filter(is_gone).count();
            // Connections are deleted every week. That explains some of them, for a key whose
            // rules were seen to hide nothing.
            let is_explained = sees_all == Some(true) && gone < connections.len();
            unlisted += if is_explained { 0 } else { gone };
            unlisted += usize::from(!account.destinations.contains_key(destination));
        }
        match unlisted {
            0 => Ok(()),
            count => Err(Unproven::KeySeesLess(count)),
        }
    }
}

impl<'a> Facts<'a> {
    pub fn proven(self) -> Result<Proven<'a>, Unproven> {
        let account = self.account;
        if let Some(why) = account.why_partial() {
            return Err(Unproven::Partial(why));
        }
        if account.is_continued {
            return Err(Unproven::Old);
        }
        if self.needs_word_on_teams() {
            return Err(Unproven::TeamsRefused);
        }
        match (&account.caller, &self.inputs.census) {
            (Caller::Key(key), Some(census)) => census.vouch_for(key, account)?,
            (Caller::Key(_), None) => return Err(Unproven::NothingToCompareWith),
            _ if account.caller_is_admin() => {}
            _ => return Err(Unproven::NotAdministrator),
        }
        Ok(Proven(self))
    }

    /// A plan without teams and a passing refusal look alike, so only a person can say which it is.
    pub fn needs_word_on_teams(self) -> bool {
        self.account.teams_refused && self.policy.teams != Some(false)
    }

    /// A comparison with an earlier reading needs proof only if something seems to be gone.
    pub fn vet_losses_since(self, earlier: &Account) -> Result<(), Unproven> {
        let Err(why) = self.proven() else {
            return Ok(());
        };
        let now = self.account;
        let has_all = earlier.users.keys().all(|id| now.users.contains_key(id))
            && earlier.teams.keys().all(|id| now.teams.contains_key(id))
            && earlier
                .destinations
                .keys()
                .all(|id| now.destinations.contains_key(id))
            && earlier
                .connections
                .keys()
                .all(|id| now.connections.contains_key(id));
        if has_all && now.is_complete() {
            Ok(())
        } else {
            Err(why)
        }
    }
}
