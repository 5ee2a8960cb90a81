//! A picker: its introduction, the search prompt, and the options that match.

use ratatui::Frame;
use ratatui::layout::Size;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::popup::{Popup, place_cursor};
use crate::tui::content::{Tone, dim, plain, toned};
use crate::tui::draw::theme::Theme;
use crate::tui::draw::window::window;
use crate::tui::draw::{fit, wrap};
use crate::tui::page::Hit;
use crate::tui::prompt::{MenuItem, Picker};
use crate::tui::state::State;

const PROMPT: &str = "> ";
/// The introduction is cut short to leave room for this many options.
const LEAST_OPTIONS: usize = 5;
const MOST_OPTIONS: usize = 24;
/// The rows beneath the list in which the selected option's note is repeated.
const NOTE_ROWS: usize = 2;

pub fn draw(frame: &mut Frame, picker: &Picker, state: &State, theme: Theme) {
    let room = fit::room(frame.area().as_size());
    let mut lines = intro(picker, room, theme);
    let prompt_row = lines.len();
    if picker.has_search_box() {
        lines.push(prompt(picker, theme));
    }
    let first_option_row = lines.len();

    let repeats_note = picker.spells_out && has_long_note(picker, room.width);
    let note_height = if repeats_note { 1 + NOTE_ROWS } else { 0 };
    let other_rows = lines.len() + note_height;
    let free_rows = usize::from(room.height).saturating_sub(other_rows);
    let wanted_rows = picker.menu.entries.len().clamp(1, MOST_OPTIONS);
    let slots = wanted_rows.min(free_rows);
    let top = window(&picker.top, picker.cursor, picker.visible.len(), slots);
    let shown: Vec<_> = picker
        .visible
        .iter()
        .copied()
        .skip(top)
        .take(slots)
        .collect();
    lines.extend(options(picker, &shown, room.width.into(), theme));

    if repeats_note && let Some(selected) = picker.visible.get(picker.cursor) {
        let note = &picker.menu.entries[*selected].note;
        let mut rows = wrap::paragraph(plain(note.as_str()), room.width);
        rows.truncate(NOTE_ROWS);
        lines.push(Line::default());
        lines.extend(theme.lines(&rows));
    }

    let popup = Popup {
        title: &picker.title,
        lines,
        height: other_rows + slots,
        hints: hints(picker, slots, theme),
    };
    let inner = popup.draw(frame, theme);
    let option_rows = inner.rows().skip(first_option_row);
    for (index, area) in (top..top + shown.len()).zip(option_rows) {
        if index == picker.cursor {
            frame.buffer_mut().set_style(area, theme.selection());
            frame.render_widget(theme.text("▶", Tone::Strong), fit::gutter(area));
        }
        state
            .screen
            .hits
            .borrow_mut()
            .push((area, Hit::Option(index)));
    }
    if picker.has_search_box() {
        let cursor_x = PROMPT.len() + picker.filter.visual_cursor();
        place_cursor(frame, inner, cursor_x, prompt_row);
    }
}

fn intro(picker: &Picker, room: Size, theme: Theme) -> Vec<Line<'static>> {
    // A blank row, the prompt and the first options.
    let reserved = 2 + picker.menu.entries.len().min(LEAST_OPTIONS);
    let mut lines: Vec<_> = picker
        .intro
        .lines()
        .filter(|text| !text.is_empty())
        .flat_map(|text| wrap::paragraph(plain(text), room.width))
        .take(usize::from(room.height).saturating_sub(reserved))
        .map(|row| theme.line(&row))
        .collect();
    if !lines.is_empty() {
        lines.push(Line::default());
    }
    lines
}

fn prompt(picker: &Picker, theme: Theme) -> Line<'static> {
    let typed = match picker.filter.value() {
        "" => theme.text("type to search", Tone::Dim),
        query => theme.text(query, Tone::Strong),
    };
    Line::from(vec![theme.text(PROMPT, Tone::Heading), typed])
}

/// Whether some option's note may be cut off.
fn has_long_note(picker: &Picker, width: u16) -> bool {
    let mut entries = picker.menu.entries.iter();
    entries.any(|MenuItem { label, note, .. }| {
        label.len().max(14) + note.len() + 2 > usize::from(width)
    })
}

/// A row for each of the entries at the positions `shown`, with their notes lined up.
fn options(picker: &Picker, shown: &[usize], width: usize, theme: Theme) -> Vec<Line<'static>> {
    if shown.is_empty() {
        return vec![theme.text("Nothing matches.", Tone::Dim).into()];
    }
    let entries = &picker.menu.entries;
    let widest_label = shown
        .iter()
        .map(|position| &entries[*position])
        .filter(|entry| !entry.note.is_empty())
        .map(|entry| entry.label.width())
        .max();
    let label_width = widest_label.unwrap_or_default().min(width * 2 / 3);

    let mut lines = Vec::new();
    for position in shown {
        let MenuItem { label, note, .. } = &entries[*position];
        let mut pieces = match &picker.marks {
            Some(marks) if marks.marked.contains(position) => vec![toned("[x] ", Tone::Staged)],
            Some(_) => vec![dim("[ ] ")],
            None => Vec::new(),
        };
        let padding = " ".repeat(label_width.saturating_sub(label.width()));
        pieces.push(plain(format!("{label}{padding}  ")));
        pieces.push(dim(note.as_str()));
        lines.push(theme.line(&wrap::clipped(pieces.iter(), width)));
    }
    lines
}

fn hints(picker: &Picker, slots: usize, theme: Theme) -> Line<'static> {
    let mut hints = if picker.marks.is_some() {
        theme.hints([("space", "mark"), ("enter", "done"), ("esc", "cancel")])
    } else {
        theme.hints([("enter", "choose"), ("esc", "cancel")])
    };
    if picker.visible.len() > slots {
        let position = format!(" {} of {} ", picker.cursor + 1, picker.visible.len());
        hints.push_span(theme.text(position, Tone::Dim));
    }
    hints
}
