//! Two policies for one account: what one has that the other must not do without, and joining them.

use jiff::civil::Date;
use toml_edit::{DocumentMut, Item, TableLike};

use super::{Exception, Policy, is_listed};
use crate::error::{Error, Result};
use crate::text;

/// The lists that protect people. Joining two policies keeps everyone on either.
const PROTECTING_LISTS: [&str; 2] = ["break_glass", "service_users"];

impl Policy {
    /// The first protection, leaver or temporary grant that `other` has and this one lacks.
    pub fn lacks_from(&self, other: &Self, today: Date) -> Option<String> {
        let lists = [
            (&self.break_glass, &other.break_glass, "break-glass"),
            (&self.service_users, &other.service_users, "service"),
        ];
        for (own, theirs, kind) in lists {
            if let Some(address) = theirs.iter().find(|entry| !is_listed(own, entry.trim())) {
                return Some(format!("protects the {kind} user {}", address.trim()));
            }
        }
        for (address, _) in other.left.iter() {
            if self.left.get(address).is_none() {
                return Some(format!("knows that {address} was offboarded"));
            }
        }
        for (address, note) in other.people.iter() {
            let own_last_day = self.people.get(address).and_then(|own| own.end_date);
            if own_last_day.is_none() && note.end_date.is_some_and(|day| day.0 < today) {
                return Some(format!("knows that the last day of {address} has passed"));
            }
        }
        let mut grants = other.temporary.iter();
        let (label, _) =
            grants.find(|(_, grant)| !self.temporary.values().any(|own| own == *grant))?;
        Some(format!("holds the temporary grant \"{label}\""))
    }
}

/// `source` with all that only `other` says. Where both set a key, `source` wins.
pub fn merged(source: &str, other: &str) -> Result<String> {
    if source.trim().is_empty() {
        return Ok(other.to_owned());
    }
    let own_policy = Policy::parse(source)?;
    let other_policy = Policy::parse(other)?;
    let mut document: DocumentMut = source.parse().map_err(Error::input)?;
    let mut addition: DocumentMut = other.parse().map_err(Error::input)?;

    for key in PROTECTING_LISTS {
        let theirs = addition.get(key).and_then(Item::as_array);
        let Some(own) = document.get_mut(key).and_then(Item::as_array_mut) else {
            continue;
        };
        for address in theirs
            .into_iter()
            .flatten()
            .filter_map(|value| value.as_str())
        {
            if !own.iter().any(|value| value.as_str() == Some(address)) {
                own.push(address);
            }
        }
    }
    // These are added below one by one, since two different grants can have the same label.
    addition.remove("temporary");
    addition.remove("exceptions");
    add_missing(document.as_table_mut(), addition.as_table());

    for exception in &other_policy.exceptions {
        let mut own = own_policy.exceptions.iter();
        let is_the_same = |own: &Exception| {
            own.check == exception.check
                && own.is_about(&exception.subject)
                && own.roles == exception.roles
        };
        if !own.any(is_the_same) {
            super::Edit::Except(exception.clone()).apply(&mut document)?;
        }
    }
    for (label, grant) in &other_policy.temporary {
        if own_policy.temporary.values().any(|own| own == grant) {
            continue;
        }
        let mut label = label.clone();
        while own_policy.temporary.contains_key(&label) {
            label += " (moved)";
        }
        for (field, setting) in grant.settings() {
            super::Edit::set(&["temporary", &label, field], setting).apply(&mut document)?;
        }
    }
    let joined = text::with_line_endings_of(source, document.to_string());
    Policy::parse(&joined)?;
    Ok(joined)
}

fn add_missing(own: &mut dyn TableLike, other: &dyn TableLike) {
    for (name, item) in other.iter() {
        let key = super::edit::spelling_in(own, name);
        if !own.contains_key(&key) {
            own.insert(&key, unplaced(item));
        } else if let Some(inner) = own.get_mut(&key).and_then(Item::as_table_like_mut)
            && let Some(theirs) = item.as_table_like()
        {
            add_missing(inner, theirs);
        }
    }
}

/// A copy that does not keep its position in the file that it came from.
fn unplaced(item: &Item) -> Item {
    let Some(table) = item.as_table() else {
        return item.clone();
    };
    let mut copy = toml_edit::Table::new();
    copy.set_implicit(true);
    add_missing(&mut copy, table);
    copy.into()
}
