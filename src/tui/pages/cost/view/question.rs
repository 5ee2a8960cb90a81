//! Which view and month the Cost tab shows.

use crate::cost::Month;
use crate::tui::jobs::JobKind;

pub const USAGE_JOB: JobKind = JobKind::Beside("usage");

#[derive(Debug, Default)]
pub struct CostView {
    pub question: CostQuestion,
    /// `None` is the latest.
    pub month: Option<Month>,
    /// The usage has been asked for since the tab was first shown.
    pub has_asked: bool,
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
