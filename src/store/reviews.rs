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
    let mut reviews: Vec<SignOff> = Vec::new();
    for path in files::list(&folder(home, account))? {
        if path.extension().is_some_and(|ending| ending == "json")
            && let Some(review) = files::read_json(&path, VERSION)?
        {
            reviews.push(review);
        }
    }
    reviews.sort_by_key(|review| review.signed_at);
    Ok(reviews)
}

/// Returns the new file's path.
pub fn write(home: &Home, account: &AccountId, review: &SignOff) -> Result<PathBuf> {
    let time = review.signed_at.strftime("%Y-%m-%d-%H%M%S%3f");
    let path = folder(home, account).join(format!("review-{time}.json"));
    files::write_json(&path, VERSION, review)?;
    Ok(path)
}
