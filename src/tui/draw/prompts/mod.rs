//! Pickers, forms and dialogs, in a box over the page.

mod dialog;
mod form;
mod picker;
mod popup;

use ratatui::Frame;

use super::theme::Theme;
use crate::tui::prompt::Prompt;
use crate::tui::state::State;

pub fn draw(frame: &mut Frame, prompt: &Prompt, state: &State, theme: Theme) {
    match prompt {
        Prompt::Picker(picker) => picker::draw(frame, picker, state, theme),
        Prompt::Form(form) => form::draw(frame, form, theme),
        Prompt::Dialog(dialog) => dialog::draw(frame, dialog, theme),
    }
}
