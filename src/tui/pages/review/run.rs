//! Starting a run from the review, and following it.

use super::reviewing::Phase;
use super::{keys, view};
use crate::app::{IfQuotaShort, NewSecret, Report, Shortfall, Update};
use crate::error::Error;
use crate::text;
use crate::tui::content::{Target, Tone, toned};
use crate::tui::effect::{FileEffect, TerminalEffect};
use crate::tui::event::Aftermath;
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Choice, Dialog};
use crate::tui::state::State;
use crate::tui::views;
use crate::tui::work::{Job, Ticket};

pub fn start(state: &mut State, if_short: IfQuotaShort) {
    if let Some(why) = keys::cannot_apply(state) {
        return state.warn(why);
    }
    let Some(reviewing) = &mut state.views.review else {
        return;
    };
    reviewing.phase = Phase::Starting;
    let job = Job::Apply(Box::new(reviewing.decisions.clone()), if_short);
    state.start(job);
    state.screen.outdate();
}

/// Once the run has begun, the journal holds the plan, so the staging area lets go of what was
/// reviewed.
fn hand_over(state: &mut State) {
    if let Some(draft) = state
        .views
        .review
        .as_mut()
        .and_then(|reviewing| reviewing.draft.take())
    {
        state.workspace.unstage_each(&draft.operations);
    }
}

pub fn progressed(state: &mut State, update: Update) {
    hand_over(state);
    state.screen.outdate();
    match (update, &mut state.views.review) {
        (Update::Secret(secret), _) => show_secret(state, secret),
        (Update::Working(id), Some(reviewing)) => {
            reviewing.phase = Phase::Applying(id);
            let planned = reviewing.decisions.review().plan.change(id);
            let group =
                planned.and_then(|planned| reviewing.group_of(*planned.operations.first()?));
            let row = group.map(view::row_of);
            state.arrive(Page::Review, row.as_ref(), Focus::List);
        }
        (Update::Finished(id, outcome), Some(reviewing)) => {
            reviewing.outcomes.insert(id, outcome);
        }
        (_, None) => {}
    }
}

fn show_secret(state: &mut State, secret: NewSecret) {
    let mut dialog = Dialog::new(format!("The new key:secret of {}", secret.key_name), "");
    if let Some(why) = &secret.trouble {
        dialog.sheet.push(toned(why, Tone::Bad));
    }
    dialog
        .sheet
        .text("Store it now. It is shown this once, and fivekeep keeps no copy.");
    dialog.secret = Some(secret.credentials.clone());
    state.open(
        dialog
            .button("c", "copy", Choice::CopySecret(secret))
            .button("S", "I have stored it", Choice::Close),
    );
}

pub fn copy_secret(state: &mut State, secret: NewSecret) {
    state.ask_for(TerminalEffect::Copy(secret.credentials.pair()));
    state.say("Copied, if your terminal allows it. Paste it somewhere before you close this.");
    show_secret(state, secret);
}

pub fn ask_about_quota(state: &mut State, shortfall: Shortfall) {
    if let Some(reviewing) = &mut state.views.review {
        reviewing.phase = Phase::Deciding;
    }
    state.screen.outdate();
    let Shortfall {
        requests,
        spare,
        fitting,
        ..
    } = shortfall;
    let text = format!(
        "This takes about {requests} requests. Only {spare} can be spared of this hour's API \
         quota, which your pipelines share. Nothing has been written."
    );
    let mut dialog = Dialog::new("The quota is short", &text);
    if fitting > 0 {
        let label = format!("apply {} now", text::count(fitting, "operation"));
        dialog = dialog.button("f", label, Choice::Apply(IfQuotaShort::ApplyPart));
    }
    state.open(dialog.button(
        "w",
        "apply all, waiting for more",
        Choice::Apply(IfQuotaShort::Wait),
    ));
}

pub fn ended(state: &mut State, report: Box<Report>, aftermath: Aftermath, ticket: Ticket) {
    hand_over(state);
    state.merge(aftermath.files, ticket.since);
    state.views.activity.asked_for = None;
    state.views.home.asked_for = None;
    match aftermath.account {
        Some(account) => state.workspace.set_fresh_account(account),
        None => state.start(Job::Load),
    }
    let Some(reviewing) = &mut state.views.review else {
        return;
    };
    reviewing.phase = Phase::Done(report);
    if reviewing.is_of_pass() && state.workspace.progress().position.is_some() {
        state.ask_for(FileEffect::SavePassReport);
    }
    state.arrive(Page::Review, Some(&Target::Overview), Focus::List);
}

/// The run could not start, or could not be journalled.
pub fn failed(state: &mut State, error: &Error) {
    match &mut state.views.review {
        Some(reviewing) if matches!(reviewing.phase, Phase::Starting) => {
            reviewing.phase = Phase::Deciding;
        }
        _ => {
            keys::leave(state);
            state.start(Job::Load);
        }
    }
    state.screen.outdate();
    state.open(Dialog::error("The run could not go on", error));
}
