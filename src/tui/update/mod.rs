//! The state machine: an event in, effects out.

mod answers;
mod input;
mod results;
#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::Timestamp;

use super::effect::Effect;
use super::event::Event;
use super::page::Page;
use super::pages::{activity, cost, home};
use super::state::State;
use crate::tui::actions::setup::welcome;
use crate::tui::actions::temporary;

/// After this long without a key, the pass's clock takes it that nobody is there.
const AWAY_SECONDS: i64 = 10 * 60;
/// A longer gap between two events means that the machine was asleep.
const LONGEST_GAP_SECONDS: i64 = 120;

pub fn update(state: &mut State, event: Event, now: Timestamp) -> Vec<Effect> {
    if clock_runs(state) {
        let gap = now.as_second() - state.now.as_second();
        state
            .workspace
            .spend(gap.clamp(0, LONGEST_GAP_SECONDS).unsigned_abs());
    }
    state.now = now;
    match event {
        Event::Input(event) => input::receive(state, event),
        other => results::receive(state, other),
    }
    state.refresh_page();
    input::catch_up(state);
    if state.setup.needs_key {
        welcome::keep_open(state);
        return state.take_effects();
    }
    temporary::offer_endings(state);
    fetch_for_page(state);
    state.refresh_page();

    if !state.work.is_analysing
        && let Some(order) = state.workspace.analysis_order(now)
    {
        state.work.is_analysing = true;
        state.ask_for(Effect::Analyse(Box::new(order)));
    }
    if let Some([base, progress]) = state.workspace.take_unsaved() {
        state.ask_for(Effect::SaveProgress { base, progress });
    }
    state.take_effects()
}

/// A query costs money, so the warehouse is asked only once its tab is on the screen.
fn fetch_for_page(state: &mut State) {
    match state.screen.page() {
        Page::Cost => cost::jobs::keep_current(state),
        Page::Home => home::jobs::keep_current(state),
        Page::Activity => activity::keys::keep_current(state),
        _ => {}
    }
}

fn clock_runs(state: &State) -> bool {
    let is_attended = state.now.as_second() - state.last_input.as_second() < AWAY_SECONDS;
    state.screen.page() == Page::Harden
        && state.workspace.progress().position.is_some()
        && is_attended
}

/// When the screen next changes by itself. While idle that is never, unless the header is to age or
/// a temporary grant to end.
pub fn next_tick(state: &State) -> Option<Duration> {
    if state.work.is_paused(state.now) {
        return Some(Duration::from_secs(1));
    }
    if clock_runs(state) {
        return Some(Duration::from_secs(
            60 - state.workspace.progress().seconds_spent % 60,
        ));
    }
    // "Time left" is shown to the minute.
    let next_end = temporary::next_end(state).filter(|wait| wait.is_positive());
    let for_grants = next_end.map(|wait| wait.unsigned_abs().min(Duration::from_secs(60)));
    for_grants
        .into_iter()
        .chain(state.workspace.up_to_date_for(state.now))
        .min()
}
