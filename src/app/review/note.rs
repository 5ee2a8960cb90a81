//! What to know about a plan before confirming it.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// The pass would offboard more than half of the people.
    RemovesMost {
        leavers: usize,
        users: usize,
    },
    /// Following the access file would cost many people some access.
    TakesFromMany {
        losers: usize,
        users: usize,
    },
    /// From the hardening pass about one finding, or from the account about the clocks.
    Caution(String),
    /// These gains reverse an earlier decision to take access away.
    GivesBack {
        revocation: String,
        gains: Vec<String>,
    },
    /// For this reason.
    DirectoryNotAsked(String),
    /// An operation, by its title, of which later ones leave nothing to do.
    Cancelled(String),
    CannotBeUndone {
        write: String,
        loss: &'static str,
    },
    /// The undo leaves deleted users deleted, and need not.
    CanReinvite,
    /// A break-glass address in the policy that is nobody's.
    UnmatchedBreakGlass(String),
    /// A run that was cut off, and that this plan does not continue.
    UnfinishedRun {
        number: u32,
        title: String,
    },
}

impl Note {
    /// Whether it must be seen before anything is confirmed.
    pub fn is_alarming(&self) -> bool {
        matches!(
            self,
            Self::RemovesMost { .. } | Self::TakesFromMany { .. } | Self::GivesBack { .. }
        )
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RemovesMost { leavers, users } => write!(
                f,
                "This plan offboards {leavers} of the account's {users} people. Check that their \
                 last logins are right before you confirm it."
            ),
            Self::TakesFromMany { losers, users } => write!(
                f,
                "This plan takes access from {losers} of the account's {users} people."
            ),
            Self::Caution(words) => f.write_str(words),
            Self::GivesBack { revocation, gains } => write!(
                f,
                "This gives back access that was taken away in {revocation}: {}.",
                crate::text::list(gains)
            ),
            Self::DirectoryNotAsked(why) => {
                write!(f, "The directory was not asked who has left: {why}")
            }
            Self::Cancelled(title) => {
                write!(f, "{title}: later operations leave nothing of this to do.")
            }
            Self::CannotBeUndone { write, loss } => write!(f, "Cannot be undone. {write}: {loss}."),
            Self::CanReinvite => f.write_str(
                "`fivekeep undo RUN --reinvite --allow-irreversible` sends a deleted user a fresh \
                 invitation, with the roles they had.",
            ),
            Self::UnmatchedBreakGlass(address) => write!(
                f,
                "The policy's break-glass address {address} matches no user. Until it \
                 does, nothing is taken from any administrator."
            ),
            Self::UnfinishedRun { number, title } => write!(
                f,
                "Run {number} ({title}) is unfinished. This plan does not continue it, and leaves \
                 it as it is: `fivekeep history {number}` shows what it has written."
            ),
        }
    }
}
