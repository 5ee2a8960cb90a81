//! Giving a role for a time, and ending it.

use itertools::Itertools;
use jiff::SignedDuration;

use super::blocked::{cannot_read, cannot_stage, in_review};
use crate::account::{Holder, Role, Scope};
use crate::app;
use crate::plan::Lifetime;
use crate::tui::binding::Blocked;
use crate::tui::pages::review::opening;
use crate::tui::prompt::{Choice, Dialog, Field, Form, MenuItem, Picker, typed};
use crate::tui::state::State;

pub fn ask_for_term(state: &mut State, holders: &[Holder], scope: &Scope, role: &Role) {
    let title = format!(
        "{role} on {}, for a time",
        state.account().scope_name(scope)
    );
    let mut form = Form::new(title, app::NO_EXPIRY);
    let term = form.add(
        Field::new("For").hint("90s, 4h or 7d; or a time or date, in UTC"),
        str::parse::<Lifetime>,
    );
    let reason = form.add(Field::new("Reason"), typed::text);
    let seats = holders
        .iter()
        .map(|holder| (holder.clone(), scope.clone()))
        .collect_vec();
    let role = role.clone();
    state.open(form.on_submit(move |state, values| {
        let term = Some(term.get(values)?);
        let reason = reason.get(values)?;
        let mut operations = Vec::new();
        for seat in &seats {
            let grant = app::grant(
                state.projected(),
                seat.clone(),
                role.clone(),
                term,
                Some(&reason),
            );
            operations.extend(grant.map_err(|error| error.full())?.draft.operations);
        }
        state.stage(operations);
        Ok(())
    }));
}

pub fn none_to_end(state: &State) -> Blocked {
    let none = state
        .policy()
        .temporary_grants(state.account())
        .is_empty()
        .then_some("nobody has temporary access");
    in_review(state).or(none).or(cannot_stage(state))
}

pub fn ask_which_to_end(state: &mut State) {
    let facts = state.facts();
    let mut entries = Vec::new();
    for grant in facts.policy.temporary_grants(facts.account) {
        let label = format!(
            "{}: {}",
            facts.account.holder_name(&grant.holder),
            facts.account.describe_grant(&grant.scope, &grant.role)
        );
        let note = format!("{}; {}", grant.time_left(facts.now), grant.reason);
        entries
            .push(MenuItem::new(label, Choice::stage(vec![app::ending(facts, grant)])).note(note));
    }
    state.open(
        Picker::new("End which temporary access now?", entries)
            .intro("To extend one, grant it again."),
    );
}

/// How long until the next one ends. One that was over when the console opened is on Home.
pub fn next_end(state: &State) -> Option<SignedDuration> {
    let facts = state.facts();
    let offered_through = facts
        .account
        .clock_lead
        .to_fivetran(state.endings_offered_at);
    let ends = facts
        .policy
        .temporary_grants(facts.account)
        .into_iter()
        .map(|grant| grant.until);
    ends.filter(|end| *end > offered_through)
        .min()
        .map(|end| end.duration_since(facts.now))
}

/// Offers to end what has just become due, as soon as that interrupts nothing.
pub fn offer_endings(state: &mut State) {
    if next_end(state).is_none_or(|wait| wait.is_positive()) {
        return;
    }
    let is_busy =
        !state.prompts.is_empty() || state.screen.is_typing || !state.typeahead.0.is_empty();
    if is_busy
        || in_review(state)
            .or(cannot_stage(state))
            .or(cannot_read(state))
            .is_some()
    {
        return;
    }
    state.endings_offered_at = state.now;
    state.workspace.note_passing_of_time();
    let endings = app::endings_due(state.facts());
    let text = endings.iter().map(|staged| &staged.title).join("\n");
    state.open(Dialog::new("Temporary access is over", &text).button(
        "E",
        "review ending it",
        Choice::of(opening::stage_and_open, endings),
    ));
}
