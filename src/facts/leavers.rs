//! Who has left, and why. Every rule about leavers asks here.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use jiff::civil::Date;

use super::Facts;
use crate::account::{User, UserId};
use crate::policy::{Day, Offboarding};
use crate::roster::Roster;
use crate::text;

/// The check whose dated exception overrules a directory or a roster.
const ROSTER_LEFT: &str = "roster-left";

#[derive(Clone, Debug, PartialEq)]
pub enum WhyLeft {
    Offboarded(Offboarding),
    PastLastDay(Day),
    /// With who says so, and on what grounds.
    ListedAsGone(String),
}

impl WhyLeft {
    /// What to do if they are to have access after all.
    pub fn way_out(&self) -> &'static str {
        match self {
            Self::Offboarded(_) => "If they are back, onboard them again or undo the offboarding",
            Self::PastLastDay(_) => "If they are staying, change their end_date in the policy",
            Self::ListedAsGone(_) => {
                "If that is wrong, add a dated exception for roster-left to the policy"
            }
        }
    }
}

/// Follows their address.
impl fmt::Display for WhyLeft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Offboarded(Offboarding { at, by, .. }) => {
                write!(f, "was offboarded on {} by {by}", text::day(*at))
            }
            Self::PastLastDay(day) => write!(f, "has left: their last day was {day}"),
            Self::ListedAsGone(words) => write!(f, "has left, says {words}"),
        }
    }
}

/// The offboardings in the history that nothing has taken back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Offboardings {
    /// By address in lower case.
    by_address: BTreeMap<String, Vec<Offboarding>>,
    /// Finds someone whose address has changed since.
    addresses: HashMap<UserId, String>,
}

impl Offboardings {
    pub fn add(&mut self, address: &str, offboarding: Offboarding) {
        let address = address.to_lowercase();
        self.addresses
            .insert(offboarding.id.clone(), address.clone());
        self.by_address
            .entry(address)
            .or_default()
            .push(offboarding);
    }

    pub fn take_back(&mut self, address: &str, is_meant: impl Fn(&Offboarding) -> bool) {
        if let Some(theirs) = self.by_address.get_mut(&address.to_lowercase()) {
            theirs.retain(|offboarding| !is_meant(offboarding));
        }
    }

    pub fn address_of(&self, id: &UserId) -> Option<&String> {
        self.addresses.get(id)
    }

    /// Each person's latest.
    pub fn latest(&self) -> impl Iterator<Item = (&String, &Offboarding)> {
        let people = self.by_address.iter();
        people.filter_map(|(address, theirs)| Some((address, theirs.last()?)))
    }

    fn of(&self, address: &str) -> &[Offboarding] {
        self.by_address.get(address).map_or(&[], Vec::as_slice)
    }
}

/// Those whom one roster or directory shows gone: by address in lower case, who says so and why.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ListedAsGone(BTreeMap<String, String>);

impl ListedAsGone {
    pub fn by(roster: &Roster, today: Date) -> Self {
        let mut gone = BTreeMap::new();
        for (address, entry) in roster.entries_by_address(today) {
            if let Some(why) = entry.departure(today) {
                gone.insert(address.to_owned(), format!("{} ({why})", roster.origin));
            }
        }
        Self(gone)
    }
}

impl Facts<'_> {
    pub fn has_left(self, user: &User) -> Option<WhyLeft> {
        self.reasons_left(Some(&user.id), &user.email)
            .into_iter()
            .next()
    }

    /// Every reason to take someone for a leaver, the firmest first. They need not be a user.
    pub fn reasons_left(self, id: Option<&UserId>, address: &str) -> Vec<WhyLeft> {
        let address = address.to_lowercase();
        let offboardings = self.offboardings_of(id, &address).into_iter();
        let mut reasons: Vec<_> = offboardings.map(WhyLeft::Offboarded).collect();
        let last_day = self
            .policy
            .people
            .get(&address)
            .and_then(|note| note.end_date);
        if let Some(day) = last_day.filter(|day| day.0 < self.today()) {
            reasons.push(WhyLeft::PastLastDay(day));
        }
        let inputs = self.inputs;
        let lists = [&inputs.gone_by_directory, &inputs.gone_by_roster];
        if let Some(words) = lists.into_iter().find_map(|list| list.0.get(&address))
            && !self.overrules_rosters(id, &address)
        {
            reasons.push(WhyLeft::ListedAsGone(words.clone()));
        }
        reasons
    }

    /// From the policy and from the history, oldest first. Either is enough.
    pub fn offboardings_of(self, id: Option<&UserId>, address: &str) -> Vec<Offboarding> {
        let history = &self.inputs.offboardings;
        let mut found = BTreeSet::new();
        found.extend(self.policy.left.get(address));
        found.extend(history.of(&address.to_lowercase()));
        if let Some(id) = id {
            found.retain(|offboarding| !offboarding.namesakes.contains(id));
            let earlier_address = history.address_of(id).into_iter();
            let under_it = earlier_address.flat_map(|address| history.of(address));
            found.extend(under_it.filter(|offboarding| offboarding.id == *id));
        }
        found.into_iter().cloned().collect()
    }

    /// A service or break-glass login is often disabled in the directory on purpose.
    fn overrules_rosters(self, id: Option<&UserId>, address: &str) -> bool {
        let policy = self.policy;
        let user = id.and_then(|id| self.account.users.get(id));
        self.exceptions(ROSTER_LEFT, address).next().is_some()
            || user.is_some_and(|user| policy.is_service(user) || policy.is_break_glass(user))
    }
}
