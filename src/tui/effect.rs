//! What `update` can ask of the world.

use std::path::PathBuf;
use std::sync::Arc;

use secrecy::SecretString;

use super::page::Mouse;
use super::progress::Progress;
use super::work::{Fetch, Job, Ticket};
use super::workspace::AnalysisOrder;
use crate::access_file::Mismatch;
use crate::access_review::{Closing, Correction, Row, Silence};
use crate::cost::{Payer, Statement};
use crate::policy::Edit;

#[derive(Clone, Debug)]
pub enum Effect {
    Start(Ticket, Job),
    /// Stops the job: at once or, in a run, between writes.
    Stop,
    Fetch(Ticket, Fetch),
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
}

/// These are quick, and are carried out in order before the next event.
#[derive(Clone, Debug)]
pub enum FileEffect {
    /// Edits the policy.
    Decide(Vec<Edit>),
    /// Reads the policy and the journal again.
    Reread,
    SavePassReport,
    SaveChargeback(Box<Statement>, Payer),
    AccessReview(ReviewEffect),
    AccessFile(AccessFileEffect),
}

#[derive(Debug, Clone)]
pub enum AccessFileEffect {
    /// Has the profile remember it, and exports it if it is not there.
    Adopt(PathBuf),
    Export(PathBuf),
    Accept(Vec<Mismatch>),
    Forget,
}

#[derive(Clone, Debug)]
pub enum ReviewEffect {
    /// Writes the sheets into a folder, and first starts a review if none is open.
    HandOut(PathBuf),
    Import(PathBuf, Correction),
    Close(Silence),
    SignOff(Vec<Row>, Closing),
}

#[derive(Clone, Debug)]
pub enum TerminalEffect {
    /// The text may be a new key's secret.
    Copy(SecretString),
    Mouse(Mouse),
    Suspend,
    Quit,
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
