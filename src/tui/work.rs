//! Which slow work is under way.

use jiff::Timestamp;

use super::jobs::{JobEnding, JobKind};
use crate::error::Error;
use crate::fivetran::Traffic;

/// Tells the events of a job from those of one that was abandoned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticket(u64);

#[derive(Debug)]
struct Running {
    ticket: Ticket,
    kind: JobKind,
    ending: JobEnding,
}

impl Running {
    fn is_with_fivetran(&self) -> bool {
        !matches!(self.kind, JobKind::Beside(_))
    }
}

#[derive(Debug, Default)]
pub struct Work {
    tickets_issued: u64,
    running: Vec<Running>,
    /// One analysis runs at a time. If it is old when it ends, the next starts.
    pub is_analysing: bool,
    pub traffic: Traffic,
    /// Why the last load failed. Cleared by one that works.
    pub load_error: Option<Error>,
}

impl Work {
    /// The one that works with Fivetran.
    pub fn job(&self) -> Option<JobKind> {
        let running = self
            .running
            .iter()
            .find(|running| running.is_with_fivetran());
        running.map(|running| running.kind)
    }

    /// `None` if it is for Fivetran, and another such job is running.
    pub fn start(&mut self, kind: JobKind, ending: JobEnding) -> Option<Ticket> {
        let ticket = Ticket(self.tickets_issued);
        let new = Running {
            ticket,
            kind,
            ending,
        };
        if new.is_with_fivetran() && self.job().is_some() {
            return None;
        }
        self.tickets_issued += 1;
        self.running.retain(|running| running.kind != kind);
        self.running.push(new);
        Some(ticket)
    }

    pub fn is_running(&self, ticket: Ticket) -> bool {
        self.running.iter().any(|running| running.ticket == ticket)
    }

    /// `None` if the job was abandoned, or a later one has taken its place.
    pub fn finish(&mut self, ticket: Ticket) -> Option<JobEnding> {
        let finished = self
            .running
            .extract_if(.., |running| running.ticket == ticket)
            .next()?;
        Some(finished.ending)
    }

    /// Gives up the job with Fivetran. False if there was none.
    pub fn abandon(&mut self) -> bool {
        self.running
            .extract_if(.., |running| running.is_with_fivetran())
            .count()
            > 0
    }

    pub fn is_applying(&self) -> bool {
        self.job() == Some(JobKind::Apply)
    }

    /// Whether the job is waiting out a pause that Fivetran asked for, or a short quota.
    pub fn is_paused(&self, now: Timestamp) -> bool {
        self.countdown(now).is_some()
    }

    pub fn countdown(&self, now: Timestamp) -> Option<String> {
        self.job()?;
        self.traffic.pause()?.describe(now)
    }

    pub fn is_doing(&self, kind: JobKind) -> bool {
        self.running.iter().any(|running| running.kind == kind)
    }

    pub fn is_fetching_any(&self) -> bool {
        !self.running.iter().all(Running::is_with_fivetran)
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty() && !self.is_analysing
    }
}
