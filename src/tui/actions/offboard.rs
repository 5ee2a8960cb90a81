//! Offboarding from the console: show everything first, then stage one of the two removals.

use itertools::Itertools;

use super::{cannot_read, cannot_stage, emails, users};
use crate::{
    account::UserId,
    plan::{Guards, Protections, Removal, offboard},
    text,
    tui::{
        bindings::Blocked,
        content::Sheet,
        overlay::Dialog,
        state::{Job, State},
        views,
    },
};

pub fn nobody(state: &State) -> Blocked {
    users(state)
        .is_empty()
        .then_some("select a person")
        .or_else(|| cannot_stage(state))
}

pub fn begin(state: &mut State) {
    let users = users(state);
    if !users
        .iter()
        .any(|id| state.account().presumed_grantless.contains(id))
    {
        return present(state, &users);
    }
    match cannot_read(state) {
        Some(why) => state.warn(why),
        None => state.start(Job::Deepen(users)),
    }
}

pub fn present(state: &mut State, users: &[UserId]) {
    let facts = state.facts();
    let guards = Guards::new(facts.account, Protections::of(facts.policy), false);
    let names = emails(facts.account, users);
    if let Some((name, what)) = users
        .iter()
        .zip(&names)
        .find_map(|(id, name)| Some((name, guards.protects(id)?)))
    {
        return state.open(Dialog::new(
            "Refused",
            &format!("{name} is {what}, and cannot be offboarded."),
        ));
    }
    let mut sheet = Sheet::default();
    sheet.titled(format!("Offboard {}", text::list(&names)));
    for leaver in users
        .iter()
        .filter_map(|id| offboard(facts, facts.account.users.get(id)?, Removal::Delete).leaver)
    {
        views::leaver(&mut sheet, &leaver);
    }
    let stage = |removal| {
        let users = users.to_vec();
        move |state: &mut State| {
            state.unstage(|_, proposal| {
                proposal
                    .leaver
                    .as_ref()
                    .is_some_and(|leaver| users.contains(&leaver.user.id))
            });
            let (now, later) = (state.facts(), state.projected().account);
            let proposals = users.iter().filter_map(|id| {
                // The record tells what they hold today; the changes undo what they would hold by then.
                let changes = offboard(now.with(later), later.users.get(id)?, removal).changes;
                Some(crate::plan::Proposal {
                    changes,
                    ..offboard(now, now.account.users.get(id)?, removal)
                })
            });
            let proposals = proposals.collect_vec();
            state.stage(proposals);
        }
    };
    state.open(
        Dialog::of(sheet)
            .choice("d", "stage deletion", stage(Removal::Delete))
            .choice(
                "r",
                "stage removal of all access (reversible)",
                stage(Removal::KeepUser),
            ),
    );
}
