//! What an operation writes into the policy.

use std::fmt;

use itertools::Itertools;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Document;
use crate::facts::WhyLeft;
use crate::policy::{
    Attestation, Day, Edit, Environment, KeyNote, Offboarding, OwnerTable, PersonNote, Policy,
    Setting, TemporaryGrant,
};

/// These are all that a plan can do to the policy, so that no plan file can loosen the guards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum PolicyEdit {
    KeyNotes {
        /// The key's name.
        key: String,
        system: Option<String>,
        owner: Option<String>,
        stored_in: Option<String>,
    },
    Owner {
        table: OwnerTable,
        entry: String,
        from: Option<String>,
        to: Option<String>,
    },
    Person {
        address: String,
        from: PersonNote,
        to: PersonNote,
    },
    Temporary {
        label: String,
        from: Option<Box<TemporaryGrant>>,
        to: Option<Box<TemporaryGrant>>,
    },
    /// Puts someone on the list of leavers.
    Leave {
        address: String,
        offboarding: Offboarding,
    },
    /// Takes these offboardings back, and no others.
    Return {
        address: String,
        offboardings: Vec<Offboarding>,
    },
    Label {
        /// Its name.
        destination: String,
        from: Option<Environment>,
        to: Option<Environment>,
    },
    /// The run saves a document beside the policy, and the policy notes that.
    Document {
        document: Document,
        by: String,
        day: Day,
    },
}

fn text(value: &Option<String>) -> Setting {
    value.clone().map_or(Setting::Unset, Setting::Text)
}

impl PolicyEdit {
    /// A grant must never be made without its end on record. All else waits until it is made.
    pub fn comes_before_the_writes(&self) -> bool {
        matches!(self, Self::Temporary { to: Some(_), .. })
    }

    /// Why it no longer fits `policy`: what it replaces has been changed since.
    pub fn why_stale(&self, policy: &Policy) -> Option<String> {
        fn fits<T: PartialEq>(now: T, from: T, to: T) -> bool {
            from == to || now == from || now == to
        }
        let (is_current, what) = match self {
            Self::Owner {
                table,
                entry,
                from,
                to,
            } => {
                let now = policy.owner_under(*table, entry).map(|owner| owner.trim());
                (
                    fits(now, from.as_deref(), to.as_deref()),
                    format!("the owner of {entry}"),
                )
            }
            Self::Person { address, from, to } => {
                let now = policy.people.get(address).cloned().unwrap_or_default();
                let is_current = fits(&now.job, &from.job, &to.job)
                    && fits(&now.domain, &from.domain, &to.domain)
                    && fits(now.end_date, from.end_date, to.end_date);
                (is_current, format!("what the policy says of {address}"))
            }
            Self::Label {
                destination,
                from,
                to,
            } => {
                let now = policy
                    .destinations
                    .get(destination)
                    .and_then(|note| note.environment);
                (fits(now, *from, *to), format!("the label of {destination}"))
            }
            Self::KeyNotes {
                key,
                system,
                owner,
                stored_in,
            } => {
                let now = policy.keys.get(key).cloned().unwrap_or_default();
                let fields = [
                    (now.system, system),
                    (now.owner, owner),
                    (now.stored_in, stored_in),
                ];
                (
                    fields.iter().all(|(now, to)| fits(now, &None, to)),
                    format!("what the policy says of the key {key}"),
                )
            }
            // A term that is gone may have been made permanent, so its removal is not "already so".
            Self::Temporary { label, from, to } => {
                let now = policy.temporary.get(label);
                (
                    now == from.as_deref() || (now.is_some() && now == to.as_deref()),
                    format!("the temporary grant \"{label}\""),
                )
            }
            Self::Leave { .. } | Self::Return { .. } | Self::Document { .. } => return None,
        };
        (!is_current).then(|| format!("{what} has been changed since this was planned"))
    }

    /// The term that it adds, changes or removes.
    pub fn term(&self) -> Option<&TemporaryGrant> {
        match self {
            Self::Temporary { from, to, .. } => to.as_deref().or(from.as_deref()),
            _ => None,
        }
    }

    /// Whether it takes away this reason to count someone as a leaver.
    pub fn lifts(&self, person: &str, why: &WhyLeft, today: Date) -> bool {
        match (self, why) {
            (Self::Return { offboardings, .. }, WhyLeft::Offboarded(offboarding)) => {
                offboardings.contains(offboarding)
            }
            (Self::Person { address, from, to }, WhyLeft::PastLastDay(day)) => {
                address.eq_ignore_ascii_case(person)
                    && from.end_date == Some(*day)
                    && to.end_date.is_none_or(|later| later.0 >= today)
            }
            _ => false,
        }
    }

    /// Notes on a key stay when the key goes, and a document stays too.
    pub fn inverse(&self) -> Option<Self> {
        Some(match self.clone() {
            Self::KeyNotes { .. } | Self::Document { .. } => return None,
            Self::Leave {
                address,
                offboarding,
            } => Self::Return {
                address,
                offboardings: vec![offboarding],
            },
            Self::Return {
                address,
                mut offboardings,
            } => Self::Leave {
                address,
                offboarding: offboardings.pop()?,
            },
            Self::Label {
                destination,
                from,
                to,
            } => Self::Label {
                destination,
                from: to,
                to: from,
            },
            Self::Owner {
                table,
                entry,
                from,
                to,
            } => Self::Owner {
                table,
                entry,
                from: to,
                to: from,
            },
            Self::Person { address, from, to } => Self::Person {
                address,
                from: to,
                to: from,
            },
            Self::Temporary { label, from, to } => Self::Temporary {
                label,
                from: to,
                to: from,
            },
        })
    }

