//! Attesting a stage of the single sign-on rollout.

use crate::hardening::sso::Stage;
use crate::tui::prompt::{Field, Form, FormKind, Values};
use crate::tui::state::State;

pub fn ask_to_attest(state: &mut State, stage: Stage) {
    if let Some(earlier) = stage.waits_for(state.facts()) {
        state.warn(format!("First: {}.", earlier.title));
        return;
    }
    let mut fields = Vec::new();
    if stage == Stage::TestUser {
        let known = state.policy().sso_test_user.as_ref();
        fields.push(Field::new("Test user").hint("their address").value(known));
    }
    fields.push(Field::new("Note").hint("such as a ticket"));
    let form = Form::new(FormKind::Attest(stage), format!("Attest {stage}"), fields);
    state.open(form.intro("This records your name and today's date in the policy."));
}

pub fn submit(state: &mut State, stage: Stage, values: &Values) -> Result<(), String> {
    let edits = if stage == Stage::TestUser {
        let [test_user, note] = values.get();
        stage.attest(state.facts(), Some(test_user), note)
    } else {
        let [note] = values.get();
        stage.attest(state.facts(), None, note)
    };
    state.decide(edits.map_err(|error| error.message)?);
    Ok(())
}
