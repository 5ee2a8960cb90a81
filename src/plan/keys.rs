//! Proposals for system keys: create, narrow, quarantine, replace, rotate and delete.

use std::{fmt, sync::LazyLock};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Change, Proof, Proposal, Task};
use crate::{
    account::{Account, DestinationId, Key, Permit, Rule},
    error::{Error, Result},
    policy::{KeyNote, Policy},
};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::EnumIter,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Expiry {
    SixMonths,
    ThreeMonths,
    OneMonth,
    OneWeek,
    Never,
}

impl Expiry {
    /// Roughly when a key made at `start` expires. Fivetran sets the exact time.
    pub fn from(self, start: Timestamp) -> Option<Timestamp> {
        let days = match self {
            Self::OneWeek => 7,
            Self::OneMonth => 30,
            Self::ThreeMonths => 91,
            Self::SixMonths => 182,
            Self::Never => return None,
        };
        start
            .checked_add(SignedDuration::from_hours(24 * days))
            .ok()
    }
}

impl fmt::Display for Expiry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OneWeek => "expires in a week",
            Self::OneMonth => "expires in a month",
            Self::ThreeMonths => "expires in three months",
            Self::SixMonths => "expires in six months",
            Self::Never => "never expires",
        })
    }
}

/// Where a new secret goes. It is chosen before the request is sent, because Fivetran gives the secret only once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sink {
    Show,
    Keyring,
    /// A command line, run without a shell, that reads `key:secret` from its standard input.
    Command(String),
}

impl fmt::Display for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Show => f.write_str("the secret is shown once"),
            Self::Keyring => f.write_str("the secret goes to the keyring"),
            Self::Command(command) => write!(f, "the secret is piped to `{command}`"),
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct Preset {
    pub id: String,
    pub title: String,
    #[serde(default)]
    pub scoped: bool,
    read: Vec<String>,
    #[serde(default)]
    manage: Vec<String>,
}

pub static PRESETS: LazyLock<Vec<Preset>> =
    LazyLock::new(|| crate::asset::table(include_str!("../../assets/key-presets.toml"), "preset"));

impl Preset {
    pub fn rules(&self, only: Option<&DestinationId>) -> Vec<Rule> {
        let wanted = self
            .read
            .iter()
            .map(|resource| (resource, Permit::Read))
            .chain(
                self.manage
                    .iter()
                    .map(|resource| (resource, Permit::Manage)),
            );
        let rule = |(resource, permit): (&String, Permit)| match (only, Rule::new(resource, permit))
        {
            (Some(id), rule) if resource == "DESTINATION" => Rule {
                ids: [id.to_string()].into(),
                ..rule
            },
            (Some(id), rule) => Rule {
                destinations: [id.clone()].into(),
                ..rule
            },
            (None, rule) => rule,
        };
        wanted.map(rule).collect()
    }
}

/// The key's own rules, with nothing above `most`.
pub fn capped(key: &Key, most: &Permit) -> Vec<Rule> {
    key.rules()
        .iter()
        .map(|rule| Rule {
            permit: most.min(&rule.permit).clone(),
            ..rule.clone()
        })
        .collect()
}

/// All that has to be decided before a key is made.
#[derive(Clone, Debug)]
pub struct NewKey {
    pub name: String,
    pub rules: Vec<Rule>,
    pub expiry: Expiry,
    pub sink: Sink,
}

/// Whether Fivetran will take this name, and whether a lost reply could be settled by it.
pub fn vet_name(account: &Account, name: &str) -> Result<()> {
    let word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if name.is_empty() || !name.chars().all(word) || name.starts_with(|c: char| c.is_ascii_digit())
    {
        return Err(Error::input(
            "a key's name is letters, digits and underscores, and does not start with a digit",
        ));
    }
    if account
        .keys
        .values()
        .any(|key| key.name.eq_ignore_ascii_case(name))
    {
        return Err(Error::input(format!("there is already a key named {name}")));
    }
    Ok(())
}

pub fn successor_name(account: &Account, key: &Key) -> String {
    let stem = key
        .name
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix("_v")
        .unwrap_or(&key.name);
    super::free_name(
        |n| format!("{stem}_v{}", n + 1),
        |name| account.keys.values().any(|key| key.name == name),
    )
}

pub fn create(
    NewKey {
        name,
        rules,
        expiry,
        sink,
    }: NewKey,
) -> Proposal {
    let title = format!("Create key {name}");
    Proposal::new(
        title,
        vec![Change::CreateKey {
            key: format!("new:{name}").into(),
            name,
            rules,
            expiry,
            sink,
        }],
    )
}

pub fn set_rules(key: &Key, to: Vec<Rule>) -> Proposal {
    let verb = if to.iter().all(|rule| rule.permit == Permit::None) {
        "Quarantine"
    } else {
        "Narrow"
    };
    Proposal::new(
        format!("{verb} key {}", key.name),
        vec![Change::SetKeyRules {
            key: key.id.clone(),
            from: key.rules().to_vec(),
            to,
        }],
    )
}

pub fn quarantine(key: &Key) -> Proposal {
    set_rules(key, capped(key, &Permit::None))
}

pub fn delete(key: &Key) -> Proposal {
    Proposal::new(
        format!("Delete key {}", key.name),
        vec![Change::DeleteKey {
            key: key.id.clone(),
            name: key.name.clone(),
        }],
    )
}

fn user_of(policy: &Policy, key: &Key) -> (String, String) {
    let KeyNote {
        system, stored_in, ..
    } = policy.key(key).cloned().unwrap_or_default();
    let how = stored_in.map_or(
        "Put the new secret where the old one is kept.".into(),
        |place| format!("The old secret is kept in {place}."),
    );
    (
        system.unwrap_or_else(|| format!("whatever uses {}", key.name)),
        how,
    )
}

pub fn rotate(policy: &Policy, key: &Key, expiry: Expiry, sink: Sink) -> Proposal {
    let (system, how) = user_of(policy, key);
    let task = Task::new(
        format!("Give the new secret of {} to {system}", key.name),
        how,
    );
    Proposal {
        tasks: vec![task],
        ..Proposal::new(
            format!("Rotate key {}", key.name),
            vec![Change::RotateKey {
                key: key.id.clone(),
                expiry,
                sink,
            }],
        )
    }
}

/// Make before break: the old key keeps working until someone has switched its system over and retires it.
pub fn replace(policy: &Policy, old: &Key, new: NewKey) -> Proposal {
    let (system, how) = user_of(policy, old);
    let switch = Task::new(format!("Switch {system} over to the key {}", new.name), how);
    let how = "Once its last use stops moving, quarantine it on the Keys tab, and delete it when nothing has broken.";
    let retire = Task {
        proof: Proof::Changes(delete(old).changes),
        ..Task::new(format!("Retire the key {}", old.name), how)
    };
    Proposal {
        title: format!("Replace key {} with {}", old.name, new.name),
        tasks: vec![switch, retire],
        ..create(new)
    }
}
