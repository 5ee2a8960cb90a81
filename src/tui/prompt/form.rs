//! Some fields to fill in.

use std::fmt;
use std::rc::Rc;

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::choice::Reply;
use crate::text;
use crate::tui::content::Sheet;
use crate::tui::keyboard::paste_into;
use crate::tui::opaque::Opaque;
use crate::tui::state::State;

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

    pub fn day(label: &str) -> Self {
        Self::new(label).hint("YYYY-MM-DD")
    }

    pub fn day_order() -> Self {
        Self::new("Dates").hint("day-first or month-first, if 03/04 could be either")
    }

    pub fn masked(self) -> Self {
        Self {
            masked: true,
            ..self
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

/// What was typed into a form. One of the values may be a secret.
pub struct Values(Vec<String>);

type Read<T> = dyn Fn(&str) -> Result<T, String>;

/// Where one field's value will be, and how it is read.
pub struct Slot<T> {
    position: usize,
    read: Box<Read<T>>,
}

impl<T> Slot<T> {
    pub fn get(&self, values: &Values) -> Result<T, String> {
        (self.read)(values.0.get(self.position).map_or("", |value| value.trim()))
    }
}

/// An error is why the values are refused.
type Submit = dyn Fn(&mut State, &Values) -> Result<(), String>;

#[derive(Debug)]
pub struct Form {
    submit: Opaque<Rc<Submit>>,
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
    pub fn new(title: impl AsRef<str>, intro: &str) -> Self {
        Self {
            submit: Opaque(Rc::new(|_, _| Ok(()))),
            sheet: Sheet::with_text(title, intro),
            fields: Vec::new(),
            at: 0,
            error: None,
            confirms: false,
        }
    }

    pub fn add<T>(
        &mut self,
        field: Field,
        read: impl Fn(&str) -> Result<T, String> + 'static,
    ) -> Slot<T> {
        self.fields.push(field);
        Slot {
            position: self.fields.len() - 1,
            read: Box::new(read),
        }
    }

    /// It confirms a write, and `sheet` says what is at stake.
    pub fn confirming(sheet: Sheet) -> Self {
        Self {
            sheet,
            confirms: true,
            ..Self::new("", "")
        }
    }

    pub fn on_submit(
        self,
        submit: impl Fn(&mut State, &Values) -> Result<(), String> + 'static,
    ) -> Self {
        Self {
            submit: Opaque(Rc::new(submit)),
            ..self
        }
    }

    /// To be opened again, with the reason.
    pub fn refused(self, why: String) -> Self {
        Self {
            error: Some(why),
            ..self
        }
    }

    pub fn submit(&self, state: &mut State) -> Result<(), String> {
        let values = self
            .fields
            .iter()
            .map(|field| field.input.value().to_owned());
        (self.submit.0)(state, &Values(values.collect()))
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
        Reply::Submitted
    }
}
