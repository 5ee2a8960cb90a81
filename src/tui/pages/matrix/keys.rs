//! The matrix's keys.

use super::view;
use crate::tui::binding::Binding;
use crate::tui::page::Page;
use crate::tui::pane::step;
use crate::tui::state::State;

const HERE: &[Page] = &[Page::Matrix];

pub static KEYS: &[Binding] = &[
    Binding::at_once(&["["], "The destinations to the left", |state| {
        slide(state, -1);
    })
    .in_footer("left")
    .on(HERE),
    Binding::at_once(&["]"], "The destinations to the right", |state| {
        slide(state, 1);
    })
    .in_footer("right")
    .on(HERE),
];

/// Moves the matrix sideways, by as many screens.
fn slide(state: &mut State, screens: isize) {
    let shown = view::columns(state.scene(), &state.views.matrix).len();
    let all = state.account().destinations.len();
    let first = state.views.matrix.first_column;
    if screens > 0 && first + shown >= all {
        return;
    }
    state.views.matrix.first_column = step(first, screens * shown.max(1) as isize, all);
    state.screen.pane_mut().sort = None;
    state.screen.outdate();
}
