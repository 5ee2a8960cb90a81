//! A countdown or the latest message, over the panes' lower border.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::theme::Theme;
use super::wrap;
use crate::tui::content::{Piece, Tone, toned};
use crate::tui::state::State;

const MOST_ROWS: usize = 4;

pub fn draw(frame: &mut Frame, footer: Rect, state: &State, theme: Theme) {
    let Some(message) = countdown(state).or(state.toast.clone()) else {
        return;
    };
    let rows = wrap::paragraph(message, footer.width.saturating_sub(4));
    let upwards = (0..footer.y).rev();
    for (row, y) in rows.iter().take(MOST_ROWS).rev().zip(upwards) {
        let mut line = Line::from(" ");
        line.extend(row.iter().map(|piece| theme.span(piece)));
        line.push_span(" ");
        let area = Rect::new(footer.x + 1, y, line.width() as u16, 1).intersection(frame.area());
        frame.render_widget(Clear, area);
        frame.render_widget(line, area);
    }
}

fn countdown(state: &State) -> Option<Piece> {
    let countdown = state.work.countdown(state.now)?;
    Some(toned(format!("{countdown} Esc gives up."), Tone::Warn))
}
