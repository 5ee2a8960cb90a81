//! What opens over a page: a picker, a form or a dialog. Each carries what to do with its answer,
//! so asking and acting stand side by side in the page that opens it.

mod choice;
mod dialog;
mod form;
mod picker;
pub mod typed;

pub use choice::{Choice, Reply};
use crossterm::event::KeyEvent;
pub use dialog::Dialog;
pub use form::{Field, Form, Slot, Values};
pub use picker::{Menu, MenuItem, Picker};

use super::keyboard::key_name;
use super::pane::step;

pub const TOO_SMALL: &str =
    "This does not fit on the screen, so it cannot be confirmed. Enlarge the window.";

#[derive(Debug)]
pub enum Prompt {
    Picker(Picker),
    Form(Form),
    Dialog(Dialog),
}

impl From<Picker> for Prompt {
    fn from(picker: Picker) -> Self {
        Self::Picker(picker)
    }
}

impl From<Form> for Prompt {
    fn from(form: Form) -> Self {
        Self::Form(form)
    }
}

impl From<Dialog> for Prompt {
    fn from(dialog: Dialog) -> Self {
        Self::Dialog(dialog)
    }
}

impl Prompt {
    /// Whether answering it confirms a write.
    pub fn confirms(&self) -> bool {
        match self {
            Self::Picker(_) => false,
            Self::Form(form) => form.confirms,
            Self::Dialog(dialog) => dialog.confirms,
        }
    }

    pub fn paste(&mut self, text: &str) {
        match self {
            Self::Picker(picker) => picker.paste(text),
            Self::Form(form) => form.paste(text),
            Self::Dialog(_) => {}
        }
    }

    pub fn scroll(&mut self, by: isize) {
        match self {
            Self::Picker(picker) => picker.cursor = step(picker.cursor, by, picker.visible.len()),
            Self::Form(form) => form.at = step(form.at, by, form.fields.len()),
            Self::Dialog(dialog) => dialog.scroll_by(by),
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Reply {
        let name = key_name(key);
        let by = match name.as_str() {
            "esc" | "ctrl-c" => return self.dismiss(),
            "down" | "tab" | "ctrl-n" => 1,
            "up" | "shift-tab" | "ctrl-p" => -1,
            "pgdn" => 10,
            "pgup" => -10,
            _ => {
                return match self {
                    Self::Picker(picker) => picker.press(key),
                    Self::Form(form) => form.press(key),
                    Self::Dialog(dialog) => dialog.press(&name),
                };
            }
        };
        self.scroll(by);
        Reply::Nothing
    }

    fn dismiss(&self) -> Reply {
        match self {
            Self::Dialog(dialog) if !dialog.can_be_dismissed() => Reply::Nothing,
            _ => Reply::Chosen(Choice::Close),
        }
    }
}
