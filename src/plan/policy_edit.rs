//! What an operation writes into the policy once it is made.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::policy::{Edit, Setting};

/// These are all that a plan can do to the policy, so that no plan file can loosen the guards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    pub fn edits(&self) -> Vec<Edit> {
        let Self::KeyNotes {
            key,
            system,
            owner,
            stored_in,
        } = self;
        let mut edits = Vec::new();
        for (field, value) in [
            ("system", system),
            ("owner", owner),
            ("stored_in", stored_in),
        ] {
            if let Some(value) = value {
                edits.push(Edit::set(&["keys", key, field], Setting::typed(value)));
            }
        }
        edits
    }
}

impl fmt::Display for PolicyEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::KeyNotes {
            key,
            system,
            owner,
            stored_in,
        } = self;
        let mut notes = Vec::new();
        for (label, value) in [
            ("system", system),
            ("owner", owner),
            ("stored in", stored_in),
        ] {
            notes.extend(value.as_ref().map(|value| format!("{label} {value}")));
        }
        write!(
            f,
            "Record in the policy for key {key}: {}",
            notes.join(", ")
        )
    }
}
