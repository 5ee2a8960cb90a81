//! Reading the latest changes for Home.

use crate::tui::jobs::{Job, JobKind};
use crate::tui::state::State;

/// Asks again whenever the account has been read anew.
pub fn keep_current(state: &mut State) {
    let read_at = Some(state.account().read_at);
    if state.work.job().is_some() || state.views.home.asked_for == read_at {
        return;
    }
    state.views.home.asked_for = read_at;
    state.start(Job::new(
        JobKind::Beside("latest changes"),
        |context| async move { context.session.latest_changes(context.loaded.account).await },
        |state, changes| state.views.home.latest = Some(changes),
    ));
}
