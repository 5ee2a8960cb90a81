//! Deciding on each operation of a review.

use itertools::Itertools;

use super::opening;
use super::reviewing::Phase;
use super::view::stakes;
use crate::app::{Approval, Decisions, OperationState, run_blocking};
use crate::error::Result;
use crate::plan::{Hold, OperationId};
use crate::text;
use crate::tui::actions::selection::successor_picker;
use crate::tui::binding::Blocked;
use crate::tui::content::{Sheet, Target};
use crate::tui::draw::layout::detail_fits;
use crate::tui::jobs::{Job, JobKind};
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Choice, Field, Form, MenuItem, Picker, TOO_SMALL, typed};
use crate::tui::state::State;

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

/// To skip or reopen an operation has the whole plan rehearsed again, which can take a moment.
fn reconsider(
    state: &mut State,
    change: impl FnOnce(&mut Decisions) + Send + 'static,
    then: impl FnOnce(&mut State) + 'static,
) {
    let Some(mut decisions) = deciding(state).cloned() else {
        return;
    };
    let work = |_| {
        run_blocking(move || {
            change(&mut decisions);
            Ok(decisions)
        })
    };
    state.start(Job::new(JobKind::Reconsider, work, |state, decisions| {
        if let Some(reviewing) = &mut state.views.review {
            reviewing.decisions = decisions;
            then(state);
        }
    }));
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
        let reopened = ids.clone();
        reconsider(
            state,
            move |decisions| decisions.reopen(&reopened),
            move |state| confirm_undecided(state, &ids),
        );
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
        let mut form = Form::confirming(sheet);
        let slots = names
            .iter()
            .map(|_| form.add(Field::new(">"), typed::text))
            .collect_vec();
        state.open(form.on_submit(move |state, values| {
            let typed: Vec<_> = slots.iter().map(|slot| slot.get(values)).try_collect()?;
            confirm_with_names(state, &ids, &typed)
        }));
    } else if !detail_fits(state, &sheet) {
        state.warn(TOO_SMALL);
    } else if let Err(why) = confirm_with_names(state, &ids, &[]) {
        state.warn(why);
    }
}

fn confirm_with_names(
    state: &mut State,
    ids: &[OperationId],
    typed: &[String],
) -> Result<(), String> {
    let typed = typed.iter().map(String::as_str).collect_vec();
    if let Some(decisions) = deciding_mut(state) {
        decisions
            .confirm(ids, &typed)
            .map_err(|error| error.message)?;
    }
    move_on(state);
    Ok(())
}

pub fn skip(state: &mut State) {
    let ids = selected(state);
    reconsider(state, move |decisions| decisions.skip(&ids), move_on);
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
        entries.push(MenuItem::new(
            "Promote a successor in this plan",
            Choice::new(ask_for_successor),
        ));
    }
    entries.push(MenuItem::new(
        "Go below the minimum, with a reason",
        Choice::new(ask_for_waiver),
    ));
    state.open(Picker::new("Too few administrators would remain", entries));
}

pub fn ask_for_successor(state: &mut State) {
    let review_with = |promotion| Choice::of(opening::stage_and_open, vec![promotion]);
    state.open(successor_picker(state.projected(), review_with));
}

fn ask_for_waiver(state: &mut State) {
    let intro = "One administrator must still remain. The reason goes into the journal.";
    let mut form = Form::new("Go below the minimum", intro);
    let reason = form.add(Field::new("Reason"), typed::required("Give a reason."));
    state.open(form.on_submit(move |state, values| {
        let reason = reason.get(values)?;
        if let Some(decisions) = deciding_mut(state) {
            decisions.waive_minimum(reason);
        }
        move_on(state);
        Ok(())
    }));
}

pub fn ask_for_approval(state: &mut State) {
    let Some(decisions) = deciding(state) else {
        return;
    };
    let Approval { approver, ticket } = decisions.approval.clone();
    let mut form = Form::new("For the journal", "");
    let ticket = form.add(Field::new("Ticket").value(ticket), typed::optional);
    let approver = form.add(Field::new("Approver").value(approver), typed::optional);
    state.open(form.on_submit(move |state, values| {
        if let Some(decisions) = deciding_mut(state) {
            decisions.approval = Approval {
                approver: approver.get(values)?,
                ticket: ticket.get(values)?,
            };
        }
        Ok(())
    }));
}
