//! `fivekeep.toml`: the account's own rules and decisions, which the API cannot know.

mod contract;
mod day;
mod edit;
mod environment;
mod layout;
mod leavers;
mod merge;
mod notes;
mod owners;
mod parse;
mod roles;
mod temporary;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub use self::contract::{Commitment, Contract, Exact, Pricing};
pub use self::day::Day;
pub use self::edit::{Edit, Setting, edited};
pub use self::environment::{Environment, Label};
pub use self::leavers::Offboarding;
pub use self::merge::merged;
pub use self::notes::*;
pub use self::owners::{OwnerTable, Ownership};
pub use self::parse::{invalid, is_bare_address};
pub use self::temporary::TemporaryGrant;
use crate::account::{
    Account, AccountId, Connection, Destination, DestinationId, Key, Object, User,
};
use crate::asset;
use crate::error::{Error, Result};

pub const VERSION: u32 = 1;

/// The job of those who should only view prod.
pub const ANALYST: &str = "analyst";

static DEFAULT_JOBS: LazyLock<BTreeMap<String, Job>> =
    LazyLock::new(|| asset::table(include_str!("../../assets/jobs.toml"), "jobs"));

/// Unknown keys are refused: a misspelt `break_glass` must not quietly protect nobody.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    version: Option<u32>,
    /// The only account that it may be used for.
    pub account: Option<AccountId>,
    /// Whether an identity provider owns the users and teams. `None` until someone has answered.
    pub scim: Option<bool>,
    /// Whether the Fivetran plan has teams.
    pub teams: Option<bool>,
    /// The addresses of the administrators who are kept for emergencies.
    pub break_glass: Vec<String>,
    /// The addresses of the logins that a program uses.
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
    /// Whom fivekeep has offboarded, by address.
    pub left: ByName<Offboarding>,
    pub keys: ByName<KeyNote>,
    pub lakes: ByName<LakeNote>,
    /// By the name of a custom role.
    roles: ByName<roles::RoleNote>,
    /// Other names for the teams that fivekeep creates, by the name that it would give them.
    pub team_names: ByName<String>,
    /// Jobs of its own, which add to the default ones or replace them.
    jobs: BTreeMap<String, Job>,
    /// By a label for people, which names who holds it and where.
    pub temporary: BTreeMap<String, TemporaryGrant>,
    /// By the name of what is attested.
    pub attestations: BTreeMap<String, Attestation>,
    pub exceptions: Vec<Exception>,
}

/// The limits at which the checks report.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub dormant_days: u32,
    pub invitation_days: u32,
    /// How long a role must have changed nothing to count as unused.
    pub unused_days: u32,
    pub min_admins: usize,
    pub max_admins: usize,
    pub key_unused_days: u32,
    pub key_rotation_days: u32,
    /// How long before a key expires it is reported.
    pub key_expiry_days: u32,
    pub lake_rotation_days: u32,
    /// The longest time between two access reviews.
    pub review_days: u32,
    /// One connection's share of the whole cost.
    pub dominant_percent: u32,
    /// A jump is a rise in paid MAR of this much that also costs `jump_usd` more.
    pub jump_percent: u32,
    pub jump_usd: Exact,
    /// Dollars a month from which a connection needs a recorded owner.
    pub expensive_usd: Exact,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            dormant_days: 90,
            invitation_days: 30,
            unused_days: 90,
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

/// Whether a list has a name, in any letter case and with any spaces around it.
fn is_listed(entries: &[String], name: &str) -> bool {
    entries
        .iter()
        .any(|entry| entry.trim().eq_ignore_ascii_case(name))
}

impl Policy {
    /// A policy must never be applied to an account that it was not written for.
    pub fn ensure_for(&self, account: &Account) -> Result<()> {
        let Some(id) = &self.account else {
            return Ok(());
        };
        if account.id.as_str().is_empty() || account.id == *id {
            return Ok(());
        }
        let message = format!(
            "it is the policy of account {id}, but this key belongs to {} ({})",
            account.name, account.id
        );
        Err(Error::input(message).hint("Choose the right one with --policy or --profile."))
    }

    pub fn uses_scim(&self) -> bool {
        self.scim == Some(true)
    }

    /// Whether teams can be used. What the account shows outweighs what the policy says.
    pub fn has_teams(&self, account: &Account) -> bool {
        !account.teams_refused && (self.teams != Some(false) || !account.teams.is_empty())
    }

    pub fn is_break_glass(&self, user: &User) -> bool {
        is_listed(&self.break_glass, &user.email)
    }

    pub fn is_service(&self, user: &User) -> bool {
        user.service_account || is_listed(&self.service_users, &user.email)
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
        // Making the name is the slow part, and most policies have no such notes.
        if self.connections.is_empty() {
            return None;
        }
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
        is_listed(&self.terraform, name)
    }

    /// Whether Terraform uses the key, by the `terraform` list or by the key's notes.
    pub fn runs_terraform(&self, key: &Key) -> bool {
        let system = self.key(key).and_then(|note| note.system.as_ref());
        system.is_some_and(|system| system.to_lowercase().contains("terraform"))
            || self.is_terraform(&key.name)
            || self.is_terraform(key.id.as_str())
    }

    pub fn job(&self, name: &str) -> Option<&Job> {
        self.jobs.get(name).or_else(|| DEFAULT_JOBS.get(name))
    }

    pub fn label(&self, account: &Account, id: &DestinationId) -> Label {
        let Some(destination) = account.destinations.get(id) else {
            return Label::Unlabelled;
        };
        if let Some(note) = self.destination(destination)
            && let Some(environment) = note.environment
        {
            return Label::Confirmed(environment);
        }
        Environment::guess(&destination.name).map_or(Label::Unlabelled, Label::Guessed)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::account::sample;

    #[test]
    fn addresses_match_in_any_case_and_dates_in_either_form() {
        let source = "
            break_glass = ['BOSS@t.example']
            [people.'Me@T.example']
            end_date = 2026-01-02
            [people.'boss@t.example']
            end_date = '2026-01-02'
        ";
        let policy = Policy::parse(source).unwrap();
        let account = sample::account();
        assert!(policy.is_break_glass(account.user("boss")));
        assert_eq!(
            policy.people.get("me@t.example").unwrap(),
            policy.people.get("boss@t.example").unwrap()
        );
    }

    #[test]
    fn another_accounts_policy_is_refused() {
        let account = sample::account();
        let theirs = Policy::parse("account = 'other'").unwrap();
        let ours = Policy::parse("account = 'acct'").unwrap();
        assert!(theirs.ensure_for(&account).is_err());
        assert!(ours.ensure_for(&account).is_ok());
    }
}
