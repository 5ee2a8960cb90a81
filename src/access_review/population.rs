//! All that there is to review, with what a reviewer needs to know about it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::access::{Access, Through};
use super::news::{LastReview, News};
use super::record::{AccessReview, Row};
use super::reviewers::Reviewers;
use crate::account::{Level, Object, Scope};
use crate::checks::{Check, Finding};
use crate::facts::{Facts, LastUse};

/// With one of these findings, no access is needed anywhere.
const REASONS_TO_REVOKE: [Check; 5] = [
    Check::RosterLeft,
    Check::DormantUser,
    Check::StaleInvitation,
    Check::SuspendedUser,
    Check::KeyUnused,
];

/// The account, or one destination, with every way into it.
#[derive(Debug)]
pub struct Place {
    pub object: Object,
    /// What has changed comes first.
    pub accesses: Vec<(News, Access)>,
}

impl Place {
    pub fn changed(&self) -> usize {
        self.accesses
            .iter()
            .filter(|(news, _)| *news != News::None)
            .count()
    }
}

/// The places with most changes first.
pub fn places(facts: Facts, last: Option<&AccessReview>) -> Vec<Place> {
    let account = facts.account;
    let last = LastReview::new(last);
    let users = account.users.values().sorted_by_key(|user| &user.email);
    let keys = account.keys.values().sorted_by_key(|key| &key.name);
    let of_users = users.flat_map(|user| Access::all_of_user(facts, user));
    let of_keys = keys.flat_map(|key| Access::all_of_key(account, key));

    let mut by_place: BTreeMap<Object, Vec<(News, Access)>> = BTreeMap::new();
    for access in of_users
        .chain(of_keys)
        .filter(|access| !access.is_wider_than_its_place())
    {
        let destination = account.destination_of(&access.place).cloned();
        let place = destination.map_or(Object::Account, Object::Destination);
        by_place
            .entry(place)
            .or_default()
            .push((last.news(&access), access));
    }
    let mut places = Vec::new();
    for (object, mut accesses) in by_place {
        accesses.sort_by_key(|(news, _)| *news);
        places.push(Place { object, accesses });
    }
    places.sort_by_cached_key(|place| {
        let is_destination = place.object != Object::Account;
        (
            Reverse(place.changed()),
            is_destination,
            account.name_of(&place.object),
        )
    });
    places
}

/// A row for every way in, each with its reviewers.
pub fn population(facts: Facts, last: Option<&AccessReview>) -> Vec<Row> {
    let findings: HashMap<_, _> = facts
        .findings()
        .into_iter()
        .into_group_map_by(|finding| finding.object.clone());
    let mut rows = Vec::new();
    for place in places(facts, last) {
        let reviewers = Reviewers::of(facts, &place.object);
        for (news, access) in place.accesses {
            let theirs = findings.get(&access.who).map_or(&[][..], Vec::as_slice);
            rows.push(Row {
                reviewers: reviewers.of_access(&access),
                news,
                suggestion: suggestion(facts, &access, theirs),
                ..Row::describing(facts, access)
            });
        }
    }
    rows
}

/// `findings` are those about whoever has the access.
fn suggestion(facts: Facts, access: &Access, findings: &[Finding]) -> String {
    let open = || findings.iter().filter(|finding| finding.counts());
    if let Some(finding) = open().find(|finding| REASONS_TO_REVOKE.contains(&finding.check)) {
        return format!("revoke: {}", finding.message);
    }
    if access.through == Through::Direct
        && let Some(holder) = access.holder()
        && let Some(grant) = facts
            .policy
            .temporary_grant(facts.account, &holder, &access.scope)
    {
        return format!("look closer: temporary, {}", grant.time_left(facts.now));
    }
    let last_use = match (&access.who, &access.scope) {
        (Object::User(id), Scope::Destination(destination))
            if facts.account.roles.level(&access.role) > Some(Level::View) =>
        {
            facts.account.users.get(id).and_then(|user| {
                facts.use_of_reach(
                    user,
                    destination,
                    &facts.account.reach(&user.grants, destination)?,
                )
            })
        }
        _ => None,
    };
    let flags = open()
        .filter_map(|finding| finding.check.about().flag.as_ref())
        .unique()
        .join(", ");
    match (last_use, flags.as_str()) {
        (Some(unused @ LastUse::Unused(_)), "") => format!("look closer: {unused}"),
        (Some(last_use), "") => format!("keep: {last_use}"),
        (None, "") => "keep".into(),
        (Some(last_use), _) => format!("look closer: {flags}, {last_use}"),
        (None, _) => format!("look closer: {flags}"),
    }
}
