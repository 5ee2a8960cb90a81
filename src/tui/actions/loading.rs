//! Reading the whole account.

use std::sync::Arc;

use crate::account::Account;
use crate::error::{Error, Result};
use crate::log::OrLog;
use crate::tui::jobs::{Job, JobContext, JobKind, Reading};
use crate::tui::prompt::{Choice, Dialog};
use crate::tui::state::{Load, State};

pub fn load(state: &mut State) {
    let since = state.workspace.revision();
    let then = move |state: &mut State, reading| {
        let load = if state.workspace.is_fresh() {
            Load::Later
        } else {
            Load::First
        };
        state.take_reading(reading, since);
        state.just_loaded = Some(load);
    };
    state.start(Job::new(JobKind::Load, read_account, then).on_failure(offer_to_retry));
}

async fn read_account(context: JobContext) -> Result<Reading> {
    let session = &context.session;
    let show = |so_far: &Account| {
        let so_far = Arc::new(so_far.while_loading());
        context.tell(|state| show_part(state, so_far));
    };
    let mut loaded = session.read_whole(show).await?;
    // Another fivekeep may hold the journal. Its tasks can wait for the next read.
    session
        .restore_records(&loaded.account)
        .or_log("missing records were not written");
    session
        .follow_up(&mut loaded)
        .await
        .or_log("tasks were not followed up");
    session
        .verify_removals(&mut loaded)
        .await
        .or_log("removals were not verified");
    Reading::of(session, loaded)
}

/// A whole account, even an old one, is worth more than part of a new one.
fn show_part(state: &mut State, so_far: Arc<Account>) {
    if !state.account().is_whole() || state.account().users.is_empty() {
        state.workspace.set_provisional_account(so_far);
    }
}

fn offer_to_retry(state: &mut State, error: Error) {
    let dialog = Dialog::error("The account could not be read", &error);
    state.open(dialog.button("r", "try again", Choice::new(load)));
    state.work.load_error = Some(error);
}
