//! Putting the state on the screen. Drawing changes nothing but scroll offsets and the map of what
//! a click hits. `fit`, `layout` and `wrap` only measure.

mod chart;
mod chrome;
pub mod fit;
mod header;
pub mod layout;
mod list;
mod prompts;
mod sheet;
mod status;
mod theme;
mod window;
mod wrap;

use ratatui::Frame;
use theme::Theme;

use super::page::Page;
use super::state::State;

pub fn draw(frame: &mut Frame, state: &State) {
    state.screen.hits.borrow_mut().clear();
    let areas = layout::areas(state, frame.area());
    let theme = Theme {
        colour: state.setup.colour,
    };
    if let Some(welcome) = state.prompts.last().filter(|_| state.setup.needs_key) {
        return prompts::draw(frame, welcome, state, theme);
    }
    header::draw(frame, areas.header, state, theme);
    chrome::tabs(frame, areas.tabs, state, theme);
    match state.screen.page() {
        Page::Harden => chrome::gauge(frame, areas.banner, state, theme),
        Page::Review if state.work.is_applying() => {
            chrome::gauge(frame, areas.banner, state, theme);
        }
        Page::Cost => chart::draw(frame, areas.banner, state, theme),
        _ => chrome::banner(frame, areas.banner, state, theme),
    }
    list::draw(frame, areas.list, state, theme);
    sheet::draw(frame, areas.detail, state, theme);
    for (panel, area) in state.screen.pane().listing.panels.iter().zip(&areas.panels) {
        sheet::panel(frame, *area, panel, theme);
    }
    chrome::footer(frame, areas.footer, state, theme);
    if let Some(prompt) = state.prompts.last() {
        prompts::draw(frame, prompt, state, theme);
    }
    status::draw(frame, areas.footer, state, theme);
}
