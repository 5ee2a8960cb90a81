//! Enter: opening whatever is under the cursor.

use super::navigate;
use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::page::{Focus, Page};
use crate::tui::pages::cost;
use crate::tui::pages::harden::{findings, pass, setup, sso_keys};
use crate::tui::state::State;

pub fn nothing_to_open(state: &State) -> Blocked {
    match state.screen.current_line() {
        Some(line) => (!line.is_actionable()).then_some("there is no name on this line"),
        None => state
            .screen
            .sheet
            .lines
            .is_empty()
            .then_some("nothing is selected"),
    }
}

/// Only a finding's options come from the analysis.
pub fn waits(state: &State) -> bool {
    findings::no_finding(state).is_none() && !state.workspace.is_analysed()
}

pub fn enter(state: &mut State) {
    if let Some(subject) = state.screen.subject().cloned() {
        let is_in_list = state.screen.focus == Focus::List;
        match subject {
            Target::Cause(_) | Target::People(_) => return navigate::toggle_fold(state, &subject),
            Target::Operations(_) if is_in_list => return navigate::toggle_fold(state, &subject),
            Target::Overview if state.screen.page() == Page::Home => {
                return setup::begin_pass(state);
            }
            Target::Finding(_) if is_in_list => return findings::options(state),
            _ => {}
        }
    }
    let Some(line) = state.screen.current_line() else {
        state.screen.focus = Focus::Detail;
        return;
    };
    let first_link = line.links().next().map(|(_, target)| target.clone());
    match line.subject {
        Some(Target::Finding(_) | Target::Decision(..)) => findings::options(state),
        Some(Target::Finish) => pass::finish(state),
        Some(Target::Milestone(stage)) => sso_keys::ask_to_attest(state, stage),
        Some(Target::Table(..)) => match cost::keys::cannot_switch_off(state) {
            Some(why) => state.warn(why),
            None => cost::keys::switch_off(state),
        },
        _ => {
            if let Some(target) = first_link {
                navigate::follow(state, &target);
            }
        }
    }
}
