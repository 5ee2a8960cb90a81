//! The box that every prompt is drawn in.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Clear;

use crate::tui::content::Tone;
use crate::tui::draw::fit;
use crate::tui::draw::theme::{Border, Theme};

pub struct Popup<'a> {
    pub title: &'a str,
    pub lines: Vec<Line<'static>>,
    /// The rows wanted inside it, which may be more than `lines` fills.
    pub height: usize,
    /// The keys, shown on the lower border.
    pub hints: Line<'static>,
}

impl Popup<'_> {
    /// Dims the page, draws the box and its lines, and gives the area inside it.
    pub fn draw(self, frame: &mut Frame, theme: Theme) -> Rect {
        let screen = frame.area();
        let room = fit::room(screen.as_size());
        let wanted = u16::try_from(self.height).unwrap_or(u16::MAX);
        let area = screen.centered(
            Constraint::Length(room.width + 4),
            Constraint::Length(wanted.min(room.height) + 2),
        );
        frame.buffer_mut().set_style(screen, theme.style(Tone::Dim));
        frame.render_widget(Clear, area);

        let without_border_colour = Style {
            fg: theme.selection().fg,
            ..Style::default()
        };
        let block = theme
            .frame(self.title, Border::Focused, area.width)
            .title_bottom(self.hints.patch_style(without_border_colour));
        frame.render_widget(block, area);

        let inner = fit::inside(area);
        for (line, row) in self.lines.into_iter().zip(inner.rows()) {
            frame.render_widget(line, row);
        }
        inner
    }
}

/// Shows the text cursor at a place in the box, unless that is cut off.
pub fn place_cursor(frame: &mut Frame, inner: Rect, x: usize, y: usize) {
    if x < usize::from(inner.width) && y < usize::from(inner.height) {
        frame.set_cursor_position((inner.x + x as u16, inner.y + y as u16));
    }
}
