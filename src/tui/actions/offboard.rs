//! Offboarding from the console: show everything first, then stage one of the two removals.

use super::{
    blocked::{cannot_read, cannot_stage},
    selection::{chosen_users, emails},
};
use crate::{
    account::UserId,
    app::offboardings,
    checks::Facts,
    error::Result,
    plan::{PlanBuilder, Removal},
    text,
    tui::{
        binding::Blocked,
        content::Sheet,
        prompt::{Choice, Dialog},
        state::State,
        views::common,
        work::Job,
    },
};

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
        None => state.start(Job::Deepen(users)),
    }
}

pub fn present(state: &mut State, users: &[UserId]) {
    match dialog(state.facts(), users) {
        Ok(dialog) => state.open(dialog),
        Err(error) => state.open(Dialog::error("Offboard", &error)),
    }
}

fn dialog(facts: Facts, users: &[UserId]) -> Result<Dialog> {
    let deletions = offboardings(facts, users, Removal::Delete)?;
    let removals = offboardings(facts, users, Removal::KeepUser)?;
    let mut preview = PlanBuilder::new(facts);
    for deletion in &deletions {
        // It fails only for someone who is not there.
        preview.add(deletion).ok();
    }
    let mut sheet = Sheet::default();
    sheet.titled(format!(
        "Offboard {}",
        text::list(emails(facts.account, users))
    ));
    for leaver in preview.leavers() {
        common::leaver(&mut sheet, leaver);
    }
    Ok(Dialog::of(sheet)
        .button("d", "stage deletion", Choice::Stage(deletions))
        .button(
            "r",
            "stage removal of all access (reversible)",
            Choice::Stage(removals),
        ))
}
