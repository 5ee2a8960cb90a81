//! What each page holds. A view reads the scene and its own state, and makes a listing or fills a
//! sheet; it changes nothing.

mod activity;
pub mod common;
mod connections;
pub mod cost;
mod delegation;
mod destinations;
pub mod harden;
mod history;
mod home;
mod keys;
mod lakes;
pub mod matrix;
pub mod recertify;
pub mod review;
mod roles;
mod sso;
mod teams;
mod users;

use super::content::{Listing, Piece, Sheet, Target, Tone, toned};
use super::page::Page;
use super::scene::Scene;
use super::search;
use super::view_states::ViewStates;
use crate::account::Object;

pub fn listing(scene: Scene, own: &ViewStates, page: Page) -> Listing {
    match page {
        Page::Home => home::listing(scene, &own.home),
        Page::Destinations => destinations::listing(scene),
        Page::Users => users::listing(scene),
        Page::Teams => teams::listing(scene),
        Page::Roles => roles::listing(scene),
        Page::Keys => keys::listing(scene),
        Page::Connections => connections::listing(scene),
        Page::Harden => harden::listing(scene),
        Page::Cost => cost::listing(scene, &own.cost),
        Page::Activity => activity::listing(scene, &own.activity),
        Page::Matrix => matrix::listing(scene, &own.matrix),
        Page::Recertify => recertify::listing(scene),
        Page::History => history::listing(scene),
        Page::Review => {
            let listing = own
                .review
                .as_ref()
                .map(|reviewing| review::listing(scene, reviewing));
            listing.unwrap_or_default()
        }
    }
}

/// The detail of the selected row.
pub fn fill(sheet: &mut Sheet, scene: Scene, own: &ViewStates, page: Page, row: &Target) {
    match (page, row) {
        (Page::Home, _) => home::fill(sheet, scene, row),
        (Page::Cost, _) => cost::fill(sheet, scene, &own.cost, row),
        (Page::Activity, _) => activity::fill(sheet, scene, &own.activity, row),
        (Page::Recertify, _) => recertify::fill(sheet, scene, row),
        (Page::Harden, _) => harden::fill(sheet, scene, row),
        (Page::History, _) => history::fill(sheet, scene, row),
        (Page::Review, _) => {
            if let Some(reviewing) = &own.review {
                review::fill(sheet, scene, reviewing, row);
            }
        }
        (_, Target::Job(job)) => roles::job(sheet, scene, job),
        (_, Target::Object(object)) => fill_object(sheet, scene, object),
        _ => {}
    }
}

fn fill_object(sheet: &mut Sheet, scene: Scene, object: &Object) {
    common::caveats(sheet, scene, object);
    match object {
        Object::Destination(id) => destinations::fill(sheet, scene, id),
        Object::User(id) => users::fill(sheet, scene, id),
        Object::Team(id) => teams::fill(sheet, scene, id),
        Object::Role(role) => roles::fill(sheet, scene, role),
        Object::Key(id) => keys::fill(sheet, scene, id),
        Object::Connection(id) => connections::fill(sheet, scene, id),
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
        Page::Activity => activity::banner(scene, &own.activity),
        Page::Matrix => matrix::banner(scene, &own.matrix),
        _ => Vec::new(),
    }
}
