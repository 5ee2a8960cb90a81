//! An access review's life: starting it, taking its sheets back, closing it and proving its
//! removals.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::document::review_record;
use super::handout;
use super::population::population;
use super::record::{AccessReview, Closing, Phase, Row, UndecidedRows};
use super::sheet_file::read_review_sheet;
use super::sheets::{Correction, ReturnedSheet};
use super::storage::{AccessReviewStep, AccessReviews};
use crate::account::Account;
use crate::checks::ACCESS_REVIEW;
use crate::error::{Error, Result};
use crate::facts::{Facts, Proven, Unproven};
use crate::folder::RecordKind;
use crate::policy::{Day, Edit};
use crate::{files, text};

/// What is ready to be sent to one reviewer.
pub struct Handout {
    pub reviewer: String,
    pub rows: usize,
    pub sheet: PathBuf,
    pub note: PathBuf,
}

pub fn last_closed(reviews: &[AccessReview]) -> Option<&AccessReview> {
    reviews.iter().rfind(|review| review.closing.is_some())
}

/// Writes each reviewer's sheet and covering note. A file that is there may have been filled in or
/// reworded, and stays.
pub fn hand_out(review: &AccessReview, account: &Account, folder: &Path) -> Result<Vec<Handout>> {
    let mut handouts = Vec::new();
    for (number, (reviewer, workload)) in (1..).zip(review.workloads()) {
        let stem = format!("{:.100}-{}-{number}", text::slug(reviewer), review.id);
        let name = format!("{stem}.csv");
        let handout = Handout {
            reviewer: reviewer.into(),
            rows: workload.rows,
            sheet: folder.join(&name),
            note: folder.join(format!("{stem}.txt")),
        };
        if !handout.sheet.exists() {
            files::write(&handout.sheet, handout::sheet(review, reviewer)?)?;
        }
        if !handout.note.exists() {
            let note = handout::covering_note(review, reviewer, &account.name, &name)?;
            files::write(&handout.note, note)?;
        }
        handouts.push(handout);
    }
    Ok(handouts)
}

/// A folder stands for the sheets in it, without the lock files that spreadsheets leave.
fn sheets_among(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_sheet = |path: &PathBuf| {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        !name.starts_with(['.', '~'])
            && [".csv", ".tsv", ".xlsx"]
                .iter()
                .any(|ending| name.ends_with(ending))
    };
    // A shell's `*` also finds the covering notes, and Excel's file for each open workbook.
    let is_by_product = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_note = name.ends_with(".txt") && paths.contains(&path.with_extension("csv"));
        is_note || name.starts_with("~$")
    };
    let mut sheets = Vec::new();
    for path in paths {
        if path.is_dir() {
            sheets.extend(files::list(path)?.into_iter().filter(is_sheet));
        } else if !is_by_product(path) {
            sheets.push(path.clone());
        }
    }
    if sheets.is_empty() {
        return Err(Error::input("there is no CSV or XLSX file there"));
    }
    Ok(sheets)
}

impl AccessReviews {
    /// Two machines may each have started one, and then one that is open comes first.
    pub fn latest(&self) -> Result<AccessReview> {
        let reviews = self.read()?.into_iter();
        let latest =
            reviews.max_by_key(|review| (review.phase() == Phase::Open, review.started_at));
        latest.ok_or_else(|| {
            Error::input("no access review has been started")
                .hint("`fivekeep review start DIR` starts one.")
        })
    }

    pub fn open(&self) -> Result<AccessReview> {
        let review = self.latest()?;
        if review.phase() != Phase::Open {
            return Err(Error::input(format!(
                "the review {} is closed, and no other is open",
                review.id
            )));
        }
        Ok(review)
    }

    /// Stores a step, and gives the review as it then stands, with its document. One that is
    /// complete is attested in the policy.
    fn keep_step(
        &self,
        account: &Account,
        id: &str,
        step: AccessReviewStep,
    ) -> Result<(AccessReview, PathBuf)> {
        self.ensure_writable()?;
        self.add(id, step)?;
        let stored = self.read()?.into_iter().find(|review| review.id == id);
        let review = stored.ok_or_else(|| Error::unfinished(format!("the review {id} is gone")))?;

        let document = review_record(&account.name, &review)?;
        let name = format!(
            "review-{}.md",
            review.started_at.strftime("%Y-%m-%d-%H%M%S%3f")
        );
        let path = self.local.join(&name);
        files::write(&path, &document)?;
        if let Some(closing) = &review.closing
            && review.phase() == Phase::Complete
        {
            self.folder
                .add_record(RecordKind::Documents, &name, document)?;
            if review.count(None) < review.rows.len() {
                let day = Day(text::day(closing.at));
                let attestation = Edit::attest(ACCESS_REVIEW, &closing.by, day, &review.tally());
                self.folder.edit_policy(|_| Ok(attestation))?;
            }
        }
        Ok((review, path))
    }

