//! A form: its introduction, a row for each field, and what was wrong with the last answer.

use ratatui::Frame;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::popup::{Popup, place_cursor};
use crate::tui::content::{Tone, toned};
use crate::tui::draw::theme::Theme;
use crate::tui::draw::{fit, wrap};
use crate::tui::prompt::{Field, Form};

pub fn draw(frame: &mut Frame, form: &Form, theme: Theme) {
    let room = fit::room(frame.area().as_size());
    let intro: Vec<_> = wrap::sheet_rows(&form.sheet, room.width).collect();
    let mut lines = theme.lines(&intro);
    if !lines.is_empty() {
        lines.push(Line::default());
    }

    let widest_label = form.fields.iter().map(|field| field.label.width()).max();
    let label_width = widest_label.unwrap_or_default() + 2;
    let value_width = usize::from(room.width).saturating_sub(label_width + 1);
    let cursor_y = lines.len() + form.at;
    let mut cursor_x = 0;
    for (index, field) in form.fields.iter().enumerate() {
        let mut scroll = 0;
        let mut label_tone = Tone::Plain;
        if index == form.at {
            scroll = field.input.visual_scroll(value_width);
            label_tone = Tone::Heading;
            cursor_x = label_width + field.input.visual_cursor().saturating_sub(scroll);
        }
        let label = theme.text(format!("{:label_width$}", field.label), label_tone);
        lines.push(Line::from(vec![label, value(field, scroll, theme)]));
    }
    if let Some(error) = &form.error {
        let rows = wrap::paragraph(toned(error, Tone::Bad), room.width);
        lines.extend(theme.lines(&rows));
    }

    let popup = Popup {
        title: &form.sheet.title,
        height: lines.len(),
        lines,
        hints: theme.hints([("enter", enter_label(form)), ("esc", "cancel")]),
    };
    let inner = popup.draw(frame, theme);
    place_cursor(frame, inner, cursor_x, cursor_y);
}

/// What was typed, less its first `scroll` cells, or else the field's hint.
fn value(field: &Field, scroll: usize, theme: Theme) -> Span<'static> {
    let typed = field.input.value();
    if typed.is_empty() {
        return theme.text(&field.hint, Tone::Dim);
    }
    let shown = if field.masked {
        "•".repeat(typed.chars().count())
    } else {
        typed.to_owned()
    };
    let start = shown
        .char_indices()
        .map(|(offset, _)| offset)
        .find(|offset| shown[..*offset].width() >= scroll)
        .unwrap_or(shown.len());
    theme.text(&shown[start..], Tone::Plain)
}

fn enter_label(form: &Form) -> &'static str {
    if form.at + 1 < form.fields.len() {
        "next"
    } else if form.confirms {
        "confirm"
    } else {
        "done"
    }
}
