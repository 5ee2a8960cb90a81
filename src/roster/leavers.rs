//! Who a roster says has left, in a form that planning can ask about each person.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::Roster;
use crate::account::User;

/// By address in lower case, each with who says so and why.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Leavers(BTreeMap<String, String>);

impl Leavers {
    pub const NONE: Self = Self(BTreeMap::new());

    pub fn of(roster: &Roster, today: Date) -> Self {
        let mut leavers = BTreeMap::new();
        for (address, entry) in roster.entries_by_address(today) {
            if let Some(why) = entry.departure(today) {
                let words = format!("has left, says {} ({why})", roster.origin);
                leavers.insert(address.to_owned(), words);
            }
        }
        Self(leavers)
    }

    /// "has left, says Okta (suspended, 3 days ago)".
    pub fn about(&self, user: &User) -> Option<&str> {
        self.0.get(&user.email.to_lowercase()).map(String::as_str)
    }
}
