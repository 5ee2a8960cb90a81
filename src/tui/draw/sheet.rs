//! The detail pane.

use ratatui::{
    Frame,
    layout::{Margin, Rect},
    text::Line,
};

use super::{Theme, wrap};
use crate::tui::{
    content::Tone,
    state::{Focus, Hit, State},
};

pub fn inner(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

pub fn draw(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let (lines, focused, inner) = (
        &state.sheet.lines,
        state.focus == Focus::Detail,
        inner(area),
    );
    let rows = |at: usize| {
        lines
            .get(at)
            .map(|line| wrap::rows(line, inner.width, focused))
            .unwrap_or_default()
    };
    let room = usize::from(inner.height);

    // The highest line from which the cursor's line, and a little after it, still fits.
    let mut used = if state.line + 1 < lines.len() && room > 8 {
        2
    } else {
        0
    };
    let fitting = (0..=state.line).rev().take_while(|at| {
        used += rows(*at).len();
        used <= room
    });
    let highest = fitting.last().unwrap_or(state.line);
    // A heading stays with the first of its lines.
    let above = state.line.saturating_sub(2).max(highest);
    let top = if focused {
        state.sheet_top.get().clamp(highest, above)
    } else {
        0
    };
    state.sheet_top.set(top);

    let shown: Vec<_> = (top..lines.len())
        .flat_map(|at| rows(at).into_iter().map(move |row| (at, row)))
        .take(room + 1)
        .collect();
    let more = match (shown.len() > room, focused) {
        (false, _) => "",
        (true, true) => " more ↓ ",
        (true, false) => " enter for more ",
    };
    frame.render_widget(
        theme
            .frame(&state.sheet.title, focused, area.width)
            .title_bottom(Line::from(more).right_aligned()),
        area,
    );
    let mut hits = state.hits.borrow_mut();
    hits.push((area, Hit::Detail));
    let mut previous = None;
    for ((at, row), area) in shown.iter().zip(inner.rows()) {
        frame.render_widget(
            Line::from_iter(row.iter().map(|piece| theme.span(piece))),
            area,
        );
        if focused && *at == state.line {
            let first = previous != Some(at);
            frame.render_widget(
                theme.text(if first { "▶" } else { "│" }, Tone::Strong),
                Rect {
                    x: area.x - 1,
                    width: 1,
                    ..area
                },
            );
            if first && lines[*at].is_actionable() {
                frame.buffer_mut().set_style(area, theme.selection());
            }
        }
        previous = Some(at);
        hits.push((area, Hit::Line(*at)));
    }
}
