//! Who has left, who is unknown and who is missing.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;

use super::groups::{GroupMatch, Groups};
use super::{Roster, RosterRow, Status};
use crate::account::{Account, User};
use crate::policy::{Day, Edit, Policy, Setting};
use crate::text;

/// From the most urgent to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Standing {
    Left,
    /// They are in the roster, and what it says about them was not understood.
    Unknown,
    NotInRoster,
    NotInFivetran,
    Ok,
}

/// Someone in the account, in the roster, or in both.
#[derive(Clone, Debug)]
pub struct Person<'a> {
    pub email: &'a str,
    pub user: Option<&'a User>,
    pub entry: Option<&'a RosterRow>,
    pub standing: Standing,
    /// The reason for the standing. Empty where there is nothing to add.
    pub note: String,
    /// No roster would list them: a service or break-glass user.
    pub exempt: bool,
}

impl<'a> Person<'a> {
    fn in_both(user: &'a User, entry: &'a RosterRow, today: Date) -> Self {
        let (standing, note) = match entry.departure(today) {
            Some(why) => (Standing::Left, why),
            None => match &entry.status {
                Status::Unclear(cause) => (Standing::Unknown, cause.clone()),
                _ => (Standing::Ok, String::new()),
            },
        };
        Self {
            email: &user.email,
            user: Some(user),
            entry: Some(entry),
            standing,
            note,
            exempt: false,
        }
    }

    /// A directory disables a shared mailbox, which such a user often has.
    fn exempted(self, policy: &Policy) -> Self {
        let is_exempt = self
            .user
            .is_some_and(|user| policy.is_service(user) || policy.is_break_glass(user));
        if !is_exempt || self.standing != Standing::Left {
            return self;
        }
        Self {
            standing: Standing::Ok,
            note: format!("{}, which a service or break-glass user may be", self.note),
            exempt: true,
            ..self
        }
    }

    fn only_in_account(user: &'a User, policy: &Policy) -> Self {
        let exempt = policy.is_service(user) || policy.is_break_glass(user);
        let note = if exempt {
            "a service or break-glass user, as expected"
        } else {
            ""
        };
        Self {
            email: &user.email,
            user: Some(user),
            entry: None,
            standing: Standing::NotInRoster,
            note: note.into(),
            exempt,
        }
    }

    fn only_in_roster(email: &'a str, entry: &'a RosterRow) -> Self {
        Self {
            email,
            user: None,
            entry: Some(entry),
            standing: Standing::NotInFivetran,
            note: String::new(),
            exempt: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    /// "the roster", or the identity provider's name.
    pub source: &'a str,
    /// By standing, then by address.
    pub people: Vec<Person<'a>>,
    pub groups: Vec<GroupMatch<'a>>,
    /// Why it is not a list of everyone. Only its rows about leavers count then.
    pub doubt: Option<String>,
}

/// The account's users, by their address in lower case.
type UsersByAddress<'a> = HashMap<String, &'a User>;

/// The address under which the account knows this person, if it does.
fn address_in_account<'a>(entry: &'a RosterRow, users: &UsersByAddress) -> Option<&'a String> {
    let mut addresses = entry.addresses.iter().chain(&entry.aliases);
    addresses.find(|address| users.contains_key(*address))
}

