//! Going back, stopping a job, and leaving the console.

use super::blocked::in_review;
use super::navigate;
use crate::tui::binding::Blocked;
use crate::tui::effect::{Effect, TerminalEffect};
use crate::tui::page::{Focus, Page};
use crate::tui::pages::review::opening;
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;

pub fn nowhere_back(state: &State) -> Blocked {
    let screen = &state.screen;
    let pane = screen.pane();
    let has_somewhere = screen.focus == Focus::Detail
        || !screen.trail.is_empty()
        || state.work.job().is_some()
        || !pane.filter.value().is_empty()
        || !pane.marks.is_empty();
    (!has_somewhere).then_some("this is the top; q quits")
}

fn stop(state: &mut State) {
    state.ask_for(Effect::Stop);
    if state.work.is_applying() {
        state.warn("Stopping after the writes under way.");
    } else {
        state.warn("Cancelled.");
    }
}

/// Undoes the innermost thing: a wait, the focus on the detail, marks, a filter, the way here, a
/// job.
pub fn escape(state: &mut State) {
    let screen = &mut state.screen;
    let in_detail = screen.focus == Focus::Detail;
    let in_review = screen.page() == Page::Review;
    let came_to_the_detail = screen
        .trail
        .last()
        .is_some_and(|from| from.led_to == Focus::Detail);
    if state.work.is_paused(state.now) {
        stop(state);
    } else if !screen.sheet_filter.value().is_empty() {
        navigate::clear_filter(state);
    } else if in_detail && (in_review || !came_to_the_detail) {
        screen.focus = Focus::List;
    } else if in_review && state.work.is_applying() {
        stop(state);
    } else if in_review {
        opening::leave(state);
    } else if !in_detail && !screen.pane().marks.is_empty() {
        screen.pane_mut().marks.clear();
    } else if !in_detail && !screen.pane().filter.value().is_empty() {
        navigate::clear_filter(state);
    } else if !state.back() {
        stop(state);
    }
}

pub fn quit(state: &mut State) {
    if state.work.is_applying() {
        stop(state);
        return;
    }
    state.workspace.close();
    state.typeahead.0.clear();
    state.ask_for(TerminalEffect::Quit);
}

pub fn cannot_suspend(state: &State) -> Blocked {
    state.work.is_applying().then_some("a run is under way")
}

pub fn suspend(state: &mut State) {
    state.ask_for(TerminalEffect::Suspend);
}

pub fn cannot_switch_profile(state: &State) -> Blocked {
    if state.setup.profiles.len() < 2 {
        return Some("there is no other; `fivekeep --profile NAME login` adds one");
    }
    in_review(state).or(cannot_suspend(state))
}

pub fn ask_for_profile(state: &mut State) {
    let others = state.setup.profiles.iter().skip(1);
    let entries = others.map(|name| MenuItem::new(name, Choice::of(switch_profile, name.clone())));
    let intro = "What is staged stays with its own account, and is there when you come back.";
    state.open(Picker::new("Switch to which profile?", entries).intro(intro));
}

pub fn switch_profile(state: &mut State, name: String) {
    state.workspace.close();
    state.typeahead.0.clear();
    state.ask_for(Effect::SwitchProfile(name));
}
