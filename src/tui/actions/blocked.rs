//! The reasons for which many keys do nothing.

use crate::tui::binding::Blocked;
use crate::tui::page::Page;
use crate::tui::state::State;

/// The review is left with Esc alone, so that its decisions are never lost by accident.
pub fn in_review(state: &State) -> Blocked {
    (state.screen.page() == Page::Review).then_some("press esc to leave the review first")
}

pub fn nothing_staged(state: &State) -> Blocked {
    state
        .workspace
        .staged()
        .is_empty()
        .then_some("nothing is staged")
}

pub fn cannot_read(state: &State) -> Blocked {
    if state.setup.offline {
        return Some("not with --offline");
    }
    state
        .work
        .job()
        .map(|_| "wait for Fivetran to answer, or press esc")
}

/// Operations are chosen only on a fresh and whole account.
pub fn cannot_stage(state: &State) -> Blocked {
    if state.setup.offline {
        return Some("not with --offline");
    }
    if !state.workspace.is_fresh() {
        return Some(match state.work.job() {
            Some(_) => "wait until the account has been read",
            None => "the account has not been read; press r",
        });
    }
    (!state.account().is_complete()).then_some("part of the account could not be read")
}
