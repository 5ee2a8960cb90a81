//! Carrying out the answer to a prompt.

use crossterm::event::KeyEvent;

use crate::tui::draw::fit::prompt_fits;
use crate::tui::prompt::{Choice, Prompt, Reply, TOO_SMALL};
use crate::tui::state::State;

/// Gives a key to the prompt on top.
pub fn press(state: &mut State, key: KeyEvent) {
    let Some(mut prompt) = state.prompts.pop() else {
        return;
    };
    let reply = prompt.press(key);
    let is_answer = !matches!(reply, Reply::Nothing | Reply::Chosen(Choice::Close));
    if is_answer && prompt.confirms() && !prompt_fits(&prompt, state.size) {
        state.warn(TOO_SMALL);
        state.open(prompt);
        return;
    }
    match (reply, prompt) {
        (Reply::Chosen(Choice::Close), _) => state.views.interview = None,
        (Reply::Chosen(Choice::Run(action)), _) => action(state),
        (Reply::Submitted, Prompt::Form(form)) => match form.submit(state) {
            Ok(()) => state.keep_submitted(form),
            Err(why) => state.open(form.refused(why)),
        },
        (Reply::Nothing | Reply::Submitted, prompt) => state.open(prompt),
    }
}
