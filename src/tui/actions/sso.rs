//! Attesting a stage of the single sign-on rollout.

use crate::{
    plan::sso::Stage,
    tui::{
        overlay::{Form, field},
        state::{Effect, State},
    },
};

pub fn attest(state: &mut State, stage: Stage) {
    if let Some(earlier) = stage.waits_for(state.facts()) {
        return state.warn(format!("First: {}.", earlier.title));
    }
    let (title, intro) = (
        format!("Attest {stage}"),
        "This records your name and today's date in the policy.",
    );
    let record = move |state: &mut State, test_user: Option<&str>, note: &str| {
        let edits = stage
            .attest(state.facts(), test_user, note)
            .map_err(|error| error.message)?;
        state.effects.push(Effect::Decide(edits));
        Ok(())
    };
    let note = field("Note", "", "such as a ticket");
    state.open(match stage {
        Stage::TestUser => {
            let user = field(
                "Test user",
                state
                    .loaded
                    .policy
                    .sso_test_user
                    .clone()
                    .unwrap_or_default(),
                "their address",
            );
            Form::new(title, intro, [user, note], move |state, [user, note]| {
                record(state, Some(user), note)
            })
        }
        _ => Form::new(title, intro, [note], move |state, [note]| {
            record(state, None, note)
        }),
    });
}
