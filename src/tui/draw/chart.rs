//! The Cost tab's bars, one a month.

use ratatui::{
    Frame,
    layout::Rect,
    widgets::{Bar, BarChart},
};

use super::theme::Theme;
use crate::{
    cost::{Cents, Month},
    tui::{content::Tone, state::State, views::cost},
};

const NARROWEST_BAR: u16 = 5;
const WIDEST_BAR: u16 = 10;
const GAP: u16 = 1;

pub fn draw(frame: &mut Frame, banner: Rect, state: &State, theme: Theme) {
    let indented = Rect {
        x: banner.x + 1,
        width: banner.width.saturating_sub(1),
        ..banner
    };
    let area = indented.intersection(banner);
    let months = cost::bars(state.scene(), state.screen.selected());
    let count = usize::from(area.width / (NARROWEST_BAR + GAP)).min(months.len());
    if count == 0 || area.height < 3 {
        return;
    }
    let statement = state.scene().statement(state.views.cost.month);
    let selected = statement.map(|statement| statement.month);
    let first = months
        .iter()
        .position(|(month, _)| Some(*month) == selected)
        .unwrap_or_default()
        .min(months.len() - count);
    let bars: Vec<_> = months[first..first + count]
        .iter()
        .map(|(month, amount)| bar(*month, *amount, selected, theme))
        .collect();
    let width = (area.width / count as u16 - GAP).min(WIDEST_BAR);
    frame.render_widget(BarChart::new(bars).bar_width(width).bar_gap(GAP), area);
}

fn bar(month: Month, amount: Cents, selected: Option<Month>, theme: Theme) -> Bar<'static> {
    let name = month.first_day().strftime("%b").to_string();
    let (label, tone) = if Some(month) == selected {
        (format!("[{name}]"), Tone::Heading)
    } else {
        (name, Tone::Dim)
    };
    let height = amount.count().max(0).unsigned_abs();
    Bar::with_label(theme.text(label, tone), height)
        .text_value(amount.short())
        .style(theme.style(tone))
        .value_style(theme.style(tone).reversed())
}
