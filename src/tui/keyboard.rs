//! Keys by the names that the key reference gives them, and pasted text.

use std::collections::BTreeMap;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use itertools::Itertools;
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

/// The keys that the config file gives, by the action's name. An empty list unbinds it.
#[derive(Clone, Debug, Default)]
pub struct Keymap(pub BTreeMap<String, Vec<String>>);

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

/// Windows reports AltGr as Ctrl and Alt together, with the character that it types.
pub fn is_alt_gr(key: KeyEvent) -> bool {
    matches!(key.code, KeyCode::Char(_))
        && key
            .modifiers
            .contains(KeyModifiers::CONTROL | KeyModifiers::ALT)
}

/// On Windows pasted text arrives as keys, faster than anyone types. `burst` is the events that
/// came together.
pub fn as_pasted_text(burst: &[Event]) -> Option<String> {
    let mut text = String::new();
    for key in burst.iter().filter_map(Event::as_key_press_event) {
        text.push(match key.code {
            KeyCode::Char(c) => c,
            KeyCode::Enter => '\n',
            KeyCode::Tab => '\t',
            _ => return None,
        });
    }
    // A key that is held down repeats itself.
    (text.chars().count() > 2 && !text.chars().all_equal()).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn burst(names: &str) -> Vec<Event> {
        names
            .split(' ')
            .map(|name| Event::Key(key_named(name)))
            .collect()
    }

    #[test]
    fn a_burst_of_keys_is_pasted_text_and_a_held_key_is_not() {
        assert_eq!(
            as_pasted_text(&burst("o d y enter")).as_deref(),
            Some("ody\n")
        );
        for typed in ["j j j j", "o d", "down j k"] {
            assert_eq!(as_pasted_text(&burst(typed)), None, "{typed}");
        }
    }
}
