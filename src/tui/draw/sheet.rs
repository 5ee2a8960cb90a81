//! The detail pane.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::theme::{Border, Theme};
use super::wrap::{
    LongRows, {self},
};
use super::{chrome, fit};
use crate::tui::content::{Piece, Sheet, Tone};
use crate::tui::page::{Focus, Hit};
use crate::tui::state::State;

pub fn draw(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let is_focused = state.screen.focus == Focus::Detail;
    let inner = fit::inside(area);
    let room = usize::from(inner.height);
    let top = if is_focused { scroll(state, inner) } else { 0 };
    state.screen.sheet_top.set(top);

    let rows = screen_rows(state, top, inner);
    let hint = if rows.len() <= room {
        ""
    } else if is_focused {
        "more ↓"
    } else {
        "enter for more"
    };
    let border = if is_focused {
        Border::Focused
    } else {
        Border::Unfocused
    };
    let mut title = state.screen.sheet.title.clone();
    if is_focused && (state.screen.is_typing || state.screen.sheet.is_filtered) {
        title = format!("/{}  in {title}", state.screen.sheet_filter.value());
        chrome::filter_cursor(frame, area, state);
    }

    frame.render_widget(
        theme.frame_with_note(&title, hint, border, area.width),
        area,
    );

    let mut hits = state.screen.hits.borrow_mut();
    hits.push((area, Hit::Detail));
    let mut previous_line = None;
    for (row, row_area) in rows.iter().zip(inner.rows()) {
        frame.render_widget(theme.line(&row.pieces), row_area);
        if is_focused && row.line == state.screen.line {
            let starts_line = previous_line != Some(row.line);
            let sign = if starts_line { "▶" } else { "│" };
            frame.render_widget(theme.text(sign, Tone::Strong), fit::gutter(row_area));
            if starts_line && state.screen.sheet.lines[row.line].is_actionable() {
                frame.buffer_mut().set_style(row_area, theme.selection());
            }
        }
        previous_line = Some(row.line);
        hits.push((row_area, Hit::Line(row.line)));
    }
}

/// A sheet that only informs, and never has the focus.
pub fn panel(frame: &mut Frame, area: Rect, sheet: &Sheet, theme: Theme) {
    let inner = fit::inside(area);
    let rows = sheet
        .lines
        .iter()
        .flat_map(|line| wrap::rows(line, inner.width, LongRows::Clip));
    frame.render_widget(
        theme.frame(&sheet.title, Border::Unfocused, area.width),
        area,
    );
    for (row, row_area) in rows.zip(inner.rows()) {
        frame.render_widget(theme.line(&row), row_area);
    }
}

struct ScreenRow {
    /// The position in the sheet of the line that this is a part of.
    line: usize,
    pieces: Vec<Piece>,
}

/// The rows from line `top` on: those that fit, and one more if the sheet goes on.
fn screen_rows(state: &State, top: usize, inner: Rect) -> Vec<ScreenRow> {
    let mut rows = Vec::new();
    for line in top..state.screen.sheet.lines.len() {
        for pieces in wrapped(state, line, inner.width) {
            rows.push(ScreenRow { line, pieces });
            if rows.len() > usize::from(inner.height) {
                return rows;
            }
        }
    }
    rows
}

fn wrapped(state: &State, position: usize, width: u16) -> Vec<Vec<Piece>> {
    let Some(line) = state.screen.sheet.lines.get(position) else {
        return Vec::new();
    };
    let long_rows = match state.screen.focus {
        Focus::Detail if position == state.screen.line => LongRows::Wrap,
        _ => LongRows::Clip,
    };
    wrap::rows(line, width, long_rows)
}

/// The first line to show, so that the cursor's line is in view.
fn scroll(state: &State, inner: Rect) -> usize {
    let room = usize::from(inner.height);
    let looks_ahead = state.screen.line + 1 < state.screen.sheet.lines.len() && room > 8;

    // The earliest line from which the cursor's line, and a little after it, still fits.
    let mut earliest = state.screen.line;
    let mut used = if looks_ahead { 2 } else { 0 };
    for line in (0..=state.screen.line).rev() {
        used += wrapped(state, line, inner.width).len();
        if used > room {
            break;
        }
        earliest = line;
    }
    // A heading stays with the first of its lines.
    let latest = state.screen.line.saturating_sub(2).max(earliest);
    state.screen.sheet_top.get().clamp(earliest, latest)
}
