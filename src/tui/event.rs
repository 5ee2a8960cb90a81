//! What can happen to the console.

use super::analysis::Analysis;
use super::jobs::{JobResult, Reading, StateChange};
use super::work::Ticket;
use super::workspace::Revision;
use crate::app::Memory;
use crate::error::Error;
use crate::fivetran::Traffic;
use crate::policy::Policy;

#[derive(Debug)]
pub enum Event {
    /// The first, with the account from the cache if there is one.
    Opened(Option<Box<Reading>>),
    Input(crossterm::event::Event),
    Tick,
    Traffic(Traffic),
    Progressed(Ticket, StateChange),
    Finished(Ticket, JobResult),
    Analysed(Revision, Box<Analysis>),
    /// The policy after an edit.
    Decided(Box<Policy>),
    Reread(Memory),
    /// The files after a page's work on them, and what the page does next.
    FilesTouched(Memory, StateChange),
    /// An effect on a file did not work.
    Failed(Error),
}
