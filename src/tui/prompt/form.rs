//! Some fields to fill in.

use std::fmt;

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::answers::{FormKind, Reply, Values};
use crate::text;
use crate::tui::content::Sheet;
use crate::tui::keyboard::paste_into;

pub struct Field {
    pub label: String,
    pub input: Input,
    /// Shown while it is empty.
    pub hint: String,
    /// It holds a secret.
    pub masked: bool,
}

impl Field {
    pub fn new(label: &str) -> Self {
        Self {
            label: label.to_owned(),
            input: Input::default(),
            hint: String::new(),
            masked: false,
        }
    }

    pub fn hint(self, hint: &str) -> Self {
        Self {
            hint: hint.to_owned(),
            ..self
        }
    }

    /// With what is known already, if anything is.
    pub fn value(self, value: Option<impl ToString>) -> Self {
        let value = value.map(|value| value.to_string()).unwrap_or_default();
        Self {
            input: Input::new(text::clean(&value).into_owned()),
            ..self
        }
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = if self.masked {
            "(masked)"
        } else {
            self.input.value()
        };
        write!(f, "{}: {value:?}", self.label)
    }
}

#[derive(Debug)]
pub struct Form {
    pub kind: FormKind,
    /// The title, and the text above the fields.
    pub sheet: Sheet,
    pub fields: Vec<Field>,
    /// The field that has the cursor.
    pub at: usize,
    /// Why its values were refused.
    pub error: Option<String>,
    /// It confirms a write, so it cannot be submitted unless all of it is on the screen.
    pub confirms: bool,
}

impl Form {
    pub fn new(
        kind: FormKind,
        title: impl AsRef<str>,
        fields: impl IntoIterator<Item = Field>,
    ) -> Self {
        Self {
            kind,
            sheet: Sheet::with_text(title, ""),
            fields: fields.into_iter().collect(),
            at: 0,
            error: None,
            confirms: false,
        }
    }

    pub fn intro(self, intro: &str) -> Self {
        Self {
            sheet: Sheet::with_text(&self.sheet.title, intro),
            ..self
        }
    }

    pub(super) fn paste(&mut self, text: &str) {
        if let Some(field) = self.fields.get_mut(self.at) {
            paste_into(&mut field.input, text);
        }
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> Reply {
        if key.code != KeyCode::Enter {
            if let Some(field) = self.fields.get_mut(self.at) {
                field.input.handle_event(&Event::Key(key));
            }
            return Reply::Nothing;
        }
        if self.at + 1 < self.fields.len() {
            self.at += 1;
            return Reply::Nothing;
        }
        let values = self
            .fields
            .iter()
            .map(|field| field.input.value().to_owned());
        Reply::Submitted(self.kind.clone(), Values(values.collect()))
    }
}
