//! Access reviews, as a record for each step: the start, each sheet, the closing and each proof.
//! Two people can therefore work on one review at once. This machine keeps a copy of its own steps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::record::{AccessReview, Closing};
use super::sheets::{Import, ReturnedFile};
use super::version1;
use crate::account::AccountId;
use crate::error::{Error, Result};
use crate::folder::{AccountFolder, RecordKind};
use crate::home::Home;
use crate::{files, secret};

/// Versions 1 and 2 kept a whole review in one file.
const VERSION: u32 = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AccessReviewStep {
    Started(Box<AccessReview>),
    Imported(Import),
    Closed(Closing),
    /// A read showed the revoked rows at these positions to be gone.
    ProvenGone {
        rows: Vec<usize>,
        read_at: Timestamp,
    },
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// The same in every copy.
    id: String,
    review: String,
    at: Timestamp,
    step: AccessReviewStep,
}

pub fn local_folder(home: &Home, account: &AccountId) -> PathBuf {
    home.account(account).join("reviews")
}

/// The name of the copy that is kept of a sheet.
pub fn copy_name(file: &ReturnedFile) -> String {
    let is_workbook = file.name.to_lowercase().ends_with(".xlsx");
    let ending = if is_workbook { "xlsx" } else { "csv" };
    format!("returned-{:.16}.{ending}", file.sha256)
}

fn read_one(path: &Path) -> Result<Record> {
    let text = files::read(path)?.unwrap_or_default();
    let whole: AccessReview = match files::version_of(&text)? {
        1 => files::parse_json(&text, VERSION).map(version1::SignOff::upgrade)?,
        2 => files::parse_json(&text, VERSION)?,
        _ => return files::parse_json(&text, VERSION),
    };
    Ok(Record {
        id: whole.id.clone(),
        review: whole.id.clone(),
        at: whole.started_at,
        step: AccessReviewStep::Started(Box::new(whole)),
    })
}

/// By id.
fn read_all(paths: Vec<PathBuf>) -> Result<BTreeMap<String, Record>> {
    let mut records = BTreeMap::new();
    for path in paths {
        if path.extension().is_some_and(|ending| ending == "json") {
            let record = read_one(&path).map_err(|error| error.about(path.display()))?;
            records.insert(record.id.clone(), record);
        }
    }
    Ok(records)
}

/// One account's reviews, on this machine and in its folder.
#[derive(Clone)]
pub struct AccessReviews {
    pub(super) local: PathBuf,
    pub(super) folder: AccountFolder,
}

impl AccessReviews {
    pub fn of(home: &Home, account: &AccountId, folder: AccountFolder) -> Self {
        Self {
            local: local_folder(home, account),
            folder,
        }
    }

    /// Oldest first.
    pub fn read(&self) -> Result<Vec<AccessReview>> {
        let mut records = read_all(self.folder.records(RecordKind::Reviews)?)?;
        records.extend(read_all(files::list(&self.local)?)?);
        // Another machine's clock may date a step before the start.
        let in_order = records.into_values().sorted_by_key(|record| {
            (
                !matches!(record.step, AccessReviewStep::Started(_)),
                record.at,
            )
        });
        let mut reviews: Vec<AccessReview> = Vec::new();
        for record in in_order {
            let known = reviews.iter_mut().find(|review| review.id == record.review);
            match (record.step, known) {
                (AccessReviewStep::Started(review), None) => reviews.push(*review),
                (AccessReviewStep::Imported(import), Some(review)) => _ = review.take(&import),
                (AccessReviewStep::Closed(closing), Some(review)) => {
                    review.closing.get_or_insert(closing);
                }
                (AccessReviewStep::ProvenGone { rows, read_at }, Some(review)) => {
                    review.mark_gone(&rows, read_at);
                }
                (AccessReviewStep::Started(_), Some(_)) | (_, None) => {}
            }
        }
        Ok(reviews)
    }

    /// Keeps a copy of a sheet, which comes before its step.
    pub fn keep_sheet(&self, file: &ReturnedFile, bytes: &[u8]) -> Result<()> {
        files::write(&self.local.join(copy_name(file)), bytes)
    }

    pub fn add(&self, review: &str, step: AccessReviewStep) -> Result<()> {
        let at = Timestamp::now();
        let contents = serde_json::to_string(&step).map_err(Error::unfinished)?;
        let id = format!("{:.12}", secret::digest(format!("{at} {contents}")));
        let path = self.local.join(format!("review-{review}-{id}.json"));
        let record = Record {
            id,
            review: review.to_owned(),
            at,
            step,
        };
        files::write_json(&path, VERSION, &record)?;
        self.write_record(&record)
    }

    /// Writes those of this machine's steps that the folder lacks.
    pub fn write_missing_records(&self) -> Result<()> {
        let own = read_all(files::list(&self.local)?)?;
        if own.is_empty() {
            return Ok(());
        }
        let recorded = read_all(self.folder.records(RecordKind::Reviews)?)?;
        for record in own
            .values()
            .filter(|record| !recorded.contains_key(&record.id))
        {
            self.write_record(record)?;
        }
        Ok(())
    }

    fn write_record(&self, record: &Record) -> Result<()> {
        let sheets = match &record.step {
            AccessReviewStep::Started(review) => review.returned.as_slice(),
            AccessReviewStep::Imported(import) => std::slice::from_ref(&import.file),
            AccessReviewStep::Closed(_) | AccessReviewStep::ProvenGone { .. } => &[],
        };
        for name in sheets.iter().map(copy_name) {
            let kept = self.local.join(&name);
            if kept.is_file() {
                let (bytes, _) = files::read_and_hash(&kept)?;
                self.folder.add_record(RecordKind::Reviews, &name, bytes)?;
            }
        }
        let text = files::json_text(VERSION, record)?;
        let name = format!("review-{}.json", crate::text::slug(&record.review));
        self.folder.add_record(RecordKind::Reviews, &name, text)?;
        Ok(())
    }
}
