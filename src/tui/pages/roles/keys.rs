//! Holding people to their jobs.

use itertools::Itertools;

use crate::checks::Check;
use crate::hardening::{Advice, Remedy};
use crate::plan::Staged;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::binding::Blocked;
use crate::tui::state::State;

fn fixes_for_jobs(state: &State) -> impl Iterator<Item = &Staged> {
    let left = state.workspace.analysis().outlook().left.iter();
    let exceeding = left.filter(|advice| advice.finding.check == Check::JobExceeded);
    let remedies = exceeding.filter_map(Advice::default_remedy);
    // The members of one team share its fix.
    remedies
        .flat_map(Remedy::operations)
        .unique_by(|staged| &staged.cause)
}

pub fn nobody_exceeds(state: &State) -> Blocked {
    let nobody = || {
        fixes_for_jobs(state)
            .next()
            .is_none()
            .then_some("nobody is left who exceeds their job")
    };
    cannot_stage(state).or_else(nobody)
}

pub fn hold_to_jobs(state: &mut State) {
    state.stage(fixes_for_jobs(state).cloned().collect());
}
