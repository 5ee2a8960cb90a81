//! Opening the review, and deciding on each operation.

use itertools::Itertools;

use super::reviewing::{Phase, Reviewing};
use super::view::stakes;
use crate::app::{Approval, Decisions, IfQuotaShort, OperationState, outcome};
use crate::error::Result;
use crate::facts::TEAMS_QUESTION;
use crate::plan::{Draft, Hold, OperationId};
use crate::policy::Edit;
use crate::text;
use crate::tui::actions::blocked::{cannot_read, cannot_stage, in_review, nothing_staged};
use crate::tui::actions::fields::optional;
use crate::tui::binding::Blocked;
use crate::tui::content::{Sheet, Target, Tone, toned};
use crate::tui::draw::layout::detail_fits;
use crate::tui::effect::Effect;
use crate::tui::event::Aftermath;
use crate::tui::page::{Focus, Page};
use crate::tui::pages::harden::questions::successor_picker;
use crate::tui::prompt::{Choice, Dialog, Entry, Field, Form, FormKind, Picker, TOO_SMALL, Values};
use crate::tui::state::State;
use crate::tui::work::{Job, Reconsideration, Ticket};

pub fn cannot_open(state: &State) -> Blocked {
    in_review(state)
        .or(nothing_staged(state))
        .or(cannot_read(state))
        .or(cannot_stage(state))
}

pub fn open(state: &mut State) {
    match nothing_staged(state)
        .or(cannot_read(state))
        .or(cannot_stage(state))
    {
        Some(why) => state.warn(why),
        None => {
            let draft = state.workspace.staged().clone();
            state.start(Job::Review(draft));
        }
    }
}

/// A review of something that has been changed or unstaged since is dropped, and asked for again.
/// What was staged besides stays staged.
pub fn arrived(
    state: &mut State,
    decisions: Decisions,
    aftermath: Aftermath,
    job: Job,
    ticket: Ticket,
) {
    let is_policy_newer = state.workspace.has_policy_changed(ticket.since);
    if let Some(account) = aftermath.account {
        state.workspace.set_fresh_account(account);
    }
    state.merge(aftermath.files, ticket.since);

    let draft = match job {
        Job::Review(draft) => {
            if is_policy_newer
                || !state
                    .workspace
                    .staged()
                    .operations
                    .starts_with(&draft.operations)
            {
                return open(state);
            }
            Some(draft)
        }
        other if is_policy_newer => return state.start(other),
        _ => None,
    };
    let draft = draft.map(|draft| without_dead_ends(state, draft, &decisions));
    let review = decisions.review();
    if !review.plan.leavers.is_empty() && review.loaded.facts().needs_word_on_teams() {
        let dialog = Dialog::new("Does your plan have teams?", TEAMS_QUESTION);
        state.open(dialog.button("n", "it has none", Choice::Decide(vec![Edit::no_teams()])));
    }
    state.views.review = Some(Reviewing::new(decisions, draft));
    // They were typed at another page.
    state.typeahead.0.clear();
    state
        .views
        .unfolded
        .retain(|target| !matches!(target, Target::Operations(_)));
    state.screen.reset(Page::Review);
    if state.screen.page() == Page::Review {
        state.arrive(Page::Review, None, Focus::List);
    } else {
        state.visit(Page::Review, None, Focus::List);
    }
}

/// Unstages what can no longer be done, or all of it if it comes to nothing. Gives the rest.
fn without_dead_ends(state: &mut State, mut draft: Draft, decisions: &Decisions) -> Draft {
    let review = decisions.review();
    let staged_since = state.workspace.staged().operations.len() - draft.operations.len();
    if staged_since > 0 {
        let count = text::count(staged_since, "operation");
        state.warn(format!("Not in this review, and still staged: {count}."));
    }
    let mut dead_ends = Vec::new();
    for position in review
        .left_out
        .iter()
        .rev()
        .filter_map(|left_out| left_out.position)
    {
        dead_ends.push(draft.operations.remove(position));
    }
    if review.has_nothing_to_do() {
        dead_ends.append(&mut draft.operations);
    }
    state.workspace.unstage_each(&dead_ends);
    draft
}

pub fn leave(state: &mut State) {
    // A new review that is still being read must not open after this one has been left.
    if state.work.abandon() {
        state.ask_for(Effect::Stop);
    }
    state.views.review = None;
    if !state.back() {
        state.show(Page::Home);
    }
}

