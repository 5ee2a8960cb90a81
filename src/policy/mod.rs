//! `fivekeep.toml`: the account's own rules and decisions, which the API cannot know.

mod contract;
mod day;
mod edit;
mod layout;
mod notes;

use std::{collections::BTreeMap, sync::LazyLock};

pub use contract::{Contract, Exact, Pricing};
pub use day::Day;
pub use edit::{Edit, Setting, edited};
pub use notes::*;
use serde::Deserialize;

use crate::{
    account::{Account, AccountId, Connection, Destination, DestinationId, Key, Object, User},
    error::{Error, Result},
    text,
};

pub const VERSION: u32 = 1;

static DEFAULT_JOBS: LazyLock<BTreeMap<String, Job>> =
    LazyLock::new(|| crate::asset::table(include_str!("../../assets/jobs.toml"), "jobs"));

/// Unknown keys are refused: a misspelt `break_glass` must not quietly protect nobody.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    version: Option<u32>,
    pub account: Option<AccountId>,
    /// `None` until someone has answered.
    pub scim: Option<bool>,
    pub teams: Option<bool>,
    pub break_glass: Vec<String>,
    pub service_users: Vec<String>,
    /// The users and keys that Terraform runs as, by address, name or id.
    pub terraform: Vec<String>,
    /// Someone who is no administrator, with whom single sign-on is tried first.
    pub sso_test_user: Option<String>,
    /// Connections and destinations created from this day on need an approval.
    pub adopted: Option<Day>,
    pub cost: Contract,
    pub thresholds: Thresholds,
    pub rules: Rules,
    pub destinations: ByName<PlaceNote>,
    pub connections: ByName<PlaceNote>,
    pub people: ByName<PersonNote>,
    pub keys: ByName<KeyNote>,
    pub lakes: ByName<LakeNote>,
    jobs: BTreeMap<String, Job>,
    pub attestations: BTreeMap<String, Attestation>,
    pub exceptions: Vec<Exception>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub dormant_days: u32,
    pub invitation_days: u32,
    pub min_admins: usize,
    pub max_admins: usize,
    pub key_unused_days: u32,
    pub key_rotation_days: u32,
    pub key_expiry_days: u32,
    pub lake_rotation_days: u32,
    pub review_days: u32,
    pub dominant_percent: u32,
    pub jump_percent: u32,
    pub jump_usd: Exact,
    pub expensive_usd: Exact,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            dormant_days: 90,
            invitation_days: 30,
            min_admins: 2,
            max_admins: 3,
            key_unused_days: 90,
            key_rotation_days: 365,
            key_expiry_days: 14,
            lake_rotation_days: 180,
            review_days: 100,
            dominant_percent: 50,
            jump_percent: 50,
            jump_usd: Exact(100.into()),
            expensive_usd: Exact(500.into()),
        }
    }
}

/// The written rule of step 7. Entries are addresses, team names or jobs.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub create_connections: Vec<String>,
    pub create_destinations: Vec<String>,
    pub approvers: Vec<String>,
}

fn listed(addresses: &[String], user: &User) -> bool {
    addresses
        .iter()
        .any(|address| address.trim().eq_ignore_ascii_case(&user.email))
}

