//! Saving the pass's report.

use crate::app::Session;
use crate::hardening;
use crate::plan::RunId;
use crate::tui::state::State;

pub fn save(state: &mut State) {
    save_after(state, None);
}

pub fn save_after(state: &mut State, run: Option<RunId>) {
    let is_after_a_run = run.is_some();
    let save = move |session: &Session, state: &State| {
        let progress = state.workspace.progress();
        let minutes = progress.seconds_spent / 60;
        hardening::save_report(
            session,
            state.facts(),
            &progress.before,
            progress.figures,
            run.as_ref(),
            minutes,
        )
    };
    if is_after_a_run {
        state.touch_files(save, |state, _| {
            state.say("Saved the report. Press v to read it.");
        });
    } else {
        state.save_file(save);
    }
}
