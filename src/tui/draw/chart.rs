//! Above the Cost tab's panes: a stacked bar for each month, its legend, and the names of the
//! views. Each part has a pattern as well as a colour.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use strum::IntoEnumIterator;

use super::theme::Theme;
use crate::cost::{Cents, Month};
use crate::tui::content::Tone;
use crate::tui::pages::cost;
use crate::tui::pages::cost::view::{Bar, Chart, CostQuestion};
use crate::tui::state::State;

const NARROWEST_BAR: u16 = 5;
const WIDEST_BAR: u16 = 9;
const LEGEND_WIDTH: u16 = 19;
type Pattern = (&'static str, Tone);
const PARTS: [Pattern; 4] = [
    ("█", Tone::Heading),
    ("▓", Tone::Good),
    ("▒", Tone::Staged),
    ("░", Tone::Plain),
];
const ESTIMATE: Pattern = ("╌", Tone::Dim);

pub fn draw(frame: &mut Frame, banner: Rect, state: &State, theme: Theme) {
    let [above, views] = Layout::vertical([Fill(1), Length(1)]).areas(banner);
    frame.render_widget(view_names(state.views.cost.question, theme), views);

    let [plot, legend_area] = Layout::horizontal([Fill(1), Length(LEGEND_WIDTH)]).areas(above);
    let chart = cost::view::chart(state.scene(), &state.views.cost, state.screen.selected());
    let count = usize::from(plot.width / (NARROWEST_BAR + 1)).min(chart.bars.len());
    if count == 0 || plot.height < 3 {
        return;
    }
    let selected = state
        .scene()
        .statement(state.views.cost.month)
        .map(|statement| statement.month);
    let position = chart
        .bars
        .iter()
        .position(|bar| Some(bar.month) == selected);
    let first = position.unwrap_or_default().min(chart.bars.len() - count);
    let shown = &chart.bars[first..first + count];
    let highest = shown.iter().map(Bar::total).max().unwrap_or_default();
    let width = (plot.width / count as u16 - 1).min(WIDEST_BAR);
    for (index, bar) in (0..).zip(shown) {
        let area = Rect {
            x: plot.x + 1 + index * (width + 1),
            width,
            ..plot
        };
        // Months that are given the same amount are given the same height.
        let alike = shown
            .iter()
            .map(Bar::total)
            .filter(|total| total.short() == bar.total().short());
        let totals = [alike.max().unwrap_or_default(), highest];
        frame.render_widget(column(bar, totals, selected, area, theme), area);
    }
    frame.render_widget(legend(&chart, theme), legend_area);
}

fn view_names(current: CostQuestion, theme: Theme) -> Line<'static> {
    let mut line = Line::from(theme.text(" v ", Tone::Heading));
    for question in CostQuestion::iter() {
        line.push_span(if question == current {
            theme.text(format!("[{question}] "), Tone::Heading)
        } else {
            theme.text(format!(" {question}  "), Tone::Dim)
        });
    }
    line
}

/// The bar's amount, its cells and its month.
fn column(
    bar: &Bar,
    [shown_total, highest]: [Cents; 2],
    selected: Option<Month>,
    area: Rect,
    theme: Theme,
) -> Paragraph<'static> {
    let room = usize::from(area.height) - 2;
    let width = usize::from(area.width);
    // A bar has few rows, so it is shared out cell by cell.
    let size = (Cents((room * width) as i128)
        .scaled(shown_total.0, highest.0)
        .0
        .max(0) as usize)
        .max(usize::from(bar.total() > Cents(0)))
        .min(room * width);

    // However little of the month is left, its estimate shows.
    let has_estimate = bar.estimate > Cents(0) && size > 0;
    let estimated = (Cents(size as i128).scaled(bar.estimate.0, bar.total().0).0 as usize)
        .max(usize::from(has_estimate))
        .min(size);
    let weights: Vec<_> = bar
        .parts
        .iter()
        .map(|part| part.0.max(0).unsigned_abs())
        .collect();
    let mut cells = Vec::new();
    for (pattern, share) in PARTS
        .into_iter()
        .zip(Cents((size - estimated) as i128).split(&weights))
    {
        cells.extend(std::iter::repeat_n(pattern, share.0 as usize));
    }
    cells.extend(std::iter::repeat_n(ESTIMATE, estimated));

    let name = bar.month.first_day().strftime("%b").to_string();
    let (label, tone) = if Some(bar.month) == selected {
        (format!("[{name}]"), Tone::Heading)
    } else {
        (name, Tone::Plain)
    };
    let mut lines = vec![Line::default(); room.saturating_sub(cells.len().div_ceil(width))];
    lines.push(
        theme
            .text(
                bar.total().short(),
                if has_estimate { Tone::Dim } else { tone },
            )
            .into(),
    );
    for row in cells.chunks(width).rev() {
        let mut line = Line::from_iter(row.iter().map(|(symbol, tone)| theme.text(*symbol, *tone)));
        line.push_span(" ".repeat(width - row.len()));
        lines.push(line);
    }
    lines.push(theme.text(label, tone).into());
    Paragraph::new(lines).centered()
}

/// In the order of the stack, from the top.
fn legend(chart: &Chart, theme: Theme) -> Paragraph<'static> {
    let mut entries: Vec<_> = PARTS
        .into_iter()
        .zip(chart.legend.iter().map(String::as_str))
        .collect();
    if chart.bars.iter().any(|bar| bar.estimate > Cents(0)) {
        entries.push((ESTIMATE, "estimate"));
    }
    let lines = entries.into_iter().rev().map(|((symbol, tone), name)| {
        Line::from(vec![
            theme.text(format!(" {symbol}{symbol} "), tone),
            theme.text(name, Tone::Plain),
        ])
    });
    Paragraph::new(lines.collect::<Vec<_>>())
}
