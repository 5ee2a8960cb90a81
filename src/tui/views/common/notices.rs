//! Saying what could not be read, so that a gap does not pass for an answer.

use crate::account::{Account, Source};
use crate::tui::content::{Sheet, Tone, toned};
use crate::tui::scene::Scene;

/// What an empty list means: not read yet, unreadable, or `none`.
pub fn why_empty(scene: Scene, source: Source, none: &str) -> String {
    let account = scene.account();
    if let Some(why) = account.missing(source) {
        return format!("Unknown: {why}.");
    }
    if account.users.is_empty() {
        if let Some(error) = &scene.work.load_error {
            return format!("{}\n\nPress r to try again.", error.full());
        }
        if scene.work.job().is_some() {
            return "Reading the account…".into();
        }
    }
    none.into()
}

pub fn warn_if_missing(sheet: &mut Sheet, account: &Account, source: Source) {
    if let Some(why) = account.missing(source) {
        sheet.push(toned(format!("Unknown: {why}."), Tone::Warn));
    }
}

pub fn warn_if_partial(sheet: &mut Sheet, account: &Account) {
    if let Some(why) = account.why_partial() {
        sheet.push(toned(format!("Partial: {why}."), Tone::Warn));
    }
}

pub fn warnings(sheet: &mut Sheet, warnings: impl IntoIterator<Item = String>) {
    for warning in warnings {
        sheet.push(toned(warning, Tone::Warn));
    }
}
