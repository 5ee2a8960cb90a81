//! What `update` can ask of the world.

use std::sync::Arc;

use secrecy::SecretString;

use super::jobs::{FileWork, JobKind, JobWork};
use super::opaque::Opaque;
use super::page::Mouse;
use super::progress::Progress;
use super::work::Ticket;
use super::workspace::AnalysisOrder;
use crate::app::Session;
use crate::policy::Edit;
use crate::store::Profile;

#[derive(Debug)]
pub enum Effect {
    Start(Ticket, JobKind, JobWork),
    /// Stops the job: at once or, in a run, between writes.
    Stop,
    Analyse(Box<AnalysisOrder>),
    /// What differs from `base` is this console's doing.
    SaveProgress {
        base: Arc<Progress>,
        progress: Arc<Progress>,
    },
    File(FileEffect),
    Terminal(TerminalEffect),
    /// After all the other effects, since the state does not outlive it.
    SwitchProfile(String),
    /// The same, for a session that has just been given its key.
    Reopen(Opaque<Box<Session>>),
    /// The profile has been given a warehouse or a directory.
    UseProfile(Box<Profile>),
}

/// These are quick, and are carried out in order before the next event.
#[derive(Debug)]
pub enum FileEffect {
    /// Edits the policy.
    Decide(Vec<Edit>),
    /// Reads the policy and the journal again.
    Reread,
    /// A page's own work.
    Touch(FileWork),
}

#[derive(Clone, Debug)]
pub enum TerminalEffect {
    /// The text may be a new key's secret.
    Copy(SecretString),
    Mouse(Mouse),
    Suspend,
    Quit,
    /// Ends this console, so that one on the demo account can open.
    OpenDemo,
}

impl From<FileEffect> for Effect {
    fn from(effect: FileEffect) -> Self {
        Self::File(effect)
    }
}

impl From<TerminalEffect> for Effect {
    fn from(effect: TerminalEffect) -> Self {
        Self::Terminal(effect)
    }
}
