//! Slow work, and which of it is under way.

use std::collections::HashMap;
use std::path::PathBuf;

use jiff::Timestamp;

use super::workspace::{Exports, Revision};
use crate::account::{DestinationId, UserId};
use crate::activity::Filter;
use crate::app::{Decisions, Freshness, IfQuotaShort};
use crate::cost::{Stream, TableName};
use crate::error::Error;
use crate::fivetran::Traffic;
use crate::lakes::catalog::Vending;
use crate::plan::{Draft, LakeSecret, OperationId, Plan};
use crate::roster::Layout;
use crate::store::credentials::Credentials;
use crate::table::values::DayOrder;

/// Work with Fivetran's API. Only one job runs at a time.
#[derive(Clone, Debug)]
pub enum Job {
    Load,
    /// Read these people's grants in full, in order to offboard them.
    Deepen(Vec<UserId>),
    /// Read a connection's tables, then stage the exclusion of this one.
    Exclude(Stream, TableName),
    Review(Draft),
    Resume(Box<Plan>),
    Undo(u32),
    /// Skip or reopen these operations, which has the whole plan rehearsed again.
    Reconsider(Box<Decisions>, Vec<OperationId>, Reconsideration),
    Apply(Box<Decisions>, IfQuotaShort),
    CloseTask {
        id: String,
        note: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reconsideration {
    Skip,
    Reopen,
}

/// Whether a comparison is opened once it is read, or only feeds the findings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Showing {
    Open,
    Quiet,
}

/// A read from anywhere else. It runs beside the job, so that a slow warehouse never holds up a
/// review.
#[derive(Clone, Debug, strum::EnumDiscriminants)]
#[strum_discriminants(name(FetchKind), derive(Hash))]
pub enum Fetch {
    Usage(Freshness),
    LatestChanges,
    Directory(Showing),
    /// Try these files, and keep them as the source if they read.
    Exports(Exports),
    Timeline(Filter, Freshness),
    Roster(PathBuf, Box<Layout>, Option<DayOrder>),
    Lake(LakeTrial),
}

#[derive(Clone, Debug)]
pub struct LakeTrial {
    pub lake: DestinationId,
    pub pair: Credentials,
    /// Which of the lake's pairs it is, by the user's word.
    pub stated: Option<LakeSecret>,
    pub vend: Vending,
    /// A host that is not Fivetran's, to which the user has agreed to send the secret.
    pub trusted: Option<String>,
}

/// Tells the events of a job or a fetch from those of one that was abandoned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticket {
    number: u64,
    /// The workspace's revision when the work began.
    pub since: Revision,
}

#[derive(Debug, Default)]
pub struct Work {
    tickets_issued: u64,
    job: Option<(Ticket, Job)>,
    /// The latest of each kind, until it arrives.
    fetches: HashMap<FetchKind, Ticket>,
    /// One analysis runs at a time. If it is old when it ends, the next starts.
    pub is_analysing: bool,
    pub traffic: Traffic,
    /// Why the last load failed. Cleared by one that works.
    pub load_error: Option<Error>,
}

impl Work {
    fn issue(&mut self, since: Revision) -> Ticket {
        self.tickets_issued += 1;
        Ticket {
            number: self.tickets_issued,
            since,
        }
    }

    pub fn job(&self) -> Option<&Job> {
        self.job.as_ref().map(|(_, job)| job)
    }

    /// `None` while another job is running.
    pub fn start(&mut self, job: Job, since: Revision) -> Option<Ticket> {
        if self.job.is_some() {
            return None;
        }
        let ticket = self.issue(since);
        self.job = Some((ticket, job));
        Some(ticket)
    }

    pub fn is_running(&self, ticket: Ticket) -> bool {
        self.job
            .as_ref()
            .is_some_and(|(running, _)| *running == ticket)
    }

    /// The job with this ticket, unless it was abandoned.
    pub fn finish(&mut self, ticket: Ticket) -> Option<Job> {
        self.job
            .take_if(|(running, _)| *running == ticket)
            .map(|(_, job)| job)
    }

    /// False if there was no job.
    pub fn abandon(&mut self) -> bool {
        self.job.take().is_some()
    }

    pub fn is_applying(&self) -> bool {
        matches!(self.job(), Some(Job::Apply(..)))
    }

    /// Whether the job is waiting out a pause that Fivetran asked for, or a short quota.
    pub fn is_paused(&self, now: Timestamp) -> bool {
        self.countdown(now).is_some()
    }

    pub fn countdown(&self, now: Timestamp) -> Option<String> {
        self.job()?;
        self.traffic.pause()?.describe(now)
    }

    pub fn start_fetch(&mut self, fetch: &Fetch, since: Revision) -> Ticket {
        let ticket = self.issue(since);
        self.fetches.insert(fetch.into(), ticket);
        ticket
    }

    /// What was fetched with this ticket, unless a later fetch has taken its place.
    pub fn finish_fetch(&mut self, ticket: Ticket) -> Option<FetchKind> {
        let (kind, _) = self
            .fetches
            .extract_if(|_, latest| *latest == ticket)
            .next()?;
        Some(kind)
    }

    pub fn is_fetching(&self, kind: FetchKind) -> bool {
        self.fetches.contains_key(&kind)
    }

    pub fn is_fetching_any(&self) -> bool {
        !self.fetches.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        self.job.is_none() && self.fetches.is_empty() && !self.is_analysing
    }
}
