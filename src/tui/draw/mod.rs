//! Putting the state on the screen. Drawing changes nothing but scroll offsets and the map of what
//! a click hits. `fit`, `layout` and `wrap` only measure.

mod chart;
mod chrome;
mod fit;
mod header;
mod layout;
mod list;
mod overlays;
mod sheet;
mod status;
mod theme;
mod window;
mod wrap;

pub use fit::overlay_fits;
pub use layout::detail_fits;

use ratatui::Frame;

use super::state::{Page, State};
use theme::Theme;

pub fn draw(frame: &mut Frame, state: &State) {
    state.hits.borrow_mut().clear();
    let areas = layout::areas(state, frame.area());
    let theme = Theme {
        colour: state.setup.colour,
    };
    header::draw(frame, areas.header, state, theme);
    chrome::tabs(frame, areas.tabs, state, theme);
    match state.page {
        Page::Harden => chrome::gauge(frame, areas.banner, state, theme),
        Page::Cost => chart::draw(frame, areas.banner, state, theme),
        _ => chrome::banner(frame, areas.banner, state, theme),
    }
    list::draw(frame, areas.list, state, theme);
    sheet::draw(frame, areas.detail, state, theme);
    chrome::footer(frame, areas.footer, state, theme);
    if let Some(overlay) = state.overlays.last() {
        overlays::draw(frame, overlay, state, theme);
    }
    status::draw(frame, areas.footer, state, theme);
}
