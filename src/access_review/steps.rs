//! An access review's life: starting it, taking its sheets back, closing it and proving its
//! removals.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::document::review_record;
use super::handout;
use super::population::population;
use super::record::{AccessReview, Closing, Phase, Row, Silence};
use super::sheet_file::read_review_sheet;
use super::sheets::{Correction, ReturnedSheet};
use super::storage::ReviewStep;
use crate::account::{Account, Need, Object};
use crate::app::{Loaded, Session, ensure_complete};
use crate::checks::ACCESS_REVIEW;
use crate::error::{Error, Result};
use crate::facts::Facts;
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
    let mut sheets = Vec::new();
    for path in paths {
        if path.is_dir() {
            sheets.extend(files::list(path)?.into_iter().filter(is_sheet));
        } else {
            sheets.push(path.clone());
        }
    }
    if sheets.is_empty() {
        return Err(Error::input("there is no CSV or XLSX file there"));
    }
    Ok(sheets)
}

impl Session {
    /// Oldest first.
    pub fn access_reviews(&self, account: &Account) -> Result<Vec<AccessReview>> {
        self.reviews_in(&self.folder(&account.id)?, &account.id)
            .read()
    }

    /// Two machines may each have started one, and then one that is open comes first.
    pub fn latest_access_review(&self, account: &Account) -> Result<AccessReview> {
        let reviews = self.access_reviews(account)?.into_iter();
        let latest =
            reviews.max_by_key(|review| (review.phase() == Phase::Open, review.started_at));
        latest.ok_or_else(|| {
            Error::input("no access review has been started")
                .hint("`fivekeep review start DIR` starts one.")
        })
    }

    pub fn open_access_review(&self, account: &Account) -> Result<AccessReview> {
        let review = self.latest_access_review(account)?;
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
        step: ReviewStep,
    ) -> Result<(AccessReview, PathBuf)> {
        let folder = self.folder_to_write(&account.id)?;
        let reviews = self.reviews_in(&folder, &account.id);
        reviews.add(id, step)?;
        let stored = reviews.read()?.into_iter().find(|review| review.id == id);
        let review = stored.ok_or_else(|| Error::unfinished(format!("the review {id} is gone")))?;

        let document = review_record(&account.name, &review)?;
        let name = format!(
            "review-{}.md",
            review.started_at.strftime("%Y-%m-%d-%H%M%S%3f")
        );
        let path = reviews.local.join(&name);
        files::write(&path, &document)?;
        if let Some(closing) = &review.closing
            && review.phase() == Phase::Complete
        {
            folder.add_record(RecordKind::Documents, &name, document)?;
            if review.count(None) < review.rows.len() {
                let day = Day(text::day(closing.at));
                self.decide(
                    &account.id,
                    &Edit::attest(ACCESS_REVIEW, &closing.by, day, &review.tally()),
                )?;
            }
        }
        Ok((review, path))
    }

    fn ensure_can_start(&self, account: &Account) -> Result<Vec<AccessReview>> {
        ensure_complete(account)?;
        let earlier = self.access_reviews(account)?;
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

    pub fn start_access_review(
        &self,
        facts: Facts,
        folder: &Path,
    ) -> Result<(AccessReview, Vec<Handout>)> {
        let account = facts.account;
        let earlier = self.ensure_can_start(account)?;
        let rows = population(facts, last_closed(&earlier));
        let review = AccessReview::start(facts, rows, Timestamp::now());
        self.folder_to_write(&account.id)?;
        let handouts = hand_out(&review, account, folder)?;
        self.keep_step(
            account,
            &review.id,
            ReviewStep::Started(Box::new(review.clone())),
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
        let mut review = self.open_access_review(account)?;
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
        let folder = self.folder_to_write(&account.id)?;
        for (import, bytes) in contents {
            self.reviews_in(&folder, &account.id)
                .keep_sheet(&import.file, &bytes)?;
            (review, _) = self.keep_step(account, &review.id, ReviewStep::Imported(import))?;
        }
        Ok((review, warnings))
    }

    /// A review that is closed already is given as it is, so that its revocations can be staged
    /// again.
    pub fn close_access_review(&self, account: &Account, silence: Silence) -> Result<AccessReview> {
        let mut review = self.latest_access_review(account)?;
        if review.phase() == Phase::Open {
            let closing = Closing {
                by: account.caller_name(),
                at: Timestamp::now(),
                note: None,
            };
            review.ensure_can_close(silence)?;
            (review, _) = self.keep_step(account, &review.id, ReviewStep::Closed(closing))?;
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
        let (_, document) =
            self.keep_step(facts.account, &id, ReviewStep::Started(Box::new(review)))?;
        Ok(document)
    }

    /// Reads what the latest review has revoked, and records what is gone.
    pub async fn verify_removals(&self, loaded: &mut Loaded) -> Result<()> {
        let latest = self.access_reviews(&loaded.account)?.pop();
        let Some(review) = latest.filter(|review| review.phase() == Phase::AwaitingRemovals) else {
            return Ok(());
        };
        if self.options.offline || !loaded.account.is_complete() {
            return Ok(());
        }
        let account = &loaded.account;
        let needs = review
            .awaiting_removal()
            .filter_map(|row| match &row.access.who {
                Object::User(id) => {
                    let user = account
                        .users
                        .get(id)
                        .or_else(|| account.user_by_email(&row.who))?;
                    Some(Need::Person(user.id.clone()))
                }
                Object::Team(id) => Some(Need::Team(id.clone())),
                _ => None,
            });
        let needs = needs.collect();
        self.deepen(loaded, &needs).await?;
        let proven = loaded.facts().proven();
        let rows = proven
            .map(|proven| review.proven_gone(proven))
            .unwrap_or_default();
        if !rows.is_empty() {
            let read_at = loaded.account.read_at;
            self.keep_step(
                &loaded.account,
                &review.id,
                ReviewStep::ProvenGone { rows, read_at },
            )?;
            self.recall_into(loaded)?;
        }
        Ok(())
    }
}