/// The decisions, while they can be changed.
pub fn deciding(state: &State) -> Option<&Decisions> {
    let reviewing = state.views.review.as_ref()?;
    let is_open = matches!(reviewing.phase, Phase::Deciding) && state.work.job().is_none();
    is_open.then_some(&reviewing.decisions)
}

fn deciding_mut(state: &mut State) -> Option<&mut Decisions> {
    deciding(state)?;
    state.screen.outdate();
    Some(&mut state.views.review.as_mut()?.decisions)
}

pub fn not_deciding(state: &State) -> Blocked {
    deciding(state).is_none().then_some("the review is over")
}

/// The operations of the selected row.
fn selected(state: &State) -> Vec<OperationId> {
    match (&state.views.review, state.screen.selected()) {
        (Some(reviewing), Some(row)) => reviewing.operations_of(row),
        _ => Vec::new(),
    }
}

pub fn cannot_decide(state: &State) -> Blocked {
    let Some(decisions) = deciding(state) else {
        return not_deciding(state);
    };
    let mut reason = Some("move down to an operation");
    for id in selected(state) {
        reason = Some(match decisions.state(id) {
            OperationState::Undecided | OperationState::Confirmed | OperationState::Skipped => {
                return None;
            }
            OperationState::Dropped => "it needs something that you skipped",
            OperationState::Held(_) => "it is held back",
            OperationState::NothingToWrite => "it has nothing to write",
            OperationState::MadeEarlier => "it is already made",
        });
    }
    reason
}

/// To the next row with something undecided, or to the overview.
fn move_on(state: &mut State) {
    let Some(reviewing) = &state.views.review else {
        return;
    };
    let pane = state.screen.pane();
    let rows = pane
        .visible
        .iter()
        .map(|position| &pane.listing.rows[*position].id);
    let mut from_here = rows
        .clone()
        .skip(pane.cursor + 1)
        .chain(rows.take(pane.cursor + 1));
    let is_undecided = |row: &&Target| {
        !reviewing
            .decisions
            .undecided_among(&reviewing.operations_of(row))
            .is_empty()
    };
    let row = from_here
        .find(is_undecided)
        .cloned()
        .unwrap_or(Target::Overview);
    state.screen.outdate();
    state.arrive(Page::Review, Some(&row), Focus::List);
}

fn reconsider(state: &mut State, ids: Vec<OperationId>, reconsideration: Reconsideration) {
    if let Some(decisions) = deciding(state) {
        state.start(Job::Reconsider(
            Box::new(decisions.clone()),
            ids,
            reconsideration,
        ));
    }
}

pub fn reconsidered(state: &mut State, decisions: Decisions, job: &Job) {
    let Some(reviewing) = &mut state.views.review else {
        return;
    };
    reviewing.decisions = decisions;
    state.screen.outdate();
    match job {
        Job::Reconsider(_, ids, Reconsideration::Reopen) => confirm_undecided(state, ids),
        _ => move_on(state),
    }
}

/// On a folded row, what was skipped one by one stays skipped, unless all of it was.
pub fn confirm(state: &mut State) {
    let ids = selected(state);
    let Some(decisions) = deciding(state) else {
        return;
    };
    if ids
        .iter()
        .all(|id| decisions.state(*id) == OperationState::Skipped)
    {
        reconsider(state, ids, Reconsideration::Reopen);
    } else {
        confirm_undecided(state, &ids);
    }
}

fn confirm_undecided(state: &mut State, ids: &[OperationId]) {
    let Some(decisions) = deciding(state) else {
        return;
    };
    let ids = decisions.undecided_among(ids);
    if ids.is_empty() {
        return move_on(state);
    }
    let names = decisions.names_to_type(&ids);
    let mut sheet = Sheet::default();
    stakes(&mut sheet, decisions, &ids);
    if !names.is_empty() {
        sheet.titled("Confirm");
        sheet.gap();
        sheet.text(format!("Type {} to confirm.", names.join(", and then ")));
        let form = Form::new(
            FormKind::TypedNames(ids),
            "",
            names.iter().map(|_| Field::new(">")),
        );
        state.open(Form {
            sheet,
            confirms: true,
            ..form
        });
    } else if !detail_fits(state, &sheet) {
        state.warn(TOO_SMALL);
    } else if let Err(why) = submit_names(state, &ids, &Values(Vec::new())) {
        state.warn(why);
    }
}

