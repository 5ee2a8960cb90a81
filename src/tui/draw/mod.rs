//! Putting the state on the screen. Drawing changes nothing but scroll offsets and the map of what a click hits.

mod chart;
mod chrome;
mod list;
mod overlays;
mod sheet;
mod theme;
mod wrap;

use super::views;
pub use overlays::overlay_fits;
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Position, Rect},
};
use theme::Theme;

use super::{
    content::Sheet,
    state::{Focus, Page, State},
};

/// From this width on, list and detail are both worth their room.
const WIDE: u16 = 120;

struct Areas {
    header: Rect,
    tabs: Rect,
    gauge: Rect,
    list: Rect,
    detail: Rect,
    footer: Rect,
}

fn areas(state: &State, screen: Rect) -> Areas {
    let gauge = Constraint::Length(match state.page {
        Page::Harden => 1,
        Page::Cost if screen.height >= 20 && !state.statements().is_empty() => {
            (screen.height / 4).min(9)
        }
        _ => views::banner(state).len().min(5) as u16,
    });
    let [header, tabs, gauge, body, footer] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(1),
        gauge,
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(screen);
    let has_sentences = matches!(state.page, Page::Review | Page::History);
    let [list, detail] = match (screen.width >= WIDE, has_sentences) {
        _ if state.pane().listing.rows.is_empty()
            && matches!(state.page, Page::Cost | Page::Activity) =>
        {
            [Rect::default(), body]
        }
        _ if state.page == Page::Matrix && state.focus == Focus::Detail => [Rect::default(), body],
        _ if state.page == Page::Matrix => [body, Rect::default()],
        (false, _) if state.focus == Focus::Detail => [Rect::default(), body],
        _ if state.page == Page::Activity => Layout::vertical([
            Constraint::Fill(1),
            Constraint::Length((body.height * 2 / 5).min(12)),
        ])
        .areas(body),
        (false, true) => {
            let rows = u16::try_from(state.pane().listing.rows.len() + 3).unwrap_or(u16::MAX);
            Layout::vertical([
                Constraint::Length(rows.min(body.height * 2 / 5)),
                Constraint::Fill(1),
            ])
            .areas(body)
        }
        (wide, _) => {
            let most = if (wide && has_sentences) || state.page == Page::Cost {
                body.width / 2
            } else {
                body.width * 2 / 5
            };
            Layout::horizontal([
                Constraint::Length(list::width(state.pane(), most)),
                Constraint::Fill(1),
            ])
            .areas(body)
        }
    };
    Areas {
        header,
        tabs,
        gauge,
        list,
        detail,
        footer,
    }
}

pub fn draw(frame: &mut Frame, state: &State) {
    state.hits.borrow_mut().clear();
    let (areas, theme) = (
        areas(state, frame.area()),
        Theme {
            colour: state.setup.colour,
        },
    );
    chrome::header(frame, areas.header, state, theme);
    chrome::tabs(frame, areas.tabs, state, theme);
    match state.page {
        Page::Harden => chrome::gauge(frame, areas.gauge, state, theme),
        Page::Cost => chart::draw(frame, areas.gauge, state, theme),
        _ => chrome::banner(frame, areas.gauge, state, theme),
    }
    list::draw(frame, areas.list, state, theme);
    sheet::draw(frame, areas.detail, state, theme);
    chrome::footer(frame, areas.footer, state, theme);
    if let Some(overlay) = state.overlays.last() {
        overlays::draw(frame, overlay, state, theme);
    }
    chrome::status(frame, areas.footer, state, theme);
}

/// Whether all of `sheet` would be visible in the detail pane.
pub fn detail_fits(state: &State, sheet: &Sheet) -> bool {
    let inner = sheet::inner(areas(state, Rect::from((Position::ORIGIN, state.size))).detail);
    inner.width >= 20
        && state.sheet_top.get() == 0
        && wrap::height(sheet, inner.width) <= usize::from(inner.height)
}

/// The first of `length` rows to show, so that `cursor` is among the `room` that are shown.
fn window(top: &std::cell::Cell<usize>, cursor: usize, length: usize, room: usize) -> usize {
    top.set(
        top.get()
            .min(cursor)
            .max((cursor + 1).saturating_sub(room))
            .min(length.saturating_sub(room)),
    );
    top.get()
}
