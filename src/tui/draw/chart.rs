//! The Cost tab's bars, one a month.

use ratatui::{
    Frame,
    layout::Rect,
    widgets::{Bar, BarChart},
};

use super::theme::Theme;
use crate::tui::{content::Tone, state::State, views};

const NARROWEST: u16 = 5;

pub fn draw(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let area = Rect {
        x: area.x + 1,
        width: area.width.saturating_sub(1),
        ..area
    }
    .intersection(area);
    let (months, shown) = (
        views::bars(state),
        state
            .statement(state.sources.month)
            .map(|statement| statement.month),
    );
    let room = usize::from(area.width / (NARROWEST + 1)).min(months.len());
    if room == 0 || area.height < 3 {
        return;
    }
    let at = months
        .iter()
        .position(|(month, _)| Some(*month) == shown)
        .unwrap_or_default();
    let bars = months
        .iter()
        .skip(at.min(months.len() - room))
        .take(room)
        .map(|(month, amount)| {
            let (tone, name) = match month.first_day().strftime("%b").to_string() {
                name if Some(*month) == shown => (Tone::Heading, format!("[{name}]")),
                name => (Tone::Dim, name),
            };
            Bar::with_label(theme.text(name, tone), amount.count().max(0).unsigned_abs())
                .text_value(amount.short())
                .style(theme.style(tone))
                .value_style(theme.style(tone).reversed())
        });
    let width = (area.width / room as u16 - 1).min(10);
    frame.render_widget(
        BarChart::new(bars.collect::<Vec<_>>())
            .bar_width(width)
            .bar_gap(1),
        area,
    );
}
