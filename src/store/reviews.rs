//! Access reviews, a file each, beside the account's journal, with the sheets that came back.

use std::path::{Path, PathBuf};

use super::{Home, files, version1};
use crate::account::AccountId;
use crate::error::Result;
use crate::plan::recertify::{AccessReview, ReturnedFile};

const VERSION: u32 = 2;

pub fn folder(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("reviews")
}

/// The name of the copy that is kept of a sheet.
pub fn copy_name(file: &ReturnedFile) -> String {
    let is_workbook = file.name.to_lowercase().ends_with(".xlsx");
    let ending = if is_workbook { "xlsx" } else { "csv" };
    format!("returned-{:.16}.{ending}", file.sha256)
}

fn read_one(path: &Path) -> Result<AccessReview> {
    let text = files::read(path)?.unwrap_or_default();
    if files::version_of(&text)? == 1 {
        return files::parse_json(&text, VERSION).map(version1::SignOff::upgrade);
    }
    files::parse_json(&text, VERSION)
}

/// Oldest first.
pub fn read(home: &Home, account: &AccountId) -> Result<Vec<AccessReview>> {
    let mut reviews = Vec::new();
    for path in files::list(&folder(home, account))? {
        if path.extension().is_some_and(|ending| ending == "json") {
            reviews.push(read_one(&path).map_err(|error| error.about(path.display()))?);
        }
    }
    reviews.sort_by_key(|review| review.started_at);
    Ok(reviews)
}

/// In place of any earlier state of the same review. Gives the file's path.
pub fn write(home: &Home, account: &AccountId, review: &AccessReview) -> Result<PathBuf> {
    let time = review.started_at.strftime("%Y-%m-%d-%H%M%S%3f");
    let path = folder(home, account).join(format!("review-{time}.json"));
    files::write_json(&path, VERSION, review)?;
    Ok(path)
}
