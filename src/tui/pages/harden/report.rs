//! Saving the pass's report.

use crate::hardening;
use crate::plan::RunId;
use crate::tui::state::State;

pub fn save(state: &mut State) {
    save_after(state, None);
}

pub fn save_after(state: &mut State, run: Option<RunId>) {
    state.save_file(move |session, state| {
        let progress = state.workspace.progress();
        hardening::save_report(
            session,
            state.facts(),
            &progress.before,
            progress.figures,
            run.as_ref(),
            progress.seconds_spent / 60,
        )
    });
}
