//! The sign-offs of access reviews, a file each, beside the account's journal.

use std::path::PathBuf;

use super::{Home, files};
use crate::{account::AccountId, error::Result, plan::recertify::SignOff};

const VERSION: u32 = 1;

pub fn folder(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("reviews")
}

/// Oldest first.
pub fn read(home: &Home, account: &AccountId) -> Result<Vec<SignOff>> {
    let paths = files::list(&folder(home, account))?
        .into_iter()
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"));
    let mut all: Vec<SignOff> = paths
        .filter_map(|path| files::read_json(&path, VERSION).transpose())
        .collect::<Result<_>>()?;
    all.sort_by_key(|review| review.signed_at);
    Ok(all)
}

pub fn write(home: &Home, account: &AccountId, review: &SignOff) -> Result<PathBuf> {
    let path = folder(home, account).join(format!(
        "review-{}.json",
        review.signed_at.strftime("%Y-%m-%d-%H%M%S%3f")
    ));
    files::write_json(&path, VERSION, review).map(|()| path)
}
