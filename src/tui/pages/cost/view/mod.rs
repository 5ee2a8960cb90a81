//! The Cost tab: why a month moved, what to switch off, and the month by destination.

mod bars;
mod cells;
mod detail;
mod list;
mod question;
mod savings;
mod why;

pub use bars::{Bar, Chart, chart};
pub use question::{CostQuestion, CostView, USAGE_JOB};

use crate::tui::content::{Listing, Sheet, Target};
use crate::tui::scene::Scene;

pub fn listing(scene: Scene, view: &CostView) -> Listing {
    let Some(statement) = scene.statement(view.month) else {
        return Listing::default().when_empty(list::why_empty(scene));
    };
    match view.question {
        CostQuestion::Why => why::listing(scene, statement),
        CostQuestion::Savings => savings::listing(scene),
        CostQuestion::Breakdown => list::listing(scene, statement),
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, view: &CostView, row: &Target) {
    match (view.question, row) {
        (CostQuestion::Savings, _) => savings::fill(sheet, scene, row),
        (_, Target::CostCause(position)) => why::fill(sheet, scene, view, *position),
        _ => detail::fill(sheet, scene, view, row),
    }
}
