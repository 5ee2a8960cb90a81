//! What single pages remember besides their cursor and filter.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use super::content::Target;
use super::pages::review::reviewing::Reviewing;
use crate::activity::{Event, Filter, Timeline};
use crate::app::LatestChange;
use crate::checks::{FindingKey, Step};
use crate::cost::Month;
use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub struct ViewStates {
    pub home: HomeView,
    pub cost: CostView,
    pub activity: ActivityView,
    pub matrix: MatrixView,
    /// The folded rows and lines that have been opened, on any page.
    pub unfolded: BTreeSet<Target>,
    /// From accepting a step until its last question.
    pub interview: Option<Interview>,
    /// From opening a review until leaving it.
    pub review: Option<Reviewing>,
}

#[derive(Debug, Default)]
pub struct HomeView {
    /// The time of the account's reading for which the latest changes were last asked.
    pub asked_for: Option<Timestamp>,
    pub latest: Option<Vec<LatestChange>>,
}

#[derive(Debug, Default)]
pub struct CostView {
    pub question: CostQuestion,
    /// `None` is the latest.
    pub month: Option<Month>,
    /// The usage has been asked for since the tab was first shown.
    pub has_asked: bool,
}

#[derive(Debug, Default)]
pub struct ActivityView {
    pub filter: Filter,
    /// The filter, and the time of the account's reading, for which the timeline was last asked.
    pub asked_for: Option<(Filter, Timestamp)>,
    pub timeline: Option<Result<Timeline, Error>>,
    /// Those of the timeline that pass the filter.
    pub events: Vec<Event>,
}

#[derive(Debug, Default)]
pub struct MatrixView {
    /// The position of the first destination on the screen.
    pub first_column: usize,
}

/// Accepting a step: its proposals are taken, and what only a person knows is asked in turn.
#[derive(Debug)]
pub struct Interview {
    pub step: Step,
    /// Whether the step's opening question, if it has one, has been asked.
    pub has_opened: bool,
    /// The findings whose proposal was taken or whose question was asked, so that none is twice.
    pub handled: HashSet<FindingKey>,
}

/// The Cost tab's views, in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::EnumIter)]
pub enum CostQuestion {
    #[default]
    #[strum(to_string = "Why it moved")]
    Why,
    #[strum(to_string = "What to switch off")]
    Savings,
    #[strum(to_string = "By destination")]
    Breakdown,
}
