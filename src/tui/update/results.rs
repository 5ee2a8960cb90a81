//! What comes back from jobs, the analysis and files.

use std::sync::Arc;

use crate::app::Freshness;
use crate::log::without_commands;
use crate::policy::Policy;
use crate::tui::actions::loading;
use crate::tui::event::Event;
use crate::tui::jobs::{JobResult, Reading};
use crate::tui::pages::{cost, history, users};
use crate::tui::state::{Load, State};
use crate::tui::work::Ticket;

pub fn receive(state: &mut State, event: Event) {
    match event {
        Event::Tick if !state.policy().temporary.is_empty() => state.screen.outdate(),
        Event::Input(_) | Event::Tick => {}
        Event::Opened(cached) => opened(state, cached),
        Event::Traffic(traffic) => state.work.traffic = traffic,
        Event::Progressed(ticket, change) => {
            if state.work.is_running(ticket) {
                (change.0)(state);
            }
        }
        Event::Finished(ticket, result) => finished(state, ticket, result),
        Event::Analysed(revision, analysis) => {
            state.work.is_analysing = false;
            state.workspace.accept(*analysis, revision);
        }
        Event::Decided(policy) => decided(state, *policy),
        Event::Reread(files) => state.merge(files, state.workspace.revision()),
        Event::FilesTouched(files, change) => {
            state.take_submitted(None);
            state.merge(files, state.workspace.revision());
            (change.0)(state);
        }
        Event::Failed(error) => {
            let form = state.take_submitted(None);
            state.show_error(&error, form);
        }
    }
}

fn opened(state: &mut State, cached: Option<Box<Reading>>) {
    if let Some(cached) = cached {
        state.workspace.set_provisional_account(cached.account);
        state.merge(cached.files, state.workspace.revision());
        state.recall(cached.remembered);
    }
    if state.setup.needs_key {
        return;
    }
    if !state.setup.offline {
        loading::load(state);
    }
    if state.workspace.has_data_source {
        cost::jobs::read_usage(state, Freshness::Cached);
    }
}

fn finished(state: &mut State, ticket: Ticket, result: JobResult) {
    let Some(ending) = state.work.finish(ticket) else {
        return;
    };
    let form = state.take_submitted(Some(ticket));
    state.screen.outdate();
    match (result, ending.on_failure) {
        (Ok(value), _) => (ending.on_success.0)(state, value),
        (Err(error), on_failure) => {
            tracing::warn!("a job failed: {}", without_commands(&error));
            match on_failure {
                Some(then) => (then.0)(state, error),
                None => state.show_error(&error, form),
            }
        }
    }
    if let Some(load) = state.just_loaded.take() {
        users::roster::read_directory_quietly(state);
        cost::jobs::read_uses(state, Freshness::Cached);
        match load {
            Load::First => history::keys::offer_to_resume(state),
            Load::Later => state.say("The account is up to date."),
        }
    }
}

fn decided(state: &mut State, policy: Policy) {
    state.take_submitted(None);
    let is_teams_answered = state.policy().teams != policy.teams;
    state.workspace.set_policy(Arc::new(policy));
    // It would cover the keys of the next question.
    if state.prompts.is_empty() {
        state.say("Recorded in the policy file.");
    }
    // A refused list of teams is no gap on a plan that has none.
    if is_teams_answered
        && !state.account().is_complete()
        && state.work.job().is_none()
        && !state.setup.offline
    {
        loading::load(state);
    }
}
