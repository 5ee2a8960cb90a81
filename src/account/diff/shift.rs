//! One line of an access diff.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::account::{ADMINISTRATOR, Level, Object, Role, Rule};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    Gains,
    Loses,
    /// Some of each, or a custom role whose power is unknown.
    Changes,
}

impl Direction {
    pub fn sign(self) -> char {
        match self {
            Self::Gains => '+',
            Self::Loses => '-',
            Self::Changes => '~',
        }
    }

    /// `None` if nothing is gained and nothing is lost.
    pub(super) fn of<T>(gained: &[T], lost: &[T]) -> Option<Self> {
        match (gained, lost) {
            ([], []) => None,
            (_, []) => Some(Self::Gains),
            ([], _) => Some(Self::Loses),
            _ => Some(Self::Changes),
        }
    }
}

/// One thing that a person or a key can do in one place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Power {
    SignIn,
    /// Under its current name.
    AccountRole(Role),
    ManageTeam,
    /// On a destination or a connection.
    Level(Level),
    CustomRole(Role),
    /// All of a key's rules, which mean something only together.
    KeyRules(Vec<Rule>),
}

/// How much someone has in a place, on one side of a shift.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Holding {
    /// The user or key does not exist.
    Absent,
    Nothing,
    #[default]
    Something,
}

/// One difference in what one person or key can do in one place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    pub who: Object,
    pub name: String,
    pub direction: Direction,
    pub place: Object,
    pub place_name: String,
    /// In words, for people. Code goes by `gained`, `had` and `has`.
    pub before: String,
    pub after: String,
    /// What they can do there afterwards and could not before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gained: Vec<Power>,
    #[serde(skip)]
    pub had: Holding,
    #[serde(skip)]
    pub has: Holding,
    /// What it does to their power over a managed lake's write credentials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lake: Option<String>,
    /// It comes about only once the identity provider has done what the plan asks of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_identity_provider: bool,
}

impl Shift {
    /// "edit → view", or what becomes of a user or key that comes or goes.
    pub fn movement(&self) -> String {
        let Self { before, after, .. } = self;
        match (self.had, self.has) {
            (Holding::Absent, Holding::Nothing) => "added".into(),
            (Holding::Absent, _) => format!("added, with {after}"),
            (Holding::Nothing, Holding::Absent) => "deleted".into(),
            (_, Holding::Absent) => format!("{before} → deleted"),
            _ => format!("{before} → {after}"),
        }
    }

    pub fn comes_or_goes(&self) -> bool {
        self.had == Holding::Absent || self.has == Holding::Absent
    }

    /// What follows the line in brackets.
    pub fn remarks(&self) -> Vec<&str> {
        let mut remarks = Vec::from_iter(self.lake.as_deref());
        let lets_others_in = |power: &Power| match power {
            Power::ManageTeam => true,
            Power::AccountRole(role) => role.as_str() == ADMINISTRATOR,
            Power::Level(level) => {
                *level == Level::Manage && matches!(self.place, Object::Destination(_))
            }
            Power::KeyRules(rules) => rules.iter().any(Rule::appoints),
            Power::SignIn | Power::CustomRole(_) => false,
        };
        if self.gained.iter().any(lets_others_in) {
            remarks.push("can then let others in");
        }
        if self.by_identity_provider {
            remarks.push("once the identity provider acts");
        }
        remarks
    }

    /// Whether the two would read the same on one line, but for the destination's name.
    fn reads_like(&self, other: &Self) -> bool {
        matches!(self.place, Object::Destination(_))
            && matches!(other.place, Object::Destination(_))
            && self.before == other.before
            && self.after == other.after
            && self.remarks() == other.remarks()
    }
}

impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.direction.sign(), self.name)?;
        if !self.comes_or_goes() {
            write!(f, " on {}", self.place_name)?;
        }
        write!(f, ": {}", self.movement())?;
        for remark in self.remarks() {
            write!(f, " ({remark})")?;
        }
        Ok(())
    }
}

/// The same shifts for reading: one person's equal moves in several destinations become one line.
pub fn condense(shifts: &[Shift]) -> Vec<Shift> {
    let mut lines: Vec<Shift> = Vec::new();
    for shift in shifts {
        let mut theirs = lines
            .iter_mut()
            .rev()
            .take_while(|line| line.who == shift.who);
        match theirs.find(|line| line.reads_like(shift)) {
            Some(line) => line.place_name += &format!(", {}", shift.place_name),
            None => lines.push(shift.clone()),
        }
    }
    lines
}