impl Roster {
    pub fn compare<'a>(
        &'a self,
        account: &'a Account,
        policy: &Policy,
        today: Date,
    ) -> Comparison<'a> {
        let users: UsersByAddress = account
            .users
            .values()
            .map(|user| (user.email.to_lowercase(), user))
            .collect();
        let mut people = self.people_in_account(account, policy, today);
        people.extend(self.people_not_in_account(&users, today));
        people.sort_by_key(|person| (person.standing, person.email));

        let mut groups = self.groups(&users, today).match_teams(account);
        if self.only_group.is_some() {
            groups.retain(|group| group.has_group);
        }
        let doubt = self.doubt(&people);
        Comparison {
            source: if self.is_directory {
                &self.origin
            } else {
                "the roster"
            },
            people,
            groups,
            doubt,
        }
    }

    fn still_here(&self, today: Date) -> impl Iterator<Item = &RosterRow> {
        self.entries
            .iter()
            .filter(move |entry| !entry.has_left(today))
    }

    /// The row that speaks for each address. Someone who was hired again, or has a row for each
    /// group, is here if any row says so.
    pub fn entries_by_address(&self, today: Date) -> HashMap<&str, &RosterRow> {
        let mut candidates = Vec::new();
        for entry in &self.entries {
            let doubt = (
                entry.has_left(today),
                matches!(entry.status, Status::Unclear(_)),
            );
            for (is_alias, addresses) in [(false, &entry.addresses), (true, &entry.aliases)] {
                candidates.extend(
                    addresses
                        .iter()
                        .map(|address| ((is_alias, doubt), address.as_str(), entry)),
                );
            }
        }
        candidates.sort_by_key(|(rank, _, _)| *rank);
        let mut by_address = HashMap::new();
        for (_, address, entry) in candidates {
            by_address.entry(address).or_insert(entry);
        }
        by_address
    }

    fn people_in_account<'a>(
        &'a self,
        account: &'a Account,
        policy: &Policy,
        today: Date,
    ) -> Vec<Person<'a>> {
        let entries = self.entries_by_address(today);
        let mut people = Vec::new();
        for user in account.users.values() {
            if let Some(entry) = entries.get(user.email.to_lowercase().as_str()) {
                people.push(Person::in_both(user, entry, today).exempted(policy));
            } else if self.only_group.is_none() {
                people.push(Person::only_in_account(user, policy));
            }
        }
        people
    }

    fn people_not_in_account(&self, users: &UsersByAddress, today: Date) -> Vec<Person<'_>> {
        let mut people = Vec::new();
        let mut seen = HashSet::new();
        for entry in self.still_here(today) {
            if address_in_account(entry, users).is_none()
                && let Some(email) = entry.addresses.first()
                && seen.insert(email)
            {
                people.push(Person::only_in_roster(email, entry));
            }
        }
        people
    }

    fn groups(&self, users: &UsersByAddress, today: Date) -> Groups<'_> {
        let mut groups = Groups::default();
        for name in &self.groups {
            groups.members(name);
        }
        for entry in self.still_here(today) {
            let address = address_in_account(entry, users).or(entry.addresses.first());
            for name in &entry.groups {
                let members = groups.members(name);
                if let Some(address) = address {
                    members.insert(address.clone());
                }
            }
        }
        groups
    }

    /// A roster that lacks more than half of those who are still here says nothing about them.
    fn doubt(&self, people: &[Person]) -> Option<String> {
        if self.only_group.is_some() {
            return None;
        }
        let humans = people
            .iter()
            .filter(|person| person.user.is_some() && !person.exempt)
            .counts_by(|person| person.standing);
        let with = |standing| humans.get(&standing).copied().unwrap_or_default();
        let all: usize = humans.values().sum();
        let absent = with(Standing::NotInRoster);
        if absent * 2 <= all - with(Standing::Left) {
            return None;
        }
        let kind = if self.is_directory {
            "directory"
        } else {
            "file"
        };
        Some(format!(
            "{} lacks {absent} of the account's {all} people, so it is a list of leavers \
             or the wrong {kind}; only those whom it shows gone count",
            self.origin
        ))
    }
}

impl<'a> Comparison<'a> {
    /// The people to propose anything about. A row that says someone has left always counts.
    fn trusted_people(&self) -> impl Iterator<Item = &Person<'a>> {
        self.people.iter().filter(|person| {
            self.doubt.is_none() || matches!(person.standing, Standing::Left | Standing::Unknown)
        })
    }

    /// The users with this standing whom something should be done about, each with the reason.
    pub fn users(&self, standing: Standing) -> impl Iterator<Item = (&'a User, &str)> {
        self.trusted_people()
            .filter(move |person| person.standing == standing && !person.exempt)
            .filter_map(|person| Some((person.user?, person.note.as_str())))
    }

    /// "2 left, 1 not-in-roster, 57 ok".
    pub fn summary(&self) -> String {
        self.people
            .iter()
            .map(|person| person.standing)
            .dedup_with_count()
            .map(|(count, standing)| format!("{count} {standing}"))
            .join(", ")
    }

    /// Each reason why someone's status cannot be told, once, with how many people it concerns.
    pub fn unknown_causes(&self) -> Vec<String> {
        let unknown = self
            .people
            .iter()
            .filter(|person| person.standing == Standing::Unknown);
        let counts = unknown
            .counts_by(|person| &person.note)
            .into_iter()
            .sorted();
        counts
            .map(|(cause, count)| {
                format!(
                    "cannot tell whether {} left: {cause}",
                    text::count(count, "person")
                )
            })
            .collect()
    }

    /// The jobs and end dates that the policy lacks or has otherwise, and the jobs that its
    /// baseline does not know.
    pub fn for_policy(&self, policy: &Policy) -> (Vec<Edit>, BTreeSet<&'a str>) {
        let jobs = policy.jobs();
        let mut edits = Vec::new();
        let mut unknown_jobs = BTreeSet::new();
        for person in self.trusted_people() {
            let (Some(user), Some(entry)) = (person.user, person.entry) else {
                continue;
            };
            let recorded = policy.people.get(&user.email).cloned().unwrap_or_default();
            let edit = |field, setting| Edit::set(&["people", &user.email, field], setting);
            if let Some(title) = entry.job.as_deref() {
                let wanted = text::squash(title);
                match jobs.keys().find(|job| text::squash(job) == wanted) {
                    Some(job) if recorded.job.as_deref() == Some(job) => {}
                    Some(job) => edits.push(edit("job", Setting::typed(job))),
                    None => {
                        unknown_jobs.insert(title);
                    }
                }
            }
            if let Some(last_day) = entry.end_date.map(Day)
                && recorded.end_date != Some(last_day)
            {
                edits.push(edit("end_date", Setting::Day(last_day)));
            }
        }
        (edits, unknown_jobs)
    }
}
