//! What each page holds. A view reads the state and makes a listing or fills a sheet; it changes nothing.

mod common;
mod connections;
mod destinations;
mod harden;
mod history;
mod keys;
mod review;
mod roles;
mod teams;
mod users;

pub use common::leaver;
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
        Page::History => history::listing(state),
        Page::Review => review::listing(state),
    }
}

pub fn sheet(state: &State, row: Option<&Target>, preview: bool) -> Sheet {
    let mut sheet = Sheet { preview, ..Sheet::default() };
    match (state.page, row) {
        (_, None) => sheet.text(if state.pane().listing.rows.is_empty() {
            &state.pane().listing.when_empty
        } else {
            "Nothing matches. Esc clears the filter."
        }),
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
