//! What comes back from jobs, fetches, the analysis and files.

use std::sync::Arc;

use crate::account::Account;
use crate::app::Freshness;
use crate::error::Result;
use crate::policy::Policy;
use crate::tui::event::{Event, Fetched, Finished, Reading};
use crate::tui::pages::access_review::owners;
use crate::tui::pages::destinations::lake_keys;
use crate::tui::pages::review::run;
use crate::tui::pages::users::{offboard, roster};
use crate::tui::pages::{cost, history, review};
use crate::tui::prompt::{Choice, Dialog};
use crate::tui::state::State;
use crate::tui::work::{Fetch, FetchKind, Job, Showing, Ticket};
use crate::tui::workspace::Remembered;

pub fn receive(state: &mut State, event: Event) {
    match event {
        Event::Tick if !state.policy().temporary.is_empty() => state.screen.outdate(),
        Event::Input(_) | Event::Tick => {}
        Event::Opened(cached) => opened(state, cached),
        Event::Traffic(traffic) => state.work.traffic = traffic,
        Event::Partial(ticket, account) => {
            // A whole account, even an old one, is worth more than part of a new one.
            if state.work.is_running(ticket) && !is_whole(state.account()) {
                state.workspace.set_provisional_account(Arc::from(account));
            }
        }
        Event::Applying(update) => run::progressed(state, update),
        Event::Finished(ticket, result) => finished(state, ticket, result),
        Event::Fetched(ticket, result) => fetched(state, ticket, result),
        Event::Analysed(revision, analysis) => {
            state.work.is_analysing = false;
            state.workspace.accept(*analysis, revision);
        }
        Event::Decided(policy) => decided(state, *policy),
        Event::Reread(files) => state.merge(files, state.workspace.revision()),
        Event::AccessFile(files, news) => {
            state.take_submitted(None);
            state.merge(files, state.workspace.revision());
            state.say(news);
        }
        Event::Saved(path) => state.say(format!("Saved {}", path.display())),
        Event::AccessReview(files, news) => {
            state.take_submitted(None);
            state.merge(files, state.workspace.revision());
            owners::tell(state, news);
        }
        Event::Failed(error) => {
            let form = state.take_submitted(None);
            state.show_error(&error, form);
        }
    }
}

fn is_whole(account: &Account) -> bool {
    account.is_whole() && !account.users.is_empty()
}

fn opened(state: &mut State, cached: Option<Box<Reading>>) {
    if let Some(cached) = cached {
        state.workspace.set_provisional_account(cached.account);
        state.merge(cached.files, state.workspace.revision());
        recall(state, cached.remembered);
    }
    if !state.setup.offline {
        state.start(Job::Load);
    }
    if state.workspace.has_data_source {
        state.fetch(Fetch::Usage(Freshness::Cached));
    }
}

fn recall(state: &mut State, remembered: Remembered) {
    if let Some(path) = &remembered.damaged {
        let text = format!(
            "The file of what was staged, and of how far the pass and the access review had got, \
             is damaged. They start afresh, and the history is not affected.\nIt is kept as {}",
            path.display()
        );
        state.open(Dialog::new("A damaged file was set aside", &text));
    }
    state.workspace.recall(remembered);
}

fn finished(state: &mut State, ticket: Ticket, result: Result<Finished>) {
    let Some(job) = state.work.finish(ticket) else {
        return;
    };
    let form = state.take_submitted(Some(ticket));
    match (result, job) {
        (Ok(Finished::Read(reading)), job) => read(state, *reading, job, ticket),
        (Ok(Finished::Reviewed(decisions, aftermath)), job) => {
            review::keys::arrived(state, *decisions, aftermath, job, ticket);
        }
        (Ok(Finished::Applied(report, aftermath)), _) => {
            run::ended(state, report, aftermath, ticket);
        }
        (Ok(Finished::Reconsidered(decisions)), job) => {
            review::keys::reconsidered(state, *decisions, &job);
        }
        (Ok(Finished::ShortOfQuota(shortfall)), _) => run::ask_about_quota(state, shortfall),
        (Err(error), Job::Load) => {
            let dialog = Dialog::error("The account could not be read", &error);
            state.open(dialog.button("r", "try again", Choice::Start(Job::Load)));
            state.work.load_error = Some(error);
            state.screen.outdate();
        }
        (Err(error), Job::Apply(..)) => run::failed(state, &error),
        (Err(error), _) => state.show_error(&error, form),
    }
}

fn read(state: &mut State, reading: Reading, job: Job, ticket: Ticket) {
    let is_first = !state.workspace.is_fresh();
    state.work.load_error = None;
    state.workspace.set_fresh_account(reading.account);
    state.merge(reading.files, ticket.since);
    recall(state, reading.remembered);
    if matches!(job, Job::Load) && state.setup.has_directory && state.account().is_complete() {
        state.fetch(Fetch::Directory(Showing::Quiet));
    }
    match job {
        Job::Deepen(users) => offboard::present(state, &users),
        Job::Exclude(stream, table) => cost::keys::exclude(state, &stream, &table),
        Job::CloseTask { id, .. } => state.say(format!("Task {id} is closed.")),
        _ if is_first => history::keys::offer_to_resume(state),
        _ => state.say("The account is up to date."),
    }
}

fn fetched(state: &mut State, ticket: Ticket, result: Result<Fetched>) {
    let Some(kind) = state.work.finish_fetch(ticket) else {
        return;
    };
    state.screen.outdate();
    let form = state.take_submitted(Some(ticket));
    let activity = &mut state.views.activity;
    match result {
        Ok(Fetched::Usage(usage)) => state.workspace.set_usage(usage),
        Ok(Fetched::Exports(exports, usage)) => {
            activity.asked_for = None;
            state.views.cost.month = None;
            state.say(format!("Reading from {}.", exports.path.display()));
            state.workspace.has_data_source = true;
            state.workspace.exports = Some(exports);
            state.workspace.set_usage(usage);
        }
        Ok(Fetched::Timeline(timeline)) => {
            activity.events = timeline.events(&activity.filter);
            activity.timeline = Some(Ok(*timeline));
        }
        Err(error) if kind == FetchKind::Timeline => {
            activity.events.clear();
            activity.timeline = Some(Err(error));
        }
        Ok(Fetched::LatestChanges(changes)) => state.views.home.latest = Some(changes),
        Ok(Fetched::Roster(file)) => {
            state.workspace.set_roster(*file);
            roster::present(state);
        }
        Ok(Fetched::Directory(result, files, showing)) => {
            state.merge(files, ticket.since);
            roster::directory_arrived(state, result.map(|roster| *roster), showing);
        }
        Ok(Fetched::UntrustedHost(host, trial)) => lake_keys::ask_about_host(state, host, trial),
        Ok(Fetched::Lake(verdict, files)) => {
            state.merge(files, ticket.since);
            lake_keys::present(state, &verdict);
        }
        Err(error) => state.show_error(&error, form),
    }
}

fn decided(state: &mut State, policy: Policy) {
    state.take_submitted(None);
    let is_teams_answered = state.policy().teams != policy.teams;
    state.workspace.set_policy(Arc::new(policy));
    state.say("Recorded in the policy file.");
    // A refused list of teams is no gap on a plan that has none.
    if is_teams_answered
        && !state.account().is_complete()
        && state.work.job().is_none()
        && !state.setup.offline
    {
        state.start(Job::Load);
    }
}