impl Policy {
    pub fn parse(source: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u64>,
        }
        let located = |error: toml::de::Error| {
            let line = error.span().map_or(1, |span| {
                source
                    .bytes()
                    .take(span.start)
                    .filter(|byte| *byte == b'\n')
                    .count()
                    + 1
            });
            Error::input(format!("line {line}: {}", error.message().trim()))
        };
        let Versioned { version } = toml::from_str(source).map_err(located)?;
        Error::unless_readable(version.unwrap_or_default(), VERSION)?;
        let policy: Self = toml::from_str(source).map_err(located)?;
        policy
            .validate()
            .map_err(|(word, problem)| invalid(source, word, &problem))?;
        Ok(policy)
    }

    /// On failure: a word from the offending line, and the problem.
    fn validate(&self) -> Result<(), (&str, String)> {
        let Thresholds {
            min_admins,
            max_admins,
            ..
        } = self.thresholds;
        if min_admins == 0 || min_admins > max_admins {
            return Err((
                "_admins",
                format!("min_admins ({min_admins}) must be from 1 to max_admins ({max_admins})"),
            ));
        }
        if let Some(entry) = self
            .break_glass
            .iter()
            .chain(&self.service_users)
            .find(|entry| !entry.contains('@'))
        {
            return Err((entry, format!("\"{entry}\" is not an e-mail address")));
        }
        self.cost.validate()?;
        let jobs = self.jobs();
        match self
            .people
            .iter()
            .filter_map(|(_, note)| note.job.as_deref())
            .find(|job| !jobs.contains_key(job))
        {
            Some(job) => Err((
                job,
                format!(
                    "there is no job \"{job}\": use {}, or add [jobs.{job}]",
                    text::list(jobs.keys())
                ),
            )),
            None => Ok(()),
        }
    }

    /// A policy must never be applied to an account that it was not written for.
    pub fn ensure_for(&self, account: &Account) -> Result<()> {
        match &self.account {
            Some(id) if !account.id.as_str().is_empty() && *id != account.id => {
                let message = format!(
                    "it is the policy of account {id}, but this key belongs to {} ({})",
                    account.name, account.id
                );
                Err(Error::input(message).hint("Choose the right one with --policy or --profile."))
            }
            _ => Ok(()),
        }
    }

    pub fn uses_scim(&self) -> bool {
        self.scim == Some(true)
    }

    pub fn has_teams(&self, account: &Account) -> bool {
        !account.teams_refused && (self.teams != Some(false) || !account.teams.is_empty())
    }

    pub fn is_break_glass(&self, user: &User) -> bool {
        listed(&self.break_glass, user)
    }

    pub fn is_service(&self, user: &User) -> bool {
        user.service_account || listed(&self.service_users, user)
    }

    /// The administrators who could log in and act today: active, human, invitation accepted.
    pub fn working_admins<'a>(&'a self, account: &'a Account) -> impl Iterator<Item = &'a User> {
        account
            .admins()
            .filter(|user| user.can_log_in() && !self.is_service(user))
    }

    pub fn destination(&self, destination: &Destination) -> Option<&PlaceNote> {
        self.destinations
            .get(&destination.name)
            .or_else(|| self.destinations.get(destination.id.as_str()))
    }

    pub fn connection(&self, account: &Account, connection: &Connection) -> Option<&PlaceNote> {
        self.connections.iter().next()?;
        let name = account.name_of(&Object::Connection(connection.id.clone()));
        self.connections
            .get(&name)
            .or_else(|| self.connections.get(connection.id.as_str()))
    }

    pub fn key(&self, key: &Key) -> Option<&KeyNote> {
        self.keys
            .get(&key.name)
            .or_else(|| self.keys.get(key.id.as_str()))
    }

    pub fn lake(&self, destination: &Destination) -> Option<&LakeNote> {
        self.lakes
            .get(&destination.name)
            .or_else(|| self.lakes.get(destination.id.as_str()))
    }

    pub fn is_terraform(&self, name: &str) -> bool {
        self.terraform
            .iter()
            .any(|identity| identity.trim().eq_ignore_ascii_case(name))
    }

    pub fn job(&self, name: &str) -> Option<&Job> {
        self.jobs.get(name).or_else(|| DEFAULT_JOBS.get(name))
    }

    pub fn label(&self, account: &Account, id: &DestinationId) -> Label {
        let Some(destination) = account.destinations.get(id) else {
            return Label::Unlabelled;
        };
        match self
            .destination(destination)
            .and_then(|note| note.environment)
        {
            Some(environment) => Label::Confirmed(environment),
            None => Environment::guess(&destination.name).map_or(Label::Unlabelled, Label::Guessed),
        }
    }

    pub fn job_of(&self, user: &User) -> Option<&str> {
        self.people.get(&user.email)?.job.as_deref()
    }

    /// The baseline in force: the default jobs, overlaid with the policy's own.
    pub fn jobs(&self) -> BTreeMap<&str, &Job> {
        DEFAULT_JOBS
            .iter()
            .chain(&self.jobs)
            .map(|(name, job)| (name.as_str(), job))
            .collect()
    }
}

/// An error for a value that parses but makes no sense, on the first line that mentions `word`.
pub fn invalid(source: &str, word: &str, problem: &str) -> Error {
    let mentions = |line: &str| !line.trim_start().starts_with('#') && line.contains(word);
    let line = source
        .lines()
        .position(|line| mentions(line) && line.contains(&format!("\"{word}\"")))
        .or_else(|| source.lines().position(mentions));
    Error::input(format!("line {}: {problem}", line.unwrap_or_default() + 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::account::sample;

    fn refusal(source: &str) -> String {
        Policy::parse(source).unwrap_err().message
    }

    #[test]
    fn mistakes_are_refused_with_their_line() {
        assert!(
            refusal("version = 1\n\nbreakglass = []")
                .starts_with("line 3: unknown field `breakglass`")
        );
        assert!(refusal("version = 1\nscim = \"yes\"").starts_with("line 2: invalid type"));
        assert!(
            refusal("[people.\"a@t.example\"]\njob = \"wizard\"")
                .starts_with("line 2: there is no job \"wizard\"")
        );
        assert!(
            refusal("[people.\"a@t.example\"]\nend_date = \"01/02/2026\"").contains("YYYY-MM-DD")
        );
        assert!(
            refusal("\nbreak_glass = [\"dana\"]")
                .starts_with("line 2: \"dana\" is not an e-mail address")
        );
        assert!(refusal("[thresholds]\nmin_admins = 0").starts_with("line 2: min_admins"));
    }

    #[test]
    fn a_newer_version_is_refused_before_its_keys_are_judged() {
        assert!(refusal("version = 2\nnew_thing = true").contains("format version 2"));
    }

    #[test]
    fn addresses_match_in_any_case_and_dates_in_either_form() {
        let policy = Policy::parse("break_glass = ['BOSS@t.example']\n[people.'Me@T.example']\nend_date = 2026-01-02\n[people.'boss@t.example']\nend_date = '2026-01-02'").unwrap();
        let account = sample::account();
        assert!(policy.is_break_glass(account.user("boss")));
        assert_eq!(
            policy.people.get("me@t.example").unwrap(),
            policy.people.get("boss@t.example").unwrap()
        );
    }

    #[test]
    fn another_accounts_policy_is_refused() {
        assert!(
            Policy::parse("account = 'other'")
                .unwrap()
                .ensure_for(&sample::account())
                .is_err()
        );
        assert!(
            Policy::parse("account = 'acct'")
                .unwrap()
                .ensure_for(&sample::account())
                .is_ok()
        );
    }

    #[test]
    fn environments_are_guessed_from_whole_words() {
        assert_eq!(Environment::guess("Finance-PROD"), Some(Environment::Prod));
        assert_eq!(Environment::guess("product_dev"), Some(Environment::Dev));
        assert_eq!(Environment::guess("product"), None);
        assert_eq!(Environment::guess("non_prod"), None);
    }
}
