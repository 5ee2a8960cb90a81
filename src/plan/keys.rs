//! System keys: their presets and names, and what creating, replacing and rotating one take.

use std::sync::LazyLock;

use jiff::civil::Date;
use serde::Deserialize;

use super::proposal::Proposal;
use super::{
    Change, Expiry, NewKey, Operation, PolicyEdit, Proof, Sink, Task, TaskKind, free_name,
};
use crate::account::{Account, DestinationId, Key, Permit, Rule, stand_in};
use crate::asset;
use crate::error::{Error, Result};
use crate::policy::{KeyNote, Policy};

#[derive(Debug, PartialEq, Deserialize)]
pub struct Preset {
    pub id: String,
    pub title: String,
    /// It is for one destination.
    #[serde(default)]
    pub scoped: bool,
    /// Parts of the names of systems that it is meant for, in lower case.
    #[serde(default)]
    systems: Vec<String>,
    /// Resource types.
    read: Vec<String>,
    #[serde(default)]
    manage: Vec<String>,
}

pub static PRESETS: LazyLock<Vec<Preset>> =
    LazyLock::new(|| asset::table(include_str!("../../assets/key-presets.toml"), "preset"));

impl Preset {
    pub fn rules(&self, only: Option<&DestinationId>) -> Vec<Rule> {
        let read = self
            .read
            .iter()
            .map(|resource| Rule::new(resource, Permit::Read));
        let manage = self
            .manage
            .iter()
            .map(|resource| Rule::new(resource, Permit::Manage));
        let mut rules: Vec<Rule> = read.chain(manage).collect();
        let Some(destination) = only else {
            return rules;
        };
        for rule in &mut rules {
            if rule.resource == "DESTINATION" {
                rule.ids.insert(destination.to_string());
            } else {
                rule.destinations.insert(destination.clone());
            }
        }
        rules
    }
}

/// The key's own rules, with nothing above `most`.
pub fn capped(key: &Key, most: &Permit) -> Vec<Rule> {
    let cap = |rule: &Rule| Rule {
        permit: most.min(&rule.permit).clone(),
        ..rule.clone()
    };
    key.rules().iter().map(cap).collect()
}

pub fn quarantine(key: &Key) -> Operation {
    Operation::set_key_rules(key, capped(key, &Permit::None))
}

/// Whether Fivetran will take this name, and whether a lost reply could be settled by it.
pub fn vet_name(account: &Account, name: &str) -> Result<()> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if name.is_empty()
        || !name.chars().all(is_word)
        || name.starts_with(|c: char| c.is_ascii_digit())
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
    let unnumbered = key.name.trim_end_matches(|c: char| c.is_ascii_digit());
    let stem = unnumbered.strip_suffix("_v").unwrap_or(&key.name);
    let is_taken = |name: &str| account.keys.values().any(|key| key.name == name);
    free_name(|n| format!("{stem}_v{}", n + 1), is_taken)
}

pub(super) fn create(new: &NewKey) -> Proposal {
    let NewKey {
        name,
        rules,
        expiry,
        sink,
    } = new.clone();
    let key = stand_in(&name);
    Proposal::of([Change::CreateKey {
        key,
        name,
        rules,
        expiry,
        sink,
    }])
}

pub(super) fn deletion(key: &Key) -> Change {
    Change::DeleteKey {
        key: key.id.clone(),
        name: key.name.clone(),
    }
}

fn system_of(note: &KeyNote, key: &Key) -> String {
    note.system
        .clone()
        .unwrap_or_else(|| format!("whatever uses {}", key.name))
}

fn where_to_put_secret(note: &KeyNote) -> String {
    match &note.stored_in {
        Some(place) => format!("The old secret is kept in {place}."),
        None => "Put the new secret where the old one is kept.".into(),
    }
}

pub(super) fn rotate(policy: &Policy, key: &Key, expiry: Expiry, sink: &Sink) -> Proposal {
    let note = policy.key(key).cloned().unwrap_or_default();
    let deliver = Task::new(
        TaskKind::DeliverSecret(key.id.clone()),
        format!(
            "Give the new secret of {} to {}",
            key.name,
            system_of(&note, key)
        ),
        where_to_put_secret(&note),
    );
    let rotation = Change::RotateKey {
        key: key.id.clone(),
        expiry,
        sink: sink.clone(),
    };
    Proposal {
        tasks: vec![deliver],
        ..Proposal::of([rotation])
    }
}

/// Make before break: the old key keeps working until someone has switched its system over and
/// retires it.
pub(super) fn replace(policy: &Policy, old: &Key, new: &NewKey) -> Proposal {
    let note = policy.key(old).cloned().unwrap_or_default();
    let switch = Task::new(
        TaskKind::SwitchOver(old.id.clone(), new.name.clone()),
        format!(
            "Switch {} over to the key {}",
            system_of(&note, old),
            new.name
        ),
        where_to_put_secret(&note),
    );
    let retire = Task::new(
        TaskKind::RetireKey(old.id.clone()),
        format!("Retire the key {}", old.name),
        "Once its last use stops moving, quarantine it on the Keys tab, and delete it when \
         nothing has broken.",
    );
    let mut proposal = create(new);
    proposal.tasks = vec![
        switch,
        retire.proven_by(Proof::Changes(vec![deletion(old)])),
    ];
    // The successor belongs to the same system.
    if note != KeyNote::default() {
        let KeyNote {
            system,
            owner,
            stored_in,
        } = note;
        let key = new.name.clone();
        proposal.policy_edits.push(PolicyEdit::KeyNotes {
            key,
            system,
            owner,
            stored_in,
        });
    }
    proposal
}

pub(super) fn retire(key: &Key, today: Date) -> Proposal {
    let delete = Task::new(
        TaskKind::RetireKey(key.id.clone()),
        format!("Delete the quarantined key {}", key.name),
        "If nothing has broken, delete it on the Keys tab. If something has, undo the run.",
    );
    let quarantine = Change::SetKeyRules {
        key: key.id.clone(),
        from: key.rules().to_vec(),
        to: capped(key, &Permit::None),
    };
    Proposal {
        tasks: vec![
            delete
                .proven_by(Proof::Changes(vec![deletion(key)]))
                .due_after_quarantine(today),
        ],
        ..Proposal::of([quarantine])
    }
}

/// The key's own rules, with users and teams only read.
pub fn without_appointing(key: &Key) -> Vec<Rule> {
    let mut rules = key.rules().to_vec();
    for rule in rules.iter_mut().filter(|rule| rule.appoints()) {
        rule.permit = Permit::Read;
    }
    rules
}

impl Preset {
    /// Whether the system's name suggests this preset.
    pub fn suits(&self, system: &str) -> bool {
        let system = system.to_lowercase();
        self.systems.iter().any(|word| system.contains(word))
    }

    /// Whether it gives nothing that the key lacks. Narrowing must never widen.
    pub fn is_within(&self, key: &Key) -> bool {
        let is_held = |wanted: &Rule| {
            let mut general = key.rules().iter().filter(|rule| rule.is_general());
            general.any(|rule| rule.resource == wanted.resource && rule.permit >= wanted.permit)
        };
        self.rules(None).iter().all(is_held) && key.rules().iter().all(|rule| rule.is_general())
    }
}
