//! What an operation writes into the policy.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::policy::{Edit, KeyNote, OwnerTable, PersonNote, Policy, Setting, TemporaryGrant};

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
}

fn text(value: &Option<String>) -> Setting {
    value.clone().map_or(Setting::Unset, Setting::Text)
}

impl PolicyEdit {
    /// A grant must never be made without its end on record. All else waits until it is made.
    pub fn comes_before_the_writes(&self) -> bool {
        matches!(self, Self::Temporary { to: Some(_), .. })
    }

    /// Notes on a key stay when the key goes.
    pub fn inverse(&self) -> Option<Self> {
        Some(match self.clone() {
            Self::KeyNotes { .. } => return None,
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
            Self::Person { address, to, .. } => *policy.people.entry(&address) = to,
            Self::Temporary { label, to, .. } => {
                policy.temporary.remove(&label);
                policy.temporary.extend(to.map(|grant| (label, *grant)));
            }
        }
    }

    pub fn edits(&self) -> Vec<Edit> {
        let (table, entry, fields) = match self {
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
                ("keys".to_owned(), key, fields)
            }
            Self::Owner {
                table, entry, to, ..
            } => (table.to_string(), entry, vec![("owner", text(to))]),
            Self::Person { address, to, .. } => {
                let end_date = to.end_date.map_or(Setting::Unset, Setting::Day);
                (
                    "people".to_owned(),
                    address,
                    vec![
                        ("job", text(&to.job)),
                        ("domain", text(&to.domain)),
                        ("end_date", end_date),
                    ],
                )
            }
            Self::Temporary {
                label,
                to: Some(grant),
                ..
            } => ("temporary".to_owned(), label, grant.settings().into()),
            Self::Temporary {
                label, to: None, ..
            } => return vec![Edit::set(&["temporary", label], Setting::Unset)],
        };
        fields
            .into_iter()
            .map(|(field, setting)| Edit::set(&[&table, entry, field], setting))
            .collect()
    }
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
                to: Some(grant),
                ..
            } => {
                let before = grant
                    .before
                    .as_ref()
                    .map_or("no role", |role| role.as_str());
                write!(
                    f,
                    "Record, before the write, that {label} goes back to {before} at {}",
                    crate::text::moment(grant.until)
                )
            }
            Self::Temporary {
                label, to: None, ..
            } => write!(f, "Remove the end date of {label}"),
        }
    }
}
