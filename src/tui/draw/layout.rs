//! How the screen is shared out, and the list among its columns. Nothing here draws.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};
use unicode_width::UnicodeWidthStr;

use super::fit;
use crate::tui::content::Sheet;
use crate::tui::page::{Focus, Page, WIDE};
use crate::tui::pages::cost::view::CostQuestion;
use crate::tui::pane::Pane;
use crate::tui::state::State;
use crate::tui::views;

pub const COLUMN_GAP: usize = 2;
/// The list's borders and its cursor's column.
const LIST_FRAME: usize = 3;
const LEAST_LIST_WIDTH: u16 = 24;

/// The parts of the screen. One that is not shown is empty.
pub struct Areas {
    pub header: Rect,
    pub tabs: Rect,
    /// Above the panes: Harden's gauge, Cost's chart, or lines of text.
    pub banner: Rect,
    pub list: Rect,
    pub detail: Rect,
    /// Home's, under its list.
    pub panels: Vec<Rect>,
    pub footer: Rect,
}

pub fn areas(state: &State, screen: Rect) -> Areas {
    let heights = [
        Length(1),
        Length(1),
        Length(banner_height(state, screen)),
        Fill(1),
        Length(1),
    ];
    let [header, tabs, banner, body, footer] = Layout::vertical(heights).areas(screen);
    let (body, panels) = body_and_panels(&state.screen.pane().listing.panels, body);
    let [list, detail] = list_and_detail(state, screen, body);
    Areas {
        header,
        tabs,
        banner,
        list,
        detail,
        panels,
        footer,
    }
}

/// Whether all of `sheet` would be visible in the detail pane.
pub fn detail_fits(state: &State, sheet: &Sheet) -> bool {
    let screen = Rect::from((Position::ORIGIN, state.size));
    state.screen.sheet_top.get() == 0 && fit::sheet_fits(sheet, areas(state, screen).detail)
}

fn banner_height(state: &State, screen: Rect) -> u16 {
    match state.screen.page() {
        Page::Harden => 1,
        Page::Review if state.work.is_applying() => 1,
        Page::Cost
            if screen.height >= 20 && !state.workspace.analysis().statements().is_empty() =>
        {
            (screen.height / 3).min(14)
        }
        Page::Cost => 1,
        _ => views::banner(state.scene(), &state.views, state.screen.page())
            .len()
            .min(5) as u16,
    }
}

/// The panels stand in a row, apart from a last one that is a table, which lies under them.
fn body_and_panels(panels: &[Sheet], body: Rect) -> (Rect, Vec<Rect>) {
    const ROW_HEIGHT: u16 = 6;
    if panels.is_empty() || body.height < 3 * ROW_HEIGHT {
        return (body, Vec::new());
    }
    let table = panels
        .last()
        .filter(|last| last.lines.iter().all(|line| line.tabular));
    let in_the_row = panels.len() - usize::from(table.is_some());
    let table_height = table.map_or(0, |table| {
        height_for(table.lines.len()).min(body.height / 5)
    });
    let [body, middle, bottom] =
        Layout::vertical([Fill(1), Length(ROW_HEIGHT), Length(table_height)]).areas(body);
    // The first has the shortest lines.
    let shares = (0..in_the_row).map(|position| Fill(if position == 0 { 4 } else { 5 }));
    let mut areas = Layout::horizontal(shares).split(middle).to_vec();
    areas.extend(table.map(|_| bottom));
    (body, areas)
}

/// With the borders.
fn height_for(rows: usize) -> u16 {
    u16::try_from(rows + 2).unwrap_or(u16::MAX)
}

fn list_and_detail(state: &State, screen: Rect, body: Rect) -> [Rect; 2] {
    let hidden = Rect::default();
    let page = state.screen.page();
    let rows = state.screen.pane().listing.rows.len();
    let is_wide = screen.width >= WIDE;
    if rows == 0 && page != Page::Review {
        return [hidden, body];
    }
    if state.screen.focus == Focus::Detail && (page == Page::Matrix || !is_wide) {
        return [hidden, body];
    }

    // The column names take a row.
    let list_height = height_for(rows + 1);
    let stacked = |height: u16| Layout::vertical([Length(height), Fill(1)]).areas(body);
    let beside = |most: u16| {
        Layout::horizontal([Length(list_width(state.screen.pane(), most)), Fill(1)]).areas(body)
    };
    match page {
        Page::Matrix => [body, hidden],
        Page::Home if !is_wide => [body, hidden],
        Page::Home => Layout::horizontal([Fill(3), Fill(2)]).areas(body),
        Page::Activity => stacked(body.height - (body.height * 2 / 5).min(12)),
        Page::Harden => beside(body.width * 2 / 5),
        Page::Cost if state.views.cost.question == CostQuestion::Breakdown => {
            beside(body.width / 2)
        }
        Page::Cost => {
            stacked(list_height.min(body.height.saturating_sub((body.height / 3).clamp(5, 9))))
        }
        _ if !is_wide => stacked(list_height.min(body.height * 11 / 20)),
        _ if list_height <= body.height * 2 / 5 => stacked(list_height),
        Page::Users | Page::Connections => beside(body.width * 3 / 5),
        Page::Review => Layout::horizontal([Fill(1), Fill(1)]).areas(body),
        _ => beside(body.width / 2),
    }
}

/// The width that the list would like, up to `most`.
fn list_width(pane: &Pane, most: u16) -> u16 {
    let room = usize::from(most).saturating_sub(LIST_FRAME);
    let widths = column_widths(pane, room);
    let used: usize = widths.iter().map(|width| width + COLUMN_GAP).sum();
    let wanted = u16::try_from(used + LIST_FRAME - 1).unwrap_or(most);
    wanted.max(LEAST_LIST_WIDTH).min(most)
}

/// The widths of as many of the list's columns as fit, in their order.
pub fn column_widths(pane: &Pane, room: usize) -> Vec<usize> {
    let flexible = pane.listing.flexible;
    // The first two columns, and all up to the flexible one, are always shown.
    let last_required = flexible.max(1);
    let mut widths = Vec::new();
    let mut used = 0;
    for column in 0..pane.listing.columns.len() {
        let width = least_width(pane, column);
        if column > last_required && used + width > room {
            break;
        }
        widths.push(width);
        used += width + COLUMN_GAP;
    }
    if let Some(width) = widths.get_mut(flexible) {
        let others = used - (*width + COLUMN_GAP);
        *width = full_width(pane, flexible).min(room.saturating_sub(others));
    }
    widths
}

/// The width at which nothing in a column is cut short.
fn full_width(pane: &Pane, column: usize) -> usize {
    let widest_cell = pane.widths.get(column).copied().unwrap_or_default();
    widest_cell.max(pane.listing.columns[column].width())
}

/// What a column gets before any later one is shown.
fn least_width(pane: &Pane, column: usize) -> usize {
    let limit = if column != pane.listing.flexible {
        32
    } else if column == 0 {
        24
    } else {
        40
    };
    full_width(pane, column).min(limit)
}
