//! The list pane.

use ratatui::{
    Frame,
    layout::Rect,
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use super::{Theme, window, wrap::clip};
use crate::tui::{
    content::Tone,
    pane::Pane,
    state::{Focus, Hit, State},
};

const GAP: usize = 2;
/// The borders and the cursor's column.
const FRAME: usize = 3;
const LEAST_WIDTH: u16 = 24;

/// The widths of as many columns as fit, in their order.
fn columns(pane: &Pane, room: usize) -> Vec<usize> {
    let listing = &pane.listing;
    let wanted = |at: usize| {
        pane.widths
            .get(at)
            .copied()
            .unwrap_or_default()
            .max(listing.columns[at].width())
    };
    // The flexible column gives way down to this, and the first one after it is always shown.
    let least = |at: usize| {
        if at == listing.flexible {
            wanted(at).min(if at == 0 { 24 } else { 44 })
        } else {
            wanted(at).min(32)
        }
    };
    let mut widths: Vec<usize> = Vec::new();
    for at in 0..listing.columns.len() {
        if at > listing.flexible.max(1)
            && widths.iter().map(|width| width + GAP).sum::<usize>() + least(at) > room
        {
            break;
        }
        widths.push(least(at));
    }
    let others: usize = widths
        .iter()
        .enumerate()
        .filter(|(at, _)| *at != listing.flexible)
        .map(|(_, width)| width + GAP)
        .sum();
    widths
        .iter_mut()
        .skip(listing.flexible)
        .take(1)
        .for_each(|width| *width = wanted(listing.flexible).min(room.saturating_sub(others)));
    widths
}

/// The width that the list would like, up to `most`.
pub fn width(pane: &Pane, most: u16) -> u16 {
    let used: usize = columns(pane, usize::from(most).saturating_sub(FRAME))
        .iter()
        .map(|width| width + GAP)
        .sum();
    u16::try_from(used + FRAME - 1)
        .unwrap_or(most)
        .max(LEAST_WIDTH)
        .min(most)
}

fn cell(text: &str, width: usize, right: bool) -> String {
    let text = clip(text, width);
    let padding = " ".repeat(width.saturating_sub(text.width()));
    if right {
        format!("{padding}{text}  ")
    } else {
        format!("{text}{padding}  ")
    }
}

pub fn draw(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let (pane, focused) = (state.pane(), state.focus != Focus::Detail);
    let (shown, all, filter) = (
        pane.visible.len(),
        pane.listing.rows.len(),
        pane.filter.value(),
    );
    let marked = if pane.marks.is_empty() {
        String::new()
    } else {
        format!(" · {} marked", pane.marks.len())
    };
    let title = if filter.is_empty() && state.focus != Focus::Filter {
        format!("{}{marked}", state.page)
    } else {
        format!("/{filter}  {shown} of {all}{marked}")
    };
    let mut block = theme.frame(&title, focused, area.width);
    let inner = block.inner(area);
    let room = usize::from(inner.height.saturating_sub(1));
    if shown > room {
        block = block
            .title_bottom(Line::from(format!(" {} of {shown} ", pane.cursor + 1)).right_aligned());
    }
    frame.render_widget(block, area);
    if inner.is_empty() {
        return;
    }
    if state.focus == Focus::Filter && state.overlays.is_empty() {
        frame.set_cursor_position((
            area.x
                .saturating_add(3)
                .saturating_add(pane.filter.visual_cursor() as u16)
                .min(area.right() - 1),
            area.y,
        ));
    }

    let mut hits = state.hits.borrow_mut();
    hits.push((area, Hit::List));
    let widths = columns(pane, usize::from(inner.width) - 1);
    let is_numeric = |at: usize| {
        pane.listing
            .rows
            .iter()
            .take(3)
            .any(|row| row.cells.get(at).is_some_and(|cell| cell.rank.is_some()))
    };
    let (mut heads, mut x) = (vec![Span::raw(" ")], inner.x + 1);
    for (at, (name, width)) in pane.listing.columns.iter().zip(&widths).enumerate() {
        let mut text = cell(name, *width, is_numeric(at));
        let sorted = pane
            .sort
            .filter(|(column, _)| *column == at)
            .map(|(_, reversed)| {
                if reversed == is_numeric(at) {
                    '↑'
                } else {
                    '↓'
                }
            });
        if let Some(arrow) = sorted {
            text = format!("{}{arrow} ", text.strip_suffix("  ").unwrap_or(&text));
        }
        hits.push((
            Rect::new(x, inner.y, *width as u16, 1).intersection(inner),
            Hit::Column(at),
        ));
        x = x.saturating_add((width + GAP) as u16);
        heads.push(theme.text(
            text,
            if sorted.is_some() {
                Tone::Strong
            } else {
                Tone::Dim
            },
        ));
    }
    frame.render_widget(Line::from(heads), Rect { height: 1, ..inner });

    let top = window(&pane.top, pane.cursor, shown, room);
    for ((at, position), area) in pane
        .visible
        .iter()
        .enumerate()
        .skip(top)
        .zip(inner.rows().skip(1))
    {
        let row = &pane.listing.rows[*position];
        let sign = match (pane.marks.contains(&row.id), at == pane.cursor) {
            (true, _) => theme.text("●", Tone::Staged),
            (_, true) => theme.text("▶", Tone::Strong),
            _ => Span::raw(" "),
        };
        let cells = row.cells.iter().zip(&widths).map(|(piece, width)| {
            theme.text(cell(&piece.text, *width, piece.rank.is_some()), piece.tone)
        });
        frame.render_widget(Line::from_iter([sign].into_iter().chain(cells)), area);
        if at == pane.cursor && focused {
            frame.buffer_mut().set_style(area, theme.selection());
        }
        hits.push((area, Hit::Row(at)));
    }
}
