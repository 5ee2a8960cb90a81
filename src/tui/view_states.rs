//! What single pages remember besides their cursor and filter.

use std::collections::BTreeSet;

use super::content::Target;
use super::pages::activity::view::ActivityView;
use super::pages::cost::view::CostView;
use super::pages::harden::view::Interview;
use super::pages::home::view::HomeView;
use super::pages::matrix::view::MatrixView;
use super::pages::review::reviewing::Reviewing;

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
