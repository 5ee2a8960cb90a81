//! How access stands against the last review.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::access::{Access, Through};
use super::record::{AccessReview, Row, Ruling};
use crate::account::{Object, Scope};

/// What needs a look most comes first.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
pub enum News {
    #[strum(to_string = "not revoked")]
    NotRevoked,
    #[strum(to_string = "not reviewed")]
    NotReviewed,
    #[strum(to_string = "new")]
    New,
    #[strum(to_string = "other role")]
    OtherRole,
    #[default]
    #[strum(to_string = "")]
    None,
}

pub(super) struct LastReview<'a> {
    /// By who has it, and the place. `None` before the first review.
    rows: Option<HashMap<(Object, Scope), Vec<&'a Row>>>,
}

impl<'a> LastReview<'a> {
    pub fn new(last: Option<&'a AccessReview>) -> Self {
        let key = |row: &&Row| (row.access.who.clone(), row.access.place.clone());
        Self {
            rows: last.map(|review| review.rows.iter().into_group_map_by(key)),
        }
    }

    fn rows(&self, who: &Object, place: &Scope) -> &[&'a Row] {
        let found = self
            .rows
            .as_ref()
            .and_then(|rows| rows.get(&(who.clone(), place.clone())));
        found.map_or(&[], Vec::as_slice)
    }

    /// A review of format version 1 ruled on each role and each membership once, wherever it led.
    fn rows_of_its_parts(&self, access: &Access) -> Option<Vec<&'a Row>> {
        let Through::Team(team) = &access.through else {
            let mut at_its_scope = self.rows(&access.who, &access.scope).iter();
            return Some(vec![at_its_scope.find(|row| row.is_of_version_1())?]);
        };
        let role = self
            .rows(&Object::Team(team.clone()), &access.scope)
            .first()?;
        let membership = self.rows(&access.who, &Scope::Team(team.clone())).first()?;
        Some(vec![role, membership])
    }

    pub fn news(&self, access: &Access) -> News {
        if self.rows.is_none() {
            return News::None;
        }
        let mut here = self.rows(&access.who, &access.place).iter();
        let same = here.find(|row| row.access.is_same_way_as(access));
        let Some(earlier) = same
            .map(|row| vec![*row])
            .or_else(|| self.rows_of_its_parts(access))
        else {
            return News::New;
        };
        if earlier.iter().any(|row| row.is_revoked()) {
            News::NotRevoked
        } else if earlier[0].access.role != access.role {
            News::OtherRole
        } else if earlier[0].ruling() == Some(Ruling::Keep) {
            News::None
        } else {
            News::NotReviewed
        }
    }
}
