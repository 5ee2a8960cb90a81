//! What each page holds. A view reads the scene and its own state, and makes a listing or fills a
//! sheet; it changes nothing.

pub mod common;

use super::content::{Listing, Piece, Sheet, Target, Tone, toned};
use super::page::Page;
use super::pages::{
    access_review, activity, connections, cost, destinations, harden, history, home, matrix,
    review, roles, system_keys, teams, users,
};
use super::scene::Scene;
use super::search;
use super::view_states::ViewStates;
use crate::account::Object;

pub fn listing(scene: Scene, own: &ViewStates, page: Page) -> Listing {
    match page {
        Page::Home => home::view::listing(scene, &own.home),
        Page::Destinations => destinations::view::listing(scene),
        Page::Users => users::view::listing(scene),
        Page::Teams => teams::view::listing(scene),
        Page::Roles => roles::view::listing(scene),
        Page::Keys => system_keys::view::listing(scene),
        Page::Connections => connections::view::listing(scene),
        Page::Harden => harden::view::listing(scene),
        Page::Cost => cost::view::listing(scene, &own.cost),
        Page::Activity => activity::view::listing(scene, &own.activity),
        Page::Matrix => matrix::view::listing(scene, &own.matrix),
        Page::AccessReview => access_review::view::listing(scene),
        Page::History => history::view::listing(scene),
        Page::Review => {
            let listing = own
                .review
                .as_ref()
                .map(|reviewing| review::view::listing(scene, reviewing));
            listing.unwrap_or_default()
        }
    }
}

/// The detail of the selected row.
pub fn fill(sheet: &mut Sheet, scene: Scene, own: &ViewStates, page: Page, row: &Target) {
    match (page, row) {
        (Page::Home, _) => home::view::fill(sheet, scene, row),
        (Page::Cost, _) => cost::view::fill(sheet, scene, &own.cost, row),
        (Page::Activity, _) => activity::view::fill(sheet, scene, &own.activity, row),
        (Page::AccessReview, _) => access_review::view::fill(sheet, scene, row),
        (Page::Harden, _) => harden::view::fill(sheet, scene, row),
        (Page::History, _) => history::view::fill(sheet, scene, row),
        (Page::Review, _) => {
            if let Some(reviewing) = &own.review {
                review::view::fill(sheet, scene, reviewing, row);
            }
        }
        (_, Target::Job(job)) => roles::view::job(sheet, scene, job),
        (_, Target::Object(object)) => fill_object(sheet, scene, object),
        _ => {}
    }
}

fn fill_object(sheet: &mut Sheet, scene: Scene, object: &Object) {
    common::caveats(sheet, scene, object);
    match object {
        Object::Destination(id) => destinations::view::fill(sheet, scene, id),
        Object::User(id) => users::view::fill(sheet, scene, id),
        Object::Team(id) => teams::view::fill(sheet, scene, id),
        Object::Role(role) => roles::view::fill(sheet, scene, role),
        Object::Key(id) => system_keys::view::fill(sheet, scene, id),
        Object::Connection(id) => connections::view::fill(sheet, scene, id),
        Object::Account | Object::Webhook(_) => {}
    }
}

/// The detail when no row is selected.
pub fn explain_emptiness(sheet: &mut Sheet, listing: &Listing) {
    if !listing.rows.is_empty() {
        sheet.text(search::NO_MATCH);
        return;
    }
    for line in listing.when_empty.lines() {
        sheet.text(line);
    }
}

/// Lines that stand above a page's panes.
pub fn banner(scene: Scene, own: &ViewStates, page: Page) -> Vec<Piece> {
    match page {
        Page::Home | Page::Destinations | Page::Users => {
            let warning = scene.account().clock_lead.warning();
            Vec::from_iter(warning.map(|warning| toned(format!("Note: {warning}."), Tone::Warn)))
        }
        Page::Activity => activity::view::banner(scene, &own.activity),
        Page::Matrix => matrix::view::banner(scene, &own.matrix),
        _ => Vec::new(),
    }
}
