//! Pickers, forms and dialogs, in a box over the page.

mod dialog;
mod form;
mod picker;
mod popup;

use ratatui::Frame;

use super::theme::Theme;
use crate::tui::{overlay::Overlay, state::State};

pub fn draw(frame: &mut Frame, overlay: &Overlay, state: &State, theme: Theme) {
    match overlay {
        Overlay::Picker(picker) => picker::draw(frame, picker, state, theme),
        Overlay::Form(form) => form::draw(frame, form, theme),
        Overlay::Dialog(dialog) => dialog::draw(frame, dialog, theme),
    }
}