    fn ensure_writable(&self) -> Result<()> {
        self.folder.ensure_unrivalled(text::day(Timestamp::now()))
    }

    fn ensure_can_start(&self, account: &Account) -> Result<Vec<AccessReview>> {
        if let Some(why) = account.why_partial() {
            return Err(Unproven::Partial(why).refusal("cannot review half an account"));
        }
        let earlier = self.read()?;
        if let Some(open) = earlier.iter().find(|review| review.phase() == Phase::Open) {
            let error = Error::input(format!(
                "the review of {} is still open",
                text::day(open.started_at)
            ));
            return Err(
                error.hint("Close it first. `fivekeep review sheets DIR` writes its sheets again.")
            );
        }
        Ok(earlier)
    }

    pub fn start(&self, facts: Facts, folder: &Path) -> Result<(AccessReview, Vec<Handout>)> {
        let account = facts.account;
        let earlier = self.ensure_can_start(account)?;
        let rows = population(facts, last_closed(&earlier));
        let review = AccessReview::start(facts, rows, Timestamp::now());
        self.ensure_writable()?;
        let handouts = hand_out(&review, account, folder)?;
        self.keep_step(
            account,
            &review.id,
            AccessReviewStep::Started(Box::new(review.clone())),
        )?;
        Ok((review, handouts))
    }

    /// Takes all of the sheets or none. Gives the review, and warnings.
    pub fn import_sheets(
        &self,
        account: &Account,
        paths: &[PathBuf],
        correction: Correction,
    ) -> Result<(AccessReview, Vec<String>)> {
        let mut review = self.open()?;
        let mut warnings = Vec::new();
        let mut contents = Vec::new();
        for path in sheets_among(paths)? {
            let (bytes, sha256) = files::read_and_hash(&path)?;
            let sheet = ReturnedSheet {
                file_name: path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                sha256,
                rows: read_review_sheet(&path)?,
            };
            let import =
                review.read_sheet(&sheet, correction, &account.caller_name(), Timestamp::now());
            let import = import
                .map_err(|error| error.about(path.display()).hint("Nothing was imported."))?;
            warnings.extend(review.take(&import));
            contents.push((import, bytes));
        }
        self.ensure_writable()?;
        for (import, bytes) in contents {
            self.keep_sheet(&import.file, &bytes)?;
            (review, _) =
                self.keep_step(account, &review.id, AccessReviewStep::Imported(import))?;
        }
        Ok((review, warnings))
    }

    /// A review that is closed already is given as it is, so that its revocations can be staged
    /// again.
    pub fn close(&self, account: &Account, undecided_rows: UndecidedRows) -> Result<AccessReview> {
        let mut review = self.latest()?;
        if review.phase() == Phase::Open {
            let closing = Closing {
                by: account.caller_name(),
                at: Timestamp::now(),
                note: None,
            };
            review.ensure_can_close(undecided_rows)?;
            (review, _) = self.keep_step(account, &review.id, AccessReviewStep::Closed(closing))?;
        }
        Ok(review)
    }

    /// Records a review that one person has made alone. Gives its record.
    pub fn sign_off(&self, facts: Facts, rows: Vec<Row>, closing: Closing) -> Result<PathBuf> {
        self.ensure_can_start(facts.account)?;
        let mut review = AccessReview::start(facts, rows, closing.at).signed(closing);
        if let Ok(proven) = facts.proven() {
            review.mark_gone(&review.proven_gone(proven), facts.account.read_at);
        }
        let id = review.id.clone();
        let (_, document) = self.keep_step(
            facts.account,
            &id,
            AccessReviewStep::Started(Box::new(review)),
        )?;
        Ok(document)
    }

    /// Records which of a review's revoked rows this reading proves gone. False if none is.
    pub fn record_removals(&self, review: &AccessReview, proven: Proven) -> Result<bool> {
        let account = proven.facts().account;
        let rows = review.proven_gone(proven);
        if rows.is_empty() {
            return Ok(false);
        }
        let read_at = account.read_at;
        self.keep_step(
            account,
            &review.id,
            AccessReviewStep::ProvenGone { rows, read_at },
        )?;
        Ok(true)
    }
}
