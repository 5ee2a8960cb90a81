//! Keys by the names that the key reference gives them, and pasted text.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tui_input::{Input, InputRequest};

use crate::text;

const NAMED: &[(&str, KeyCode)] = &[
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("shift-tab", KeyCode::BackTab),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("pgup", KeyCode::PageUp),
    ("pgdn", KeyCode::PageDown),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("backspace", KeyCode::Backspace),
    ("space", KeyCode::Char(' ')),
];

/// Far more than any field needs.
const LONGEST_PASTE: usize = 2_000;

/// Empty for a key that has no name.
pub fn key_name(key: KeyEvent) -> String {
    if let Some((name, _)) = NAMED.iter().find(|(_, code)| *code == key.code) {
        return (*name).to_owned();
    }
    match key.code {
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => format!("ctrl-{c}"),
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::ALT) => format!("alt-{c}"),
        KeyCode::Char(c) => c.to_string(),
        _ => String::new(),
    }
}

pub fn key_named(name: &str) -> KeyEvent {
    if let Some((_, code)) = NAMED.iter().find(|(known, _)| *known == name) {
        return (*code).into();
    }
    let modifiers = if name.starts_with("ctrl-") {
        KeyModifiers::CONTROL
    } else {
        KeyModifiers::NONE
    };
    KeyEvent::new(KeyCode::Char(name.chars().last().unwrap_or(' ')), modifiers)
}

/// Pasted text is only ever text: it goes into an input, and its line breaks press nothing.
pub fn paste_into(input: &mut Input, text: &str) {
    for c in text::clean(text.trim()).chars().take(LONGEST_PASTE) {
        input.handle(InputRequest::InsertChar(c));
    }
}
