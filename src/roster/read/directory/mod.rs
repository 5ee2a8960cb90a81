//! People and groups, read live from an identity provider, as the roster that a file would give.
//!
//! A short read would look like a mass departure, so any failure fails the whole.

mod api;
mod entra;
mod google;
mod okta;
pub mod settings;
mod signing;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use secrecy::{ExposeSecret, SecretString};
use settings::{Directory, Provider};

use crate::error::{Error, Result};
use crate::roster::address::address;
use crate::roster::{Roster, RosterRow, Status};
use crate::secret::scrub;
use crate::{asset, text};

/// How to set a provider up, with the least permissions.
pub fn directory_guide(provider: Provider) -> String {
    let mut guides: HashMap<Provider, String> =
        asset::table(include_str!("../../../../assets/directories.toml"), "guide");
    guides.remove(&provider).unwrap_or_default()
}

/// Only the groups that are named as one of `teams` are read.
pub async fn read_directory(
    settings: &Directory,
    secret: &SecretString,
    teams: &[String],
) -> Result<Roster> {
    let mut people = People {
        teams: teams.iter().map(|name| name.to_lowercase()).collect(),
        ..People::default()
    };
    let outcome = match settings.provider {
        Provider::Okta => okta::read(settings, secret, &mut people).await,
        Provider::Entra => entra::read(settings, secret, &mut people).await,
        Provider::Google => google::read(settings, secret, &mut people).await,
    };
    let name = settings.provider.name();
    outcome.map_err(|error| {
        let message = scrub(&error.message, &[secret.expose_secret()]);
        Error { message, ..error }.about(name)
    })?;
    if settings.provider == Provider::Okta {
        people.settle_shared_addresses();
    }
    Ok(Roster {
        origin: name.into(),
        is_directory: true,
        entries: people.entries,
        groups: people.groups,
        warnings: people.warnings,
        ..Roster::default()
    })
}

/// What has been read so far.
#[derive(Default)]
struct People {
    /// The names of the groups to read, in lower case.
    teams: HashSet<String>,
    entries: Vec<RosterRow>,
    /// In `entries`, by the provider's id.
    positions: HashMap<String, usize>,
    groups: Vec<String>,
    warnings: Vec<String>,
}

impl People {
    /// Someone who is listed twice has changed between two lists, and the later one holds.
    fn add(&mut self, id: String, entry: RosterRow) {
        if let Some(earlier) = self.get_mut(&id) {
            *earlier = entry;
            return;
        }
        self.positions.insert(id, self.entries.len());
        self.entries.push(entry);
    }

    fn get_mut(&mut self, id: &str) -> Option<&mut RosterRow> {
        self.entries.get_mut(*self.positions.get(id)?)
    }

    /// For Okta, where the aliases are e-mail addresses. One that is nobody's login is its holders'
    /// own, and says nothing sure if some of them have gone and others have not.
    fn settle_shared_addresses(&mut self) {
        let logins: HashSet<String> = self
            .entries
            .iter()
            .flat_map(|entry| entry.addresses.clone())
            .collect();
        let claims = self.entries.iter().flat_map(|entry| {
            entry
                .aliases
                .iter()
                .map(|email| (email.clone(), matches!(entry.status, Status::Gone(_))))
        });
        let mut disputed = claims.into_group_map();
        disputed.retain(|email, gone| !logins.contains(email) && !gone.iter().all_equal());
        for entry in &mut self.entries {
            let is_own =
                |email: &mut String| !logins.contains(email) && !disputed.contains_key(email);
            let own = entry.aliases.extract_if(.., is_own).collect_vec();
            entry.addresses.splice(0..0, own);
        }
        self.entries
            .extend(disputed.into_keys().sorted().map(|email| RosterRow {
                addresses: vec![email],
                status: Status::Unclear(
                    "both a user who is active and one who is not have this e-mail".into(),
                ),
                ..RosterRow::default()
            }));
    }

    fn ensure_some(&self, hint: &str) -> Result<()> {
        if self
            .entries
            .iter()
            .all(|entry| entry.addresses.is_empty() && entry.aliases.is_empty())
        {
            return Err(Error::unfinished(
                "it lists nobody with an address, which is not believed",
            )
            .hint(hint));
        }
        Ok(())
    }

    fn wants_group(&self, name: &str) -> bool {
        self.teams.contains(&name.to_lowercase())
    }

    /// `members` is `None` for a group that was deleted after it was listed.
    fn add_group(&mut self, name: &str, members: Option<Vec<String>>) {
        let Some(members) = members else {
            return self.warnings.push(format!(
                "the group {name} was deleted while it was being read"
            ));
        };
        self.groups.push(name.into());
        for id in members {
            if let Some(entry) = self.get_mut(&id) {
                entry.groups.push(name.into());
            }
        }
    }

    fn set_assigned(&mut self, ids: &HashSet<String>) -> Result<()> {
        if ids.is_empty() {
            return Err(Error::unfinished(
                "nobody is assigned to the application, which is not believed",
            )
            .hint("Check --app."));
        }
        for (id, position) in &self.positions {
            self.entries[*position].is_assigned = Some(ids.contains(id));
        }
        Ok(())
    }
}

fn addresses<'a>(cells: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    cells.into_iter().filter_map(|cell| address(cell)).collect()
}

/// A time that makes no sense costs only the count of days.
fn day(time: Option<&String>) -> Option<Date> {
    time?.parse::<Timestamp>().ok().map(text::day)
}

fn required<'a>(setting: &'a Option<String>, flag: &str) -> Result<&'a str> {
    setting.as_deref().ok_or_else(|| {
        Error::input(format!("it needs {flag}")).hint("Give it to `fivekeep directory`.")
    })
}
