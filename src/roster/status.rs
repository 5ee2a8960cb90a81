//! Whether a roster's status says that someone is still here.

use crate::text;

const YES: [&str; 4] = ["true", "yes", "y", "1"];
const NO: [&str; 4] = ["false", "no", "n", "0"];

/// Under a header with one of these words, a yes means that the person has gone.
const GONE_HEADERS: &[&str] = &[
    "left",
    "leaver",
    "terminated",
    "suspended",
    "disabled",
    "inactive",
    "deactivated",
    "deleted",
];
/// Otherwise, under a header with one of these, it means that they are here.
const HERE_HEADERS: &[&str] = &["active", "enabled", "employed", "status"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Here,
    Gone,
}

impl Presence {
    /// What a well-known status means, given its letters in lower case.
    fn of_word(status: &str) -> Option<Self> {
        match status {
            "suspended" | "deprovisioned" | "deactivated" | "disabled" | "archived" | "deleted"
            | "inactive" | "terminated" | "left" | "leaver" | "former" | "resigned" | "retired"
            | "departed" | "offboarded" | "separated" => Some(Self::Gone),
            "" | "active" | "enabled" | "employed" | "current" | "staged" | "provisioned"
            | "recovery" | "passwordexpired" | "passwordreset" | "lockedout" | "pending"
            | "pendinguseraction" | "onleave" | "leave" | "leaveofabsence" => Some(Self::Here),
            _ => None,
        }
    }

    fn opposite(self) -> Self {
        match self {
            Self::Here => Self::Gone,
            Self::Gone => Self::Here,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StatusColumn {
    pub position: usize,
    /// What a yes in this column means, if its header tells.
    yes_means: Option<Presence>,
}

impl StatusColumn {
    /// `header` has only letters and digits, in lower case.
    pub(super) fn new(position: usize, header: &str) -> Self {
        let has_any = |words: &[&str]| words.iter().any(|word| header.contains(word));
        let yes_means = if has_any(GONE_HEADERS) {
            Some(Presence::Gone)
        } else if has_any(HERE_HEADERS) {
            Some(Presence::Here)
        } else {
            None
        };
        Self {
            position,
            yes_means,
        }
    }

    /// What a cell means, if that is known. `left` has the statuses that the person said mean gone.
    pub fn presence(self, cell: &str, left: &[String]) -> Option<Presence> {
        let status = text::squash(cell);
        let said_gone = |word: &str| left.iter().any(|said| text::squash(said) == word);
        if said_gone(&status) {
            return Some(Presence::Gone);
        }
        // What was said of one spelling of yes or no holds for all, and outweighs the header.
        let yes_means = if YES.into_iter().any(said_gone) {
            Some(Presence::Gone)
        } else if NO.into_iter().any(said_gone) {
            Some(Presence::Here)
        } else {
            self.yes_means
        };
        if YES.contains(&status.as_str()) {
            return yes_means;
        }
        if NO.contains(&status.as_str()) {
            return yes_means.map(Presence::opposite);
        }
        Presence::of_word(&status)
    }
}
