//! Who has left, who is unknown and who is missing, and whether groups and teams agree.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;

use super::{Entry, Roster};
use crate::{
    account::{Account, Team, User},
    policy::{Day, Edit, Policy, Setting},
    text,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Standing {
    Left,
    NotInRoster,
    NotInFivetran,
    Ok,
}

#[derive(Clone, Debug)]
pub struct Person<'a> {
    pub email: &'a str,
    pub user: Option<&'a User>,
    pub entry: Option<&'a Entry>,
    pub standing: Standing,
    pub note: String,
    /// No roster would list them: a service or break-glass user.
    pub exempt: bool,
}

/// A group and the team of the same name. Either may be missing.
#[derive(Clone, Debug)]
pub struct GroupMatch<'a> {
    pub name: String,
    pub team: Option<&'a Team>,
    pub has_group: bool,
    pub only_in_group: Vec<String>,
    pub only_in_team: Vec<String>,
}

impl GroupMatch<'_> {
    /// How the two differ, if they do.
    pub fn difference(&self) -> Option<String> {
        let side = |people: &[String], place: &str| {
            (!people.is_empty()).then(|| format!("only in the {place}: {}", text::list(people)))
        };
        match (self.has_group, self.team) {
            (false, _) => Some("no group has this team's name".into()),
            (_, None) => Some("no team has this group's name".into()),
            _ => [
                side(&self.only_in_group, "group"),
                side(&self.only_in_team, "team"),
            ]
            .into_iter()
            .flatten()
            .reduce(|a, b| format!("{a}; {b}")),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    pub people: Vec<Person<'a>>,
    pub groups: Vec<GroupMatch<'a>>,
    /// Why this is probably the wrong file. Nothing is proposed from it then.
    pub doubt: Option<String>,
}

impl Entry {
    /// Why they count as having left. The last day itself is still a working day.
    fn departure(&self, today: Date) -> Option<String> {
        let ended = self.end_date.filter(|last| *last < today).map(|last| {
            format!(
                "last day {last}{}",
                if self.is_active {
                    ", though the status says otherwise: check for a rehire"
                } else {
                    ""
                }
            )
        });
        ended.or_else(|| self.gone.clone())
    }
}

impl Roster {
    pub fn compare<'a>(
        &'a self,
        account: &'a Account,
        policy: &Policy,
        today: Date,
    ) -> Comparison<'a> {
        let by_address = self
            .entries
            .iter()
            .flat_map(|entry| {
                entry
                    .addresses
                    .iter()
                    .map(move |address| (address.as_str(), entry))
            })
            .into_group_map();
        let users: HashMap<String, &User> = account
            .users
            .values()
            .map(|user| (user.email.to_lowercase(), user))
            .collect();
        let user_of = |entry: &Entry| {
            entry
                .addresses
                .iter()
                .find_map(|address| users.get(address).copied())
        };

        let listed = users.iter().filter_map(|(address, user)| {
            // Someone who was hired again, or has a row for each group, is here if any row says so.
            let entry = by_address.get(address.as_str()).and_then(|rows| {
                rows.iter()
                    .min_by_key(|entry| entry.departure(today).is_some())
                    .copied()
            });
            let exempt =
                entry.is_none() && (policy.is_service(user) || policy.is_break_glass(user));
            let (standing, note) = match entry.map(|entry| entry.departure(today)) {
                None if self.only_group.is_some() => return None,
                None if exempt => (
                    Standing::NotInRoster,
                    "a service or break-glass user, as expected".into(),
                ),
                None => (Standing::NotInRoster, String::new()),
                Some(Some(why)) => (Standing::Left, why),
                Some(None) => (Standing::Ok, String::new()),
            };
            Some(Person {
                email: &user.email,
                user: Some(user),
                entry,
                standing,
                note,
                exempt,
            })
        });
        let present = || {
            self.entries
                .iter()
                .filter(|entry| entry.departure(today).is_none())
        };
        let missing = present()
            .filter(|entry| user_of(entry).is_none())
            .filter_map(|entry| {
                let (standing, note) = (Standing::NotInFivetran, String::new());
                Some(Person {
                    email: entry.addresses.first()?,
                    user: None,
                    entry: Some(entry),
                    standing,
                    note,
                    exempt: false,
                })
            });
        let people = listed
            .chain(missing.unique_by(|person| person.email))
            .sorted_by_key(|person| (person.standing, person.email))
            .collect_vec();

        let humans = people
            .iter()
            .filter(|person| person.user.is_some() && !person.exempt);
        let (all, absent) = (
            humans.clone().count(),
            humans
                .filter(|person| person.standing != Standing::Ok)
                .count(),
        );
        let doubt = (absent * 2 > all && self.only_group.is_none()).then(|| {
            format!("{} would make {absent} of the account's {all} people leavers, so it is probably the wrong file; nothing is proposed from it", self.origin)
        });

        let mut members: BTreeMap<String, (&str, BTreeSet<String>)> = BTreeMap::new();
        for (entry, group) in
            present().flat_map(|entry| entry.groups.iter().map(move |group| (entry, group)))
        {
            let address = user_of(entry)
                .map(|user| user.email.to_lowercase())
                .or(entry.addresses.first().cloned());
            members
                .entry(group.to_lowercase())
                .or_insert((group, BTreeSet::new()))
                .1
                .extend(address);
        }
        Comparison {
            people,
            groups: self.pair(account, members),
            doubt,
        }
    }

    /// Names must be the same but for letter case, as an identity provider pushes them unchanged.
    fn pair<'a>(
        &self,
        account: &'a Account,
        mut groups: BTreeMap<String, (&str, BTreeSet<String>)>,
    ) -> Vec<GroupMatch<'a>> {
        if groups.is_empty() {
            return Vec::new();
        }
        let (rosters, mut matches) = (account.members_by_team(), Vec::new());
        for team in account.teams.values().sorted_by_key(|team| &team.name) {
            let (group, inside) = (
                groups.remove(&team.name.to_lowercase()),
                rosters.get(&team.id).into_iter().flatten(),
            );
            let (has_group, inside) = (
                group.is_some(),
                inside
                    .map(|user| user.email.to_lowercase())
                    .collect::<BTreeSet<_>>(),
            );
            let listed = group.map(|(_, people)| people).unwrap_or_default();
            let (only_in_group, only_in_team) = (
                Vec::from_iter(&listed - &inside),
                Vec::from_iter(&inside - &listed),
            );
            if has_group || self.only_group.is_none() {
                matches.push(GroupMatch {
                    name: team.name.clone(),
                    team: Some(team),
                    has_group,
                    only_in_group,
                    only_in_team,
                });
            }
        }
        let teamless = groups.into_values().map(|(name, people)| GroupMatch {
            name: name.to_owned(),
            team: None,
            has_group: true,
            only_in_group: people.into_iter().collect(),
            only_in_team: Vec::new(),
        });
        matches.into_iter().chain(teamless).collect()
    }
}

