//! What can happen to the console.

use std::path::PathBuf;
use std::sync::Arc;

use super::analysis::Analysis;
use super::work::{LakeTrial, Showing, Ticket};
use super::workspace::{Exports, Remembered, Revision};
use crate::account::Account;
use crate::activity::Timeline;
use crate::app::{Decisions, LatestChange, Memory, Report, Shortfall, Update};
use crate::cost::Usage;
use crate::error::{Error, Result};
use crate::fivetran::Traffic;
use crate::lakes::LakeVerdict;
use crate::policy::Policy;
use crate::roster::Roster;

#[derive(Debug)]
pub enum Event {
    /// The first, with the account from the cache if there is one.
    Opened(Option<Box<Reading>>),
    Input(crossterm::event::Event),
    Tick,
    Traffic(Traffic),
    /// The account so far, during a load.
    Partial(Ticket, Box<Account>),
    Applying(Update),
    Finished(Ticket, Result<Finished>),
    Fetched(Ticket, Result<Fetched>),
    Analysed(Revision, Box<Analysis>),
    /// The policy after an edit.
    Decided(Box<Policy>),
    Reread(Memory),
    Saved(PathBuf),
    /// The files after a change to the access file, and what to say about that.
    AccessFile(Memory, String),
    AccessReview(Memory, ReviewNews),
    /// An effect on a file did not work.
    Failed(Error),
}

/// An account with what this machine keeps about it.
#[derive(Debug)]
pub struct Reading {
    pub account: Arc<Account>,
    pub files: Memory,
    pub remembered: Remembered,
}

/// What a job comes back with.
#[derive(Debug)]
pub enum Finished {
    Read(Box<Reading>),
    Reviewed(Box<Decisions>, Aftermath),
    Reconsidered(Box<Decisions>),
    Applied(Box<Report>, Aftermath),
    /// The run was not started.
    ShortOfQuota(Shortfall),
}

/// What a review or a run has learned for the workspace.
#[derive(Debug)]
pub struct Aftermath {
    /// Whole, with what they read in it. `None` if it could not be made whole.
    pub account: Option<Arc<Account>>,
    pub files: Memory,
}

/// An error is a source that is set up and could not be read.
pub type UsageOrWhyNot = Option<Result<Arc<Usage>, String>>;

#[derive(Debug)]
pub enum Fetched {
    Usage(UsageOrWhyNot),
    Exports(Exports, UsageOrWhyNot),
    Timeline(Box<Timeline>),
    LatestChanges(Vec<LatestChange>),
    Roster(Box<Roster>),
    /// It may have settled tasks, so the files come with it.
    Directory(Result<Box<Roster>>, Memory, Showing),
    /// Nothing was sent: the catalog is on this host, which is not Fivetran's.
    UntrustedHost(String, LakeTrial),
    Lake(Box<LakeVerdict>, Memory),
}

/// What has just been done about an access review.
#[derive(Debug)]
pub enum ReviewNews {
    /// The folder, and how many sheets are in it.
    HandedOut(PathBuf, usize),
    /// With warnings.
    Imported(Vec<String>),
    Closed,
    /// With its record.
    Signed(PathBuf),
}
