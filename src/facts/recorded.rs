//! What runs on any machine have last made of each role and key, to tell their work from drift.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Seat;
use crate::account::{KeyId, Role, Rule};

/// Each with the time of its write, or of its request to the identity provider.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedChanges {
    pub roles: BTreeMap<Seat, (Timestamp, Option<Role>)>,
    pub key_rules: BTreeMap<KeyId, (Timestamp, Vec<Rule>)>,
}