impl<'a> Comparison<'a> {
    /// The users with this standing whom something should be done about.
    pub fn users(&self, standing: Standing) -> impl Iterator<Item = (&'a User, &str)> {
        let found = self.people.iter().filter(move |person| {
            person.standing == standing && !person.exempt && self.doubt.is_none()
        });
        found.filter_map(|person| Some((person.user?, person.note.as_str())))
    }

    /// "2 left, 1 not-in-roster, 57 ok".
    pub fn summary(&self) -> String {
        self.people
            .iter()
            .map(|person| person.standing)
            .dedup_with_count()
            .map(|(n, standing)| format!("{n} {standing}"))
            .join(", ")
    }

    /// The jobs and end dates that the policy lacks or has otherwise, and the jobs that its baseline does not know.
    pub fn for_policy(&self, policy: &Policy) -> (Vec<Edit>, BTreeSet<&'a str>) {
        let (jobs, mut edits, mut strange) = (policy.jobs(), Vec::new(), BTreeSet::new());
        for (user, entry) in self
            .people
            .iter()
            .filter(|_| self.doubt.is_none())
            .filter_map(|person| person.user.zip(person.entry))
        {
            let known = policy.people.get(&user.email).cloned().unwrap_or_default();
            let mut set =
                |field, setting| edits.push(Edit::set(&["people", &user.email, field], setting));
            match entry.job.as_deref().map(|title| {
                jobs.keys()
                    .find(|job| text::squash(job) == text::squash(title))
                    .ok_or(title)
            }) {
                Some(Ok(job)) if known.job.as_deref() != Some(job) => {
                    set("job", Setting::typed(job))
                }
                Some(Err(title)) => _ = strange.insert(title),
                _ => {}
            }
            if let Some(last) = entry
                .end_date
                .map(Day)
                .filter(|last| known.end_date != Some(*last))
            {
                set("end_date", Setting::Day(last));
            }
        }
        (edits, strange)
    }
}
