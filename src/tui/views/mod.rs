//! What each page holds. A view reads the state and makes a listing or fills a sheet; it changes nothing.

mod activity;
mod common;
mod connections;
mod cost;
mod destinations;
mod harden;
mod history;
mod keys;
mod lakes;
pub mod matrix;
pub mod recertify;
mod review;
mod roles;
mod sso;
mod teams;
mod users;

pub use common::leaver;
pub use cost::bars;
pub use harden::clock;
pub use review::stakes;

use super::{
    content::{Listing, Sheet, Target},
    state::{Page, State},
};
use crate::account::Object;

pub fn listing(state: &State) -> Listing {
    match state.page {
        Page::Destinations => destinations::listing(state),
        Page::Users => users::listing(state),
        Page::Teams => teams::listing(state),
        Page::Roles => roles::listing(state),
        Page::Keys => keys::listing(state),
        Page::Connections => connections::listing(state),
        Page::Harden => harden::listing(state),
        Page::Cost => cost::listing(state),
        Page::Activity => activity::listing(state),
        Page::Matrix => matrix::listing(state),
        Page::Recertify => recertify::listing(state),
        Page::History => history::listing(state),
        Page::Review => review::listing(state),
    }
}

pub fn sheet(state: &State, row: Option<&Target>, preview: bool) -> Sheet {
    let mut sheet = Sheet {
        preview,
        ..Sheet::default()
    };
    match (state.page, row) {
        (_, None) if state.pane().listing.rows.is_empty() => state
            .pane()
            .listing
            .when_empty
            .lines()
            .for_each(|line| sheet.text(line)),
        (_, None) => sheet.text("Nothing matches. Esc clears the filter."),
        (Page::Cost, Some(row)) => cost::fill(&mut sheet, state, row),
        (Page::Activity, Some(row)) => activity::fill(&mut sheet, state, row),
        (Page::Recertify, Some(row)) => recertify::fill(&mut sheet, state, row),
        (_, Some(Target::Job(job))) => roles::job(&mut sheet, state, job),
        (Page::Harden, Some(row)) => harden::fill(&mut sheet, state, row),
        (Page::History, Some(row)) => history::fill(&mut sheet, state, row),
        (Page::Review, Some(row)) => review::fill(&mut sheet, state, row),
        (_, Some(Target::Object(object))) => {
            common::caveats(&mut sheet, state, object);
            match object {
                Object::Destination(id) => destinations::fill(&mut sheet, state, id),
                Object::User(id) => users::fill(&mut sheet, state, id),
                Object::Team(id) => teams::fill(&mut sheet, state, id),
                Object::Role(role) => roles::fill(&mut sheet, state, role),
                Object::Key(id) => keys::fill(&mut sheet, state, id),
                Object::Connection(id) => connections::fill(&mut sheet, state, id),
                Object::Account => {}
            }
        }
        _ => {}
    }
    sheet
}

/// Lines that stand above a page's panes.
pub fn banner(state: &State) -> Vec<super::content::Piece> {
    match state.page {
        Page::Activity => activity::banner(state),
        Page::Matrix => matrix::banner(state),
        _ => Vec::new(),
    }
}
