//! Starting a run from the review, and following it.

use super::deciding::{deciding, not_deciding};
use super::reviewing::Phase;
use super::{opening, view};
use crate::app::{
    Decisions, IfQuotaShort, NewSecret, OperationState, Pace, Report, Shortfall, Update, outcome,
};
use crate::error::{Error, Result};
use crate::log::OrLog;
use crate::plan::PlannedChange;
use crate::policy::{Edit, Setting};
use crate::store::Outcome;
use crate::text;
use crate::tui::actions::loading;
use crate::tui::binding::Blocked;
use crate::tui::content::{Target, Tone, toned};
use crate::tui::effect::TerminalEffect;
use crate::tui::jobs::{Job, JobContext, JobKind, Refreshed};
use crate::tui::page::{Focus, Page};
use crate::tui::pages::harden;
use crate::tui::prompt::{Choice, Dialog};
use crate::tui::state::State;
use crate::tui::workspace::Revision;

pub fn cannot_apply(state: &State) -> Blocked {
    let Some(decisions) = deciding(state) else {
        return not_deciding(state);
    };
    if state.setup.read_only {
        return Some("not with --read-only");
    }
    if !decisions.undecided().is_empty() {
        return Some("confirm or skip every operation first");
    }
    (!decisions.is_worth_applying()).then_some("nothing is confirmed")
}

pub fn ask_to_apply(state: &mut State) {
    let Some(decisions) = deciding(state) else {
        return;
    };
    let confirmed = decisions.in_state(&OperationState::Confirmed);
    let writes = decisions.writes_of(&confirmed);
    let (requested, written): (Vec<_>, Vec<_>) = decisions
        .diff()
        .iter()
        .cloned()
        .partition(|shift| shift.by_identity_provider);
    let mut text = format!(
        "Apply {} ({}) to {}, as {}?\n{}.",
        text::count(confirmed.len(), "operation"),
        text::count(writes.len(), "change"),
        state.account().name,
        state.account().caller_name(),
        text::capitalised(&outcome(&written)),
    );
    if !requested.is_empty() {
        text += &format!(
            "\nOnce the identity provider acts: {}.",
            outcome(&requested)
        );
    }
    let mut dialog =
        Dialog::new("Apply", &text).button("y", "apply", Choice::of(start, IfQuotaShort::Refuse));
    let irreversible = writes
        .iter()
        .filter(|planned| planned.change.loss().is_some())
        .count();
    if irreversible > 0 {
        let warning = format!("{} cannot be undone.", text::count(irreversible, "change"));
        dialog.sheet.push(toned(warning, Tone::Bad));
    }
    for alarm in decisions.review().alarms() {
        dialog.sheet.push(toned(alarm.to_string(), Tone::Bad));
    }
    state.open(Dialog {
        confirms: true,
        ..dialog
    });
}

fn start(state: &mut State, if_short: IfQuotaShort) {
    if let Some(why) = cannot_apply(state) {
        return state.warn(why);
    }
    let Some(reviewing) = &mut state.views.review else {
        return;
    };
    reviewing.phase = Phase::Starting;
    reviewing.pace = Some(Pace::new(&reviewing.decisions, state.now));
    let decisions = reviewing.decisions.clone();
    let since = state.workspace.revision();
    let then = move |state: &mut State, result| match result {
        RunResult::ShortOfQuota(shortfall) => ask_about_quota(state, shortfall),
        RunResult::Ended(report, refreshed) => ended(state, report, *refreshed, since),
    };
    let work = move |context| apply(context, decisions, if_short);
    state.start(Job::new(JobKind::Apply, work, then).on_failure(failed));
    state.screen.outdate();
}

enum RunResult {
    /// The run was not started.
    ShortOfQuota(Shortfall),
    Ended(Box<Report>, Box<Refreshed>),
}

async fn apply(
    context: JobContext,
    decisions: Decisions,
    if_short: IfQuotaShort,
) -> Result<RunResult> {
    let session = &context.session;
    if if_short == IfQuotaShort::Refuse
        && let Some(shortfall) = session.shortfall(&decisions)?
    {
        return Ok(RunResult::ShortOfQuota(shortfall));
    }
    let show = |update| {
        context.tell(|state| progressed(state, update));
        Ok(())
    };
    let report = session.apply(&decisions, if_short, show).await?;
    let mut after = report.loaded.clone();
    // A removal that cannot be proven now is tried again at the next read.
    session
        .verify_removals(&mut after)
        .await
        .or_log("removals were not verified");
    let refreshed = context.refreshed(&after).await?;
    Ok(RunResult::Ended(Box::new(report), Box::new(refreshed)))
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
    if let Some(pace) = state
        .views
        .review
        .as_mut()
        .and_then(|reviewing| reviewing.pace.as_mut())
    {
        pace.note(&update);
    }
    match (update, &mut state.views.review) {
        (Update::Secret(secret), _) => show_secret(state, secret),
        (Update::Working(id), Some(reviewing)) => {
            match &mut reviewing.phase {
                Phase::Applying(begun) => begun.extend([id]),
                phase => *phase = Phase::Applying([id].into()),
            }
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
            .button("c", "copy", Choice::of(copy_secret, secret))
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
        dialog = dialog.button("f", label, Choice::of(start, IfQuotaShort::ApplyPart));
    }
    state.open(dialog.button(
        "w",
        "apply all, waiting for more",
        Choice::of(start, IfQuotaShort::Wait),
    ));
}

fn ended(state: &mut State, report: Box<Report>, refreshed: Refreshed, since: Revision) {
    hand_over(state);
    state.merge(refreshed.files, since);
    state.views.activity.asked_for = None;
    state.views.home.asked_for = None;
    match refreshed.account {
        Some(account) => state.workspace.set_fresh_account(account),
        None => loading::load(state),
    }
    let Some(reviewing) = &mut state.views.review else {
        return;
    };
    let plan = &reviewing.decisions.review().plan;
    let was_refused = |planned: &PlannedChange| {
        planned.change.belongs_to_idp()
            && matches!(
                reviewing.outcomes.get(&planned.id),
                Some(Outcome::Failed(_))
            )
    };
    let may_be_scim = plan.changes.iter().any(was_refused);
    let run = report.run_id.clone();
    reviewing.phase = Phase::Done(report);
    state.toast = None;
    if reviewing.is_of_pass() && state.workspace.progress().position.is_some() {
        harden::report::save_after(state, Some(run));
    }
    if may_be_scim && !state.policy().uses_scim() && state.policy().teams != Some(false) {
        offer_scim(state);
    }
    state.arrive(Page::Review, Some(&Target::Overview), Focus::List);
}

/// No reply is known to say that SCIM is the reason, so it is a question.
fn offer_scim(state: &mut State) {
    let text = "Fivetran did not accept a change to a user or a team. It refuses all of \
     those while SCIM is on.\nIf it is on, such changes become a request for your identity \
     provider from now on.";
    let yes = Choice::decide(vec![Edit::set(&["scim"], Setting::Flag(true))]);
    state.open(Dialog::new("Is SCIM on?", text).button("s", "SCIM is on", yes));
}

/// The run could not start, or could not be journalled.
fn failed(state: &mut State, error: Error) {
    match &mut state.views.review {
        Some(reviewing) if matches!(reviewing.phase, Phase::Starting) => {
            reviewing.phase = Phase::Deciding;
        }
        _ => {
            opening::leave(state);
            loading::load(state);
        }
    }
    state.screen.outdate();
    state.open(Dialog::error("The run could not go on", &error));
}
