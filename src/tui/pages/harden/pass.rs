//! Going through the hardening pass: beginning, the next step, and the finish.

use super::report;
use crate::app::Freshness;
use crate::checks::Step;
use crate::hardening::{Figures, Section};
use crate::tui::actions::access_file;
use crate::tui::actions::blocked::nothing_staged;
use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::page::{Focus, Page};
use crate::tui::pages::cost;
use crate::tui::pages::review::opening;
use crate::tui::progress::PassPosition;
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;

pub fn selected_step(state: &State) -> Option<Step> {
    match state.screen.selected() {
        Some(Target::Section(Section::Step(step))) => Some(*step),
        _ => None,
    }
}

pub fn has_begun(state: &State) -> bool {
    state.workspace.progress().position.is_some()
}

/// Opens the step that the pass is on.
fn show_position(state: &mut State) {
    if let Some(position) = state.workspace.progress().position
        && state.screen.page() != Page::Review
    {
        state.arrive(
            Page::Harden,
            Some(&Target::of_pass(position)),
            Focus::Detail,
        );
    }
}

pub fn restart(state: &mut State) {
    cost::jobs::read_uses(state, Freshness::Recent);
    let before = state.workspace.analysis().open_counts();
    let figures = Figures::of(state.facts());
    state.workspace.restart_pass(before, figures);
    show_position(state);
}

/// Begins the pass, or goes on with it.
pub fn begin(state: &mut State) {
    if has_begun(state) {
        show_position(state);
    } else {
        restart(state);
    }
}

pub fn go_to(state: &mut State, step: Step) {
    begin(state);
    state.workspace.move_to(PassPosition::At(step));
    show_position(state);
}

pub fn not_on_a_step(state: &State) -> Blocked {
    if selected_step(state).is_none() {
        return Some("select a step");
    }
    (!has_begun(state)).then_some("press enter to begin the pass")
}

pub fn next(state: &mut State) {
    if let Some(step) = selected_step(state) {
        if step == Step::Environments {
            let today = Figures::of(state.projected().with(state.account()));
            state.workspace.recount_prod(today);
        }
        state.workspace.finish_step(step);
        show_position(state);
    }
}

pub fn finish(state: &mut State) {
    let mut entries = Vec::new();
    if nothing_staged(state).is_none() {
        entries.push(MenuItem::new(
            "Review and apply what is staged",
            Choice::new(opening::open),
        ));
    }
    entries.push(MenuItem::new(
        "Save the before-and-after report",
        Choice::new(report::save),
    ));
    if state.workspace.access_path().is_none() {
        entries.push(MenuItem::new(
            "Export an access file, to keep it this way",
            Choice::new(access_file::ask_for_path),
        ));
    }
    entries.push(MenuItem::new(
        "Start the pass afresh, with a new clock",
        Choice::new(restart),
    ));
    state.open(Picker::new("Finish", entries));
}
