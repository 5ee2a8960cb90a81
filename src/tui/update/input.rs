//! Keys, pasted text, the mouse and the window's size.

use crossterm::event::{Event, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Size};
use tui_input::backend::crossterm::EventHandler;

use super::answers;
use crate::tui::actions::blocked::in_review;
use crate::tui::actions::{leave, navigate};
use crate::tui::bindings::BINDINGS;
use crate::tui::jobs::JobKind;
use crate::tui::keyboard::{is_alt_gr, key_name, paste_into};
use crate::tui::page::{Focus, Hit, TABS};
use crate::tui::pages::harden::interview;
use crate::tui::pane::step;
use crate::tui::prompt::Prompt;
use crate::tui::state::State;

/// Keys keep their order: once one waits for the analysis, those after it wait too.
pub fn receive(state: &mut State, event: Event) {
    match event {
        Event::Resize(width, height) => {
            state.size = Size::new(width, height);
            state.screen.outdate();
        }
        Event::Key(key) if key.kind == KeyEventKind::Release => {}
        Event::Key(key) if is_alt_gr(key) => receive(state, Event::Key(key.code.into())),
        Event::Key(_) | Event::Paste(_) => {
            state.last_input = state.now;
            state.typeahead.0.push_back(event);
        }
        Event::Mouse(mouse) if state.typeahead.0.is_empty() => on_mouse(state, mouse),
        _ => {}
    }
}

/// Handles the keys that have come, up to the first that has to wait.
pub fn catch_up(state: &mut State) {
    interview::go_on(state);
    while let Some(event) = state.typeahead.0.pop_front() {
        match &event {
            Event::Key(key) if has_to_wait(state, *key) => {
                state.typeahead.0.push_front(event);
                return;
            }
            Event::Key(key) => on_key(state, *key),
            Event::Paste(text) => on_paste(state, text),
            _ => {}
        }
        interview::go_on(state);
        state.refresh_page();
        // The next key must see what this one's effects do, to the policy for one.
        if state.has_file_effects() {
            return;
        }
    }
}

fn has_to_wait(state: &State, key: KeyEvent) -> bool {
    if !state.prompts.is_empty() || state.screen.is_typing {
        return false;
    }
    if interview::is_under_way(state) || state.work.is_doing(JobKind::Reconsider) {
        return true;
    }
    let binding = state
        .setup
        .keymap
        .find(&BINDINGS, state.screen.page(), &key_name(key));
    binding.is_some_and(|binding| (binding.waits)(state))
}

fn on_key(state: &mut State, key: KeyEvent) {
    state.toast = None;
    let name = key_name(key);
    if name == "ctrl-z" {
        dispatch(state, &name);
    } else if name == "ctrl-c" && state.setup.needs_key {
        leave::quit(state);
    } else if !state.prompts.is_empty() {
        answers::press(state, key);
    } else if state.screen.is_typing {
        on_filter_key(state, key);
    } else {
        dispatch(state, &name);
    }
}

fn dispatch(state: &mut State, key: &str) {
    if let Some(binding) = state.setup.keymap.find(&BINDINGS, state.screen.page(), key) {
        binding.run(state);
        return;
    }
    let Some((_, page)) = TABS.iter().find(|(digit, _)| key.chars().eq([*digit])) else {
        return;
    };
    match in_review(state) {
        Some(why) => state.warn(why),
        None => navigate::tab(state, *page),
    }
}

fn on_filter_key(state: &mut State, key: KeyEvent) {
    match key_name(key).as_str() {
        "enter" => state.screen.is_typing = false,
        "esc" | "ctrl-c" => {
            state.screen.is_typing = false;
            navigate::clear_filter(state);
        }
        "down" | "ctrl-n" => navigate::scroll(state, 1),
        "up" | "ctrl-p" => navigate::scroll(state, -1),
        _ => {
            let changed = state.screen.filter_mut().handle_event(&Event::Key(key));
            if changed.is_some_and(|changed| changed.value) {
                refilter(state);
            }
        }
    }
}

fn on_paste(state: &mut State, text: &str) {
    if let Some(prompt) = state.prompts.last_mut() {
        prompt.paste(text);
    } else if state.screen.is_typing {
        paste_into(state.screen.filter_mut(), text);
        refilter(state);
    } else {
        state.warn("Pasted text is not taken as keys. Press / or : first.");
    }
}

/// The detail follows its filter by itself.
fn refilter(state: &mut State) {
    if state.screen.focus == Focus::Detail {
        return;
    }
    let pane = state.screen.pane_mut();
    pane.cursor = 0;
    pane.arrange(None);
}

fn on_mouse(state: &mut State, mouse: MouseEvent) {
    let position = Position::new(mouse.column, mouse.row);
    let hits = state.screen.hits.borrow();
    let hit = hits
        .iter()
        .rfind(|(area, _)| area.contains(position))
        .map(|(_, hit)| *hit);
    drop(hits);
    match mouse.kind {
        MouseEventKind::ScrollDown => on_wheel(state, hit, 1),
        MouseEventKind::ScrollUp => on_wheel(state, hit, -1),
        MouseEventKind::Down(MouseButton::Left) => on_click(state, hit),
        _ => return,
    }
    state.screen.is_typing = false;
    state.last_input = state.now;
}

fn on_wheel(state: &mut State, hit: Option<Hit>, by: isize) {
    if let Some(prompt) = state.prompts.last_mut() {
        prompt.scroll(by);
        return;
    }
    state.screen.focus = match hit {
        None => return,
        Some(Hit::Line(_) | Hit::Detail) => Focus::Detail,
        Some(_) => Focus::List,
    };
    state.refresh_page();
    navigate::scroll(state, by);
}

fn on_click(state: &mut State, hit: Option<Hit>) {
    let Some(hit) = hit else { return };
    if let Some(prompt) = state.prompts.last_mut() {
        if let (Prompt::Picker(picker), Hit::Option(position)) = (prompt, hit) {
            picker.cursor = step(position, 0, picker.visible.len());
        }
        return;
    }
    match hit {
        Hit::Tab(page) if in_review(state).is_none() => navigate::tab(state, page),
        Hit::Column(column) => {
            let pane = state.screen.pane_mut();
            let reversed = pane.sort == Some((column, false));
            pane.sort_by(Some((column, reversed)));
        }
        Hit::Row(position) => {
            let pane = state.screen.pane_mut();
            pane.cursor = step(position, 0, pane.visible.len());
            state.screen.focus = Focus::List;
        }
        // A second click on a line follows it.
        Hit::Line(line) if state.screen.focus == Focus::Detail && state.screen.line == line => {
            dispatch(state, "enter");
        }
        Hit::Line(line) => {
            state.screen.focus = Focus::Detail;
            state.refresh_page();
            state.screen.line = step(line, 0, state.screen.sheet.lines.len());
        }
        Hit::Tab(_) | Hit::List | Hit::Detail | Hit::Option(_) => {}
    }
}
