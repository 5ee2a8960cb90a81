//! Saving the pass's report.

use crate::hardening;
use crate::tui::state::State;

pub fn save(state: &mut State) {
    state.save_file(|session, state| {
        let progress = state.workspace.progress();
        hardening::save_report(
            session,
            state.facts(),
            &progress.before,
            progress.figures,
            progress.seconds_spent / 60,
        )
    });
}
