//! Whom fivekeep has offboarded, as the policy's `[left]` table keeps it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::edit::Setting;
use super::temporary::instant;
use crate::account::UserId;

/// One offboarding of one person.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offboarding {
    /// When it was planned. This tells two offboardings of the same person apart.
    #[serde(deserialize_with = "instant")]
    pub at: Timestamp,
    pub by: String,
    /// The id that they had. Single sign-on may bring them back under another.
    pub id: UserId,
    /// Other users whose address differs from theirs only in letter case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub namesakes: Vec<UserId>,
}

impl Offboarding {
    /// Its fields in the policy file.
    pub fn settings(&self) -> Vec<(&'static str, Setting)> {
        let mut settings = vec![
            ("at", Setting::Text(self.at.to_string())),
            ("by", Setting::Text(self.by.clone())),
            ("id", Setting::Text(self.id.to_string())),
        ];
        if !self.namesakes.is_empty() {
            let ids = self.namesakes.iter().map(ToString::to_string);
            settings.push(("namesakes", Setting::List(ids.collect())));
        }
        settings
    }
}
