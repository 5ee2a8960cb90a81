//! What an operation writes into the policy once it is made.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::policy::{Edit, KeyNote, Policy, Setting};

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
}

impl PolicyEdit {
    /// The table of the policy, and its fields that get a value.
    fn fields(&self) -> ([&str; 2], Vec<(&'static str, &String)>) {
        let Self::KeyNotes {
            key,
            system,
            owner,
            stored_in,
        } = self;
        let all = [
            ("system", system),
            ("owner", owner),
            ("stored_in", stored_in),
        ];
        let given = all
            .into_iter()
            .filter_map(|(field, value)| Some((field, value.as_ref()?)));
        (["keys", key], given.collect())
    }

    /// Makes it in memory, to see the policy as a plan would leave it.
    pub fn project(&self, policy: &mut Policy) {
        let Self::KeyNotes {
            key,
            system,
            owner,
            stored_in,
        } = self.clone();
        *policy.keys.entry(&key) = KeyNote {
            system,
            owner,
            stored_in,
        };
    }

    pub fn edits(&self) -> Vec<Edit> {
        let ([table, name], fields) = self.fields();
        let set = |(field, value): (&str, &String)| {
            Edit::set(&[table, name, field], Setting::typed(value))
        };
        fields.into_iter().map(set).collect()
    }
}

impl fmt::Display for PolicyEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([table, name], fields) = self.fields();
        let values = fields
            .iter()
            .map(|(field, value)| format!("{field} = {value:?}"))
            .join(", ");
        write!(f, "Set {values} under [{table}.{name}]")
    }
}