pub fn submit_names(state: &mut State, ids: &[OperationId], values: &Values) -> Result<(), String> {
    let typed = values.0.iter().map(|name| name.trim()).collect_vec();
    if let Some(decisions) = deciding_mut(state) {
        decisions
            .confirm(ids, &typed)
            .map_err(|error| error.message)?;
    }
    move_on(state);
    Ok(())
}

pub fn skip(state: &mut State) {
    reconsider(state, selected(state), Reconsideration::Skip);
}

pub fn cannot_confirm_all(state: &State) -> Blocked {
    let Some(decisions) = deciding(state) else {
        return not_deciding(state);
    };
    let why = "no reversible operation is left to confirm as a group; move to one and press y";
    decisions.confirmable_together().is_empty().then_some(why)
}

pub fn confirm_all(state: &mut State) {
    let Some(decisions) = deciding(state) else {
        return;
    };
    let count = text::count(
        decisions.confirmable_together().len(),
        "reversible operation",
    );
    let message = format!("Confirmed {count}. Nothing is written until you press A.");
    if !detail_fits(state, &Sheet::with_text("", &message)) {
        return state.warn(TOO_SMALL);
    }
    if let Some(decisions) = deciding_mut(state) {
        decisions.confirm_reversible();
    }
    move_on(state);
    state.say(message);
}

pub fn enough_admins(state: &State) -> Blocked {
    let is_short = |decisions: &Decisions| {
        let mut holds = decisions.rehearsal().held.values();
        holds.any(|hold| matches!(hold, Hold::TooFewAdmins(_)))
    };
    (!deciding(state).is_some_and(is_short)).then_some("enough administrators remain")
}

pub fn too_few_admins(state: &mut State) {
    let mut entries = Vec::new();
    if state
        .views
        .review
        .as_ref()
        .is_some_and(|reviewing| reviewing.draft.is_some())
    {
        entries.push(Entry::new(
            "Promote a successor in this plan",
            Choice::AskForSuccessor,
        ));
    }
    entries.push(Entry::new(
        "Go below the minimum, with a reason",
        Choice::AskForWaiver,
    ));
    state.open(Picker::new("Too few administrators would remain", entries));
}

pub fn ask_for_successor(state: &mut State) {
    let review_with = |promotion| Choice::StageAndReview(vec![promotion]);
    state.open(successor_picker(state.projected(), review_with));
}

pub fn ask_for_waiver(state: &mut State) {
    let form = Form::new(
        FormKind::Waiver,
        "Go below the minimum",
        [Field::new("Reason")],
    );
    state
        .open(form.intro("One administrator must still remain. The reason goes into the journal."));
}

pub fn submit_waiver(state: &mut State, values: &Values) -> Result<(), String> {
    let [reason] = values.get();
    let reason = optional(reason).ok_or("Give a reason.")?;
    if let Some(decisions) = deciding_mut(state) {
        decisions.waive_minimum(reason);
    }
    move_on(state);
    Ok(())
}

pub fn ask_for_approval(state: &mut State) {
    let Some(decisions) = deciding(state) else {
        return;
    };
    let Approval { approver, ticket } = decisions.approval.clone();
    let fields = [
        Field::new("Approver").value(approver),
        Field::new("Ticket").value(ticket),
    ];
    state.open(Form::new(FormKind::Approval, "For the journal", fields));
}

pub fn submit_approval(state: &mut State, values: &Values) -> Result<(), String> {
    let [approver, ticket] = values.get().map(optional);
    if let Some(decisions) = deciding_mut(state) {
        decisions.approval = Approval { approver, ticket };
    }
    Ok(())
}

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
        Dialog::new("Apply", &text).button("y", "apply", Choice::Apply(IfQuotaShort::Refuse));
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

/// What is decided in a review would be lost. Once its run has ended, nothing is.
pub fn is_unfinished(state: &State) -> Blocked {
    let has_ended = state
        .views
        .review
        .as_ref()
        .is_some_and(|reviewing| matches!(reviewing.phase, Phase::Done(_)));
    in_review(state).filter(|_| !has_ended)
}
