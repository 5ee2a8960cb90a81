//! Offboarding from the console: show everything first, then stage one of the two removals.

use itertools::Itertools;

use crate::account::{Need, UserId};
use crate::app::{Outline, hand_overs, offboardings, webhook_deletions};
use crate::error::Result;
use crate::facts::Facts;
use crate::plan::{Charge, PlanBuilder, Removal, Staged};
use crate::text;
use crate::tui::actions::blocked::{cannot_read, cannot_stage};
use crate::tui::actions::{chosen_users, emails, everyone};
use crate::tui::binding::Blocked;
use crate::tui::content::Sheet;
use crate::tui::jobs::{Job, JobContext, JobKind, Reading};
use crate::tui::prompt::{Choice, Dialog, MenuItem, Picker};
use crate::tui::state::State;
use crate::tui::views::common;

/// An offboarding, with the answers so far.
#[derive(Clone)]
struct OffboardSoFar {
    users: Vec<UserId>,
    removal: Removal,
    /// Empty if nobody takes over.
    hand_overs: Option<Vec<Staged>>,
    webhook_deletions: Option<Vec<Staged>>,
}

pub fn nobody(state: &State) -> Blocked {
    chosen_users(state)
        .is_empty()
        .then_some("select a person")
        .or_else(|| cannot_stage(state))
}

pub fn begin(state: &mut State) {
    let users = chosen_users(state);
    if !users
        .iter()
        .any(|id| state.account().presumed_grantless.contains(id))
    {
        present(state, &users);
        return;
    }
    match cannot_read(state) {
        Some(why) => state.warn(why),
        None => read_in_full_and_present(state, users),
    }
}

fn read_in_full_and_present(state: &mut State, users: Vec<UserId>) {
    let needs = users.iter().cloned().map(Need::Person).collect();
    let work = |mut context: JobContext| async move {
        context.session.deepen(&mut context.loaded, &needs).await?;
        Reading::of(&context.session, context.loaded)
    };
    let since = state.workspace.revision();
    state.start(Job::new(JobKind::Read, work, move |state, reading| {
        state.take_reading(reading, since);
        present(state, &users);
    }));
}

fn present(state: &mut State, users: &[UserId]) {
    match dialog(state.facts(), users) {
        Ok(dialog) => state.open(dialog),
        Err(error) => state.open(Dialog::error("Offboard", &error)),
    }
}

fn dialog(facts: Facts, users: &[UserId]) -> Result<Dialog> {
    let deletions = offboardings(facts, users, Removal::Delete)?;
    let choose = |removal| {
        Choice::of(
            go_on,
            OffboardSoFar {
                users: users.to_vec(),
                removal,
                hand_overs: None,
                webhook_deletions: None,
            },
        )
    };
    let mut preview = PlanBuilder::new(facts);
    for deletion in &deletions {
        // It fails only for someone who is not there.
        preview.add_if_possible(deletion);
    }
    let mut sheet = Sheet::default();
    sheet.titled(format!(
        "Offboard {}",
        text::list(emails(facts.account, users))
    ));
    let mut outline = Outline::default();
    for leaver in preview.leavers() {
        outline.add_leaver(leaver);
    }
    common::outline(&mut sheet, &outline);
    Ok(Dialog::of(sheet)
        .button("d", "stage deletion", choose(Removal::Delete))
        .button(
            "r",
            "stage removal of all access (reversible)",
            choose(Removal::KeepUser),
        ))
}

/// Asks who takes over and what becomes of their webhooks, where that arises. Then stages it all.
fn go_on(state: &mut State, so_far: OffboardSoFar) {
    let facts = state.facts();
    if let Some(picker) =
        successor_picker(facts, &so_far).or_else(|| webhook_picker(facts, &so_far))
    {
        return state.open(picker);
    }
    match offboardings(facts, &so_far.users, so_far.removal) {
        Ok(offboardings) => {
            let first = [so_far.hand_overs, so_far.webhook_deletions]
                .into_iter()
                .flatten()
                .flatten();
            state.stage(first.chain(offboardings).collect());
        }
        Err(error) => state.show_error(&error, None),
    }
}

fn successor_picker(facts: Facts, so_far: &OffboardSoFar) -> Option<Picker> {
    let account = facts.account;
    let leavers = so_far.users.iter().filter_map(|id| account.users.get(id));
    let charges = leavers
        .flat_map(|user| Charge::all_of(facts, user))
        .collect_vec();
    if so_far.hand_overs.is_some() || charges.is_empty() {
        return None;
    }
    let answer = |operations| {
        Choice::of(
            go_on,
            OffboardSoFar {
                hand_overs: Some(operations),
                ..so_far.clone()
            },
        )
    };
    let mut entries =
        vec![MenuItem::new("Nobody for now", answer(Vec::new())).note("a task for each")];
    for user in everyone(account) {
        if !facts.is_away(user) && !so_far.users.contains(&user.id) {
            entries.push(MenuItem::person(
                user,
                answer(hand_overs(facts, &so_far.users, &user.id)),
            ));
        }
    }
    let names = text::list(charges.iter().map(|charge| charge.describe(account)));
    Some(
        Picker::new("Who takes over?", entries)
            .intro(format!("They alone manage, or they own: {names}.")),
    )
}

fn webhook_picker(facts: Facts, so_far: &OffboardSoFar) -> Option<Picker> {
    let deletions = webhook_deletions(facts, &so_far.users);
    if so_far.webhook_deletions.is_some() || deletions.is_empty() {
        return None;
    }
    let answer = |operations| {
        Choice::of(
            go_on,
            OffboardSoFar {
                webhook_deletions: Some(operations),
                ..so_far.clone()
            },
        )
    };
    let entries = [
        MenuItem::new("Keep them", answer(Vec::new())).note("with a task to check them"),
        MenuItem::new("Delete them", answer(deletions)).note("cannot be undone"),
    ];
    let hooks = so_far
        .users
        .iter()
        .flat_map(|user| facts.account.webhooks_of(user));
    let hosts = text::list(hooks.map(|hook| &hook.host));
    Some(
        Picker::new("And their webhooks?", entries)
            .intro(format!("They go on sending events to {hosts}.")),
    )
}
