//! The list pane.

use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::layout::{COLUMN_GAP, column_widths};
use super::theme::{Border, Theme};
use super::window::window;
use super::{chrome, wrap};
use crate::tui::content::{Listing, Target, Tone};
use crate::tui::page::{Focus, Hit};
use crate::tui::pane::Pane;
use crate::tui::state::State;

/// Numbers are set to the right, and sort from the largest.
#[derive(Clone, Copy, PartialEq)]
enum CellKind {
    Text,
    Number,
}

pub fn draw(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let pane = state.screen.pane();
    let border = match state.screen.focus {
        Focus::Detail => Border::Unfocused,
        _ => Border::Focused,
    };
    let inner = area.inner(Margin::new(1, 1));
    let mut position = String::new();
    if pane.visible.len() > room_for_rows(inner) {
        position = format!("{} of {}", pane.cursor + 1, pane.visible.len());
    }
    frame.render_widget(
        theme.frame_with_note(&title(state), &position, border, area.width),
        area,
    );
    if inner.is_empty() {
        return;
    }
    if state.screen.focus == Focus::List {
        chrome::filter_cursor(frame, area, state);
    }

    state.screen.hits.borrow_mut().push((area, Hit::List));
    let widths = column_widths(pane, usize::from(inner.width) - 1);
    draw_column_names(frame, inner, &widths, state, theme);
    draw_rows(frame, inner, &widths, state, theme);
}

fn title(state: &State) -> String {
    let pane = state.screen.pane();
    let filter = pane.filter.value();
    let marked = match (pane.marks.len(), pane.hidden_marks()) {
        (0, _) => String::new(),
        (count, 0) => format!(" · {count} marked"),
        (count, hidden) => format!(" · {count} marked, {hidden} of them hidden"),
    };
    let is_typed_into = state.screen.is_typing && state.screen.focus == Focus::List;
    if filter.is_empty() && !is_typed_into {
        return format!("{}{}{marked}", state.screen.page(), pane.listing.headline);
    }
    let shown = pane.visible.len();
    let all = pane.listing.rows.len();
    format!("/{filter}  {shown} of {all}{marked}")
}

/// The column names take the first row.
fn room_for_rows(inner: Rect) -> usize {
    usize::from(inner.height.saturating_sub(1))
}

fn draw_column_names(
    frame: &mut Frame,
    inner: Rect,
    widths: &[usize],
    state: &State,
    theme: Theme,
) {
    let pane = state.screen.pane();
    let mut line = Line::from(" ");
    let mut x = inner.x + 1;
    for (column, (name, width)) in pane.listing.columns.iter().zip(widths).enumerate() {
        let name = padded(name, *width, column_kind(&pane.listing, column));
        line.push_span(match sort_arrow(pane, column) {
            Some(arrow) => theme.text(format!("{name}{arrow} "), Tone::Strong),
            None => theme.text(format!("{name}  "), Tone::Dim),
        });
        let area = Rect::new(x, inner.y, *width as u16, 1).intersection(inner);
        state
            .screen
            .hits
            .borrow_mut()
            .push((area, Hit::Column(column)));
        x = x.saturating_add((width + COLUMN_GAP) as u16);
    }
    frame.render_widget(line, Rect { height: 1, ..inner });
}

fn draw_rows(frame: &mut Frame, inner: Rect, widths: &[usize], state: &State, theme: Theme) {
    let pane = state.screen.pane();
    let length = pane.visible.len();
    let top = window(&pane.top, pane.cursor, length, room_for_rows(inner));
    for (index, area) in (top..length).zip(inner.rows().skip(1)) {
        let row = &pane.listing.rows[pane.visible[index]];
        if let (Target::Heading(_), Some(heading)) = (&row.id, row.cells.first()) {
            frame.render_widget(
                theme.text(format!(" {}", heading.text), Tone::Heading),
                area,
            );
            continue;
        }
        let is_selected = index == pane.cursor;
        let sign = if pane.marks.contains(&row.id) {
            theme.text("●", Tone::Staged)
        } else if is_selected {
            theme.text("▶", Tone::Strong)
        } else {
            Span::raw(" ")
        };
        let mut line = Line::from(sign);
        for (cell, width) in row.cells.iter().zip(widths) {
            let kind = match cell.rank {
                Some(_) => CellKind::Number,
                None => CellKind::Text,
            };
            let text = padded(&cell.text, *width, kind);
            line.push_span(theme.text(format!("{text}  "), cell.tone));
        }
        frame.render_widget(line, area);
        if is_selected && state.screen.focus != Focus::Detail {
            frame.buffer_mut().set_style(area, theme.selection());
        }
        state.screen.hits.borrow_mut().push((area, Hit::Row(index)));
    }
}

/// What a column holds, judged by its first few rows.
fn column_kind(listing: &Listing, column: usize) -> CellKind {
    let first_rows = listing.rows.iter().take(3);
    let mut cells = first_rows.filter_map(|row| row.cells.get(column));
    if cells.any(|cell| cell.rank.is_some()) {
        CellKind::Number
    } else {
        CellKind::Text
    }
}

/// The sign beside a column's name, if the list is sorted by it.
fn sort_arrow(pane: &Pane, column: usize) -> Option<char> {
    let (sorted_column, reversed) = pane.sort?;
    if sorted_column != column {
        return None;
    }
    let is_ascending = match column_kind(&pane.listing, column) {
        CellKind::Text => !reversed,
        CellKind::Number => reversed,
    };
    Some(if is_ascending { '↑' } else { '↓' })
}

fn padded(text: &str, width: usize, kind: CellKind) -> String {
    let clipped = wrap::clip(text, width);
    let padding = " ".repeat(width.saturating_sub(clipped.width()));
    match kind {
        CellKind::Text => format!("{clipped}{padding}"),
        CellKind::Number => format!("{padding}{clipped}"),
    }
}
