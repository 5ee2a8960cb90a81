//! Access that someone decided to take away, so that no plan gives it back unnoticed.

use std::collections::HashMap;
use std::fmt;

use jiff::Timestamp;

use crate::account::{Object, Shift};
use crate::text;

/// One decision to take access away.
#[derive(Clone, Debug, PartialEq)]
pub struct Revocation {
    /// Of the run or the access review. It is the same on every machine.
    pub id: String,
    pub kind: RevocationKind,
    pub by: String,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RevocationKind {
    Run,
    AccessReview,
}

/// "run 3f9c01ab52de by dana@acme.example on 2026-06-15".
impl fmt::Display for Revocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, by, .. } = self;
        let day = text::day(self.at);
        match self.kind {
            RevocationKind::Run => write!(f, "run {id} by {by} on {day}"),
            RevocationKind::AccessReview => {
                write!(f, "the access review that {by} closed on {day}")
            }
        }
    }
}

/// By who lost something and where, since they were last given anything there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revocations(HashMap<(Object, Object), Vec<Revocation>>);

impl Revocations {
    pub fn add(&mut self, who: Object, place: Object, revocation: Revocation) {
        let known = self.0.entry((who, place)).or_default();
        if !known.contains(&revocation) {
            known.push(revocation);
        }
    }

    pub fn note_gain(&mut self, gain: &Shift) {
        self.0.remove(&(gain.who.clone(), gain.place.clone()));
    }

    /// Those that a shift would reverse, oldest first.
    pub fn reversed_by(&self, shift: &Shift) -> &[Revocation] {
        if shift.gained.is_empty() {
            return &[];
        }
        let key = (shift.who.clone(), shift.place.clone());
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }
}
