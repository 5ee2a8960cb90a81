//! What surrounds the panes: the tabs, the banner or the pass's gauge, and the footer.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::LineGauge;
use unicode_width::UnicodeWidthStr;

use super::theme::Theme;
use super::wrap;
use crate::tui::bindings::BINDINGS;
use crate::tui::content::Tone;
use crate::tui::page::{Hit, Page, SIDE_PAGES, TABS};
use crate::tui::pages::harden;
use crate::tui::state::State;
use crate::tui::views;

const FILTER_HINTS: [(&str, &str); 3] = [
    ("enter", "keep the filter"),
    ("esc", "clear it"),
    ("↑↓", "move"),
];

pub fn tabs(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let room = usize::from(area.width);
    let width_of = |tabs: &[(char, Page)], gap: usize| {
        tabs.iter()
            .map(|(_, page)| page.to_string().len() + 3 + gap)
            .sum::<usize>()
    };
    let all = [TABS, SIDE_PAGES].concat();
    let shown = if width_of(&all, 1) <= room {
        &all
    } else {
        TABS
    };
    let gap = if width_of(shown, 1) <= room { " " } else { "" };
    let all_names_fit = width_of(shown, 0) <= room;

    let mut x = area.x;
    for (digit, page) in shown {
        let is_current = *page == state.screen.page();
        let name = if is_current || all_names_fit {
            format!(" {page}{gap}")
        } else {
            " ".into()
        };
        let key = theme.text(format!(" {digit}"), Tone::Dim);
        let line = Line::from(vec![key, Span::raw(name)]);
        let width = line.width() as u16;
        let tab = Rect { x, width, ..area }.intersection(area);
        frame.render_widget(line, tab);
        if is_current {
            frame.buffer_mut().set_style(tab, theme.selection().bold());
        }
        state.screen.hits.borrow_mut().push((tab, Hit::Tab(*page)));
        x = tab.right();
    }
}

pub fn banner(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    for (piece, row) in views::banner(state.scene(), &state.views, state.screen.page())
        .iter()
        .zip(area.rows())
    {
        let text = wrap::clip(&format!(" {}", piece.text), row.width.into());
        frame.render_widget(theme.text(text, piece.tone), row);
    }
}

/// How far the run has got or, with none under way, the pass.
pub fn gauge(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let (ratio, words) = match state
        .views
        .review
        .as_ref()
        .and_then(|reviewing| reviewing.pace)
    {
        Some(pace) => {
            let quit = state.setup.keymap.key_of(&BINDINGS, "quit");
            let stop = quit.map(|key| format!(" · {key} stops the run"));
            (
                pace.ratio(),
                pace.words(state.now) + &stop.unwrap_or_default(),
            )
        }
        None => harden::view::clock(state.scene()),
    };
    let gauge = LineGauge::default()
        .ratio(ratio)
        .label(format!(" {words} "))
        .filled_symbol("━")
        .filled_style(theme.style(Tone::Good))
        .unfilled_style(theme.style(Tone::Dim));
    let width = area.width.saturating_sub(1);
    frame.render_widget(gauge, Rect { width, ..area });
}

pub fn footer(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    if !state.prompts.is_empty() {
        return;
    }
    let hints = if state.screen.is_typing {
        theme.hints(FILTER_HINTS)
    } else {
        theme.hints(page_hints(state, area.width))
    };
    frame.render_widget(hints, area);
}

/// The keys that work now, with their labels: the basics, and then as many as fit in `width`.
fn page_hints(state: &State, width: u16) -> Vec<(&str, &'static str)> {
    let page = state.screen.page();
    let basics = basics(page);
    let mut hints = Vec::new();
    for (key, binding) in state.setup.keymap.on_page(&BINDINGS, page) {
        if !binding.label.is_empty() && (binding.blocked)(state).is_none() {
            hints.push((key, binding.label));
        }
    }
    hints.sort_by_key(|(_, label)| {
        basics
            .iter()
            .position(|basic| basic == label)
            .unwrap_or(basics.len())
    });
    while hints_width(&hints) > usize::from(width) + 1 && hints.pop().is_some() {}
    hints
}

fn hints_width(hints: &[(&str, &str)]) -> usize {
    hints
        .iter()
        .map(|(key, label)| key.width() + label.width() + 3)
        .sum()
}

/// By their labels.
fn basics(page: Page) -> &'static [&'static str] {
    match page {
        Page::Review => &[
            "confirm",
            "skip",
            "confirm all",
            "apply",
            "administrators",
            "record",
            "back",
            "help",
        ],
        Page::Harden => &[
            "options",
            "accept all",
            "next",
            "review",
            "actions",
            "help",
            "fix",
            "change",
        ],
        _ => &[
            "open", "actions", "filter", "go to", "help", "quit", "review",
        ],
    }
}

/// A filter is typed in its pane's title, after the corner, a space and the slash.
pub fn filter_cursor(frame: &mut Frame, pane: Rect, state: &State) {
    if state.screen.is_typing && state.prompts.is_empty() && !pane.is_empty() {
        let x = pane
            .x
            .saturating_add(3)
            .saturating_add(state.screen.filter().visual_cursor() as u16);
        frame.set_cursor_position((x.min(pane.right() - 1), pane.y));
    }
}