    /// Makes it in memory, to see the policy as a plan would leave it.
    pub fn project(&self, policy: &mut Policy) {
        match self.clone() {
            Self::KeyNotes {
                key,
                system,
                owner,
                stored_in,
            } => {
                *policy.keys.entry(&key) = KeyNote {
                    system,
                    owner,
                    stored_in,
                };
            }
            Self::Owner {
                table, entry, to, ..
            } => policy.set_owner(table, &entry, to),
            Self::Leave {
                address,
                offboarding,
            } => policy.left.set(&address, Some(offboarding)),
            Self::Return { address, .. } => policy.left.set(&address, None),
            Self::Label {
                destination, to, ..
            } => policy.destinations.entry(&destination).environment = to,
            Self::Document { document, by, day } => match document.attestation() {
                Some(name) => {
                    let attestation = Attestation {
                        by,
                        date: day,
                        note: None,
                    };
                    policy.attestations.insert(name.to_owned(), attestation);
                }
                None => policy.adopted = policy.adopted.or(Some(day)),
            },
            Self::Person { address, to, .. } => *policy.people.entry(&address) = to,
            Self::Temporary { label, to, .. } => {
                policy.temporary.remove(&label);
                policy.temporary.extend(to.map(|grant| (label, *grant)));
            }
        }
    }

    /// What makes it in a file that holds `policy`.
    pub fn edits(&self, policy: &Policy) -> Vec<Edit> {
        match self {
            Self::KeyNotes {
                key,
                system,
                owner,
                stored_in,
            } => {
                let mut fields = vec![
                    ("system", text(system)),
                    ("owner", text(owner)),
                    ("stored_in", text(stored_in)),
                ];
                fields.retain(|(_, setting)| *setting != Setting::Unset);
                set_fields("keys", key, fields)
            }
            Self::Owner {
                table, entry, to, ..
            } => set_fields(&table.to_string(), entry, [("owner", text(to))]),
            Self::Person { address, from, to } => {
                let settings = |note: &PersonNote| {
                    [
                        ("job", text(&note.job)),
                        ("domain", text(&note.domain)),
                        (
                            "end_date",
                            note.end_date.map_or(Setting::Unset, Setting::Day),
                        ),
                    ]
                };
                let before = settings(from);
                let changed = settings(to)
                    .into_iter()
                    .filter(|field| !before.contains(field));
                set_fields("people", address, changed)
            }
            Self::Temporary {
                label,
                to: Some(grant),
                ..
            } => set_fields("temporary", label, grant.settings()),
            Self::Temporary { label, .. } => vec![Edit::set(&["temporary", label], Setting::Unset)],
            Self::Leave {
                address,
                offboarding,
            } => match policy.left.get(address) {
                Some(_) => Vec::new(),
                None => set_fields("left", address, offboarding.settings()),
            },
            Self::Return {
                address,
                offboardings,
            } => {
                let listed = policy.left.get(address);
                let is_meant = listed.is_some_and(|listed| offboardings.contains(listed));
                Vec::from_iter(is_meant.then(|| Edit::set(&["left", address], Setting::Unset)))
            }
            Self::Label {
                destination, to, ..
            } => {
                let environment = text(&to.map(|environment| environment.to_string()));
                set_fields("destinations", destination, [("environment", environment)])
            }
            Self::Document { document, by, day } => document.noted_in(policy, by, *day),
        }
    }
}

fn set_fields<'a>(
    table: &str,
    entry: &str,
    fields: impl IntoIterator<Item = (&'a str, Setting)>,
) -> Vec<Edit> {
    let set = |(field, setting)| Edit::set(&[table, entry, field], setting);
    fields.into_iter().map(set).collect()
}

fn values<'a>(fields: impl IntoIterator<Item = (&'a str, &'a Option<String>)>) -> String {
    let given = fields
        .into_iter()
        .filter_map(|(field, value)| Some(format!("{field} = {:?}", value.as_ref()?)));
    let values = given.format(", ").to_string();
    if values.is_empty() {
        "nothing".into()
    } else {
        values
    }
}

impl fmt::Display for PolicyEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::KeyNotes {
                key,
                system,
                owner,
                stored_in,
            } => {
                let values = values([
                    ("system", system),
                    ("owner", owner),
                    ("stored_in", stored_in),
                ]);
                write!(f, "Set {values} under [keys.{key}]")
            }
            Self::Owner {
                table, entry, to, ..
            } => write!(f, "Set {} under [{table}.{entry}]", values([("owner", to)])),
            Self::Person { address, to, .. } => {
                let end_date = to.end_date.map(|day| day.to_string());
                let values = values([
                    ("job", &to.job),
                    ("domain", &to.domain),
                    ("end_date", &end_date),
                ]);
                write!(f, "Set {values} for {address}")
            }
            Self::Temporary {
                label,
                from,
                to: Some(grant),
            } => {
                let standing = grant
                    .before
                    .as_ref()
                    .map_or("no role", |role| role.as_str());
                match from {
                    None => write!(f, "Record, before the write: {label}, and then {standing}"),
                    Some(_) => write!(f, "Record that {standing} follows {label}"),
                }
            }
            Self::Temporary { label, .. } => write!(f, "Remove the record of {label}"),
            Self::Leave { address, .. } => write!(f, "Record that {address} has left"),
            Self::Return { address, .. } => write!(f, "Take {address} off the list of leavers"),
            Self::Label {
                destination,
                to: Some(to),
                ..
            } => write!(f, "Label {destination} as {to}"),
            Self::Label { destination, .. } => write!(f, "Remove the label of {destination}"),
            Self::Document { document, .. } => {
                write!(f, "Save {}", crate::text::list(document.file_names()))
            }
        }
    }
}
