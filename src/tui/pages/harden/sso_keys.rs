//! Attesting a stage of the single sign-on rollout.

use crate::hardening::sso::Stage;
use crate::tui::prompt::{Field, Form, typed};
use crate::tui::state::State;

pub fn ask_to_attest(state: &mut State, stage: Stage) {
    if let Some(earlier) = stage.waits_for(state.facts()) {
        state.warn(format!("First: {}.", earlier.title));
        return;
    }
    let intro = "This records your name and today's date in the policy.";
    let mut form = Form::new(format!("Attest {stage}"), intro);
    let test_user = (stage == Stage::TestUser).then(|| {
        let known = state.policy().sso_test_user.as_ref();
        form.add(
            Field::new("Test user").hint("their address").value(known),
            typed::text,
        )
    });
    let note = form.add(Field::new("Note").hint("such as a ticket"), typed::text);
    state.open(form.on_submit(move |state, values| {
        let test_user = test_user
            .as_ref()
            .map(|slot| slot.get(values))
            .transpose()?;
        let edits = stage.attest(state.facts(), test_user.as_deref(), &note.get(values)?);
        state.decide(edits.map_err(|error| error.message)?);
        Ok(())
    }));
}
