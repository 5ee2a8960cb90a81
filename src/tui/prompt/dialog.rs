//! Some text, and the keys that answer it.

use std::borrow::Cow;
use std::cell::Cell;

use secrecy::ExposeSecret;

use super::choice::{Choice, Reply};
use crate::error::Error;
use crate::secret::Credentials;
use crate::tui::content::{Sheet, Tone, toned};

#[derive(Debug)]
pub struct Button {
    pub key: &'static str,
    pub label: String,
    choice: Choice,
}

#[derive(Debug)]
pub struct Dialog {
    pub sheet: Sheet,
    /// Shown after the text, and kept out of it so that printing the state does not reveal it.
    /// Only a button closes a dialog that has one.
    pub secret: Option<Credentials>,
    /// The first row on the screen.
    pub scroll: Cell<usize>,
    pub buttons: Vec<Button>,
    /// It confirms a write, so no button can be pressed unless all of it is on the screen.
    pub confirms: bool,
}

impl Dialog {
    pub fn new(title: impl AsRef<str>, text: &str) -> Self {
        Self::of(Sheet::with_text(title, text))
    }

    pub fn of(sheet: Sheet) -> Self {
        Self {
            sheet,
            secret: None,
            scroll: Cell::new(0),
            buttons: Vec::new(),
            confirms: false,
        }
    }

    pub fn error(title: &str, error: &Error) -> Self {
        let mut dialog = Self::new(title, "");
        dialog.sheet.push(toned(&error.message, Tone::Bad));
        for line in &error.details {
            dialog.sheet.text(line);
        }
        if let Some(hint) = &error.hint {
            dialog.sheet.text(hint);
        }
        dialog
    }

    pub fn button(mut self, key: &'static str, label: impl Into<String>, choice: Choice) -> Self {
        self.buttons.push(Button {
            key,
            label: label.into(),
            choice,
        });
        self
    }

    /// Whether it can be closed without pressing a button.
    pub fn can_be_dismissed(&self) -> bool {
        self.secret.is_none()
    }

    /// What goes on the screen.
    pub fn shown(&self) -> Cow<'_, Sheet> {
        let Some(secret) = &self.secret else {
            return Cow::Borrowed(&self.sheet);
        };
        let mut sheet = self.sheet.clone();
        sheet.gap();
        sheet.push(toned(secret.pair().expose_secret(), Tone::Strong));
        Cow::Owned(sheet)
    }

    pub(super) fn scroll_by(&self, by: isize) {
        self.scroll.set(self.scroll.get().saturating_add_signed(by));
    }

    pub(super) fn press(&self, key: &str) -> Reply {
        if let Some(button) = self.buttons.iter().find(|button| button.key == key) {
            return Reply::Chosen(button.choice.clone());
        }
        match key {
            "j" => self.scroll_by(1),
            "k" => self.scroll_by(-1),
            "q" | "n" if self.can_be_dismissed() => return Reply::Chosen(Choice::Close),
            "enter" if self.buttons.is_empty() => return Reply::Chosen(Choice::Close),
            _ => {}
        }
        Reply::Nothing
    }
}
