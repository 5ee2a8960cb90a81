//! What single pages remember besides their cursor and filter.

use jiff::Timestamp;

use super::reviewing::Reviewing;
use crate::{
    activity::{Event, Filter, Timeline},
    cost::Month,
    error::Error,
};

#[derive(Debug, Default)]
pub struct ViewStates {
    pub cost: CostView,
    pub activity: ActivityView,
    pub matrix: MatrixView,
    /// From opening a review until leaving it.
    pub review: Option<Reviewing>,
}

#[derive(Debug, Default)]
pub struct CostView {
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
