//! Evidence for others: sign-offs, the folder behind a report, and notifications.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use reqwest::Url;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Session;
use crate::{
    account::Account,
    checks::{ACCESS_REVIEW, Facts, Finding, Input, Status},
    cost::{Payer, Statement},
    error::Result,
    export::{self, documents, notify, snapshot},
    plan::recertify::SignOff,
    policy::{Day, Edit, Policy},
    store::{credentials, files, journal, reviews},
    text,
};

const POSTED_VERSION: u32 = 1;

/// Digests of the findings that have been posted and are still open.
#[derive(Default, Serialize, Deserialize)]
struct Posted {
    findings: BTreeSet<(String, String)>,
}

/// Most messages count days, and so differ daily. Those of drift say what is new.
fn identity(finding: &Finding) -> (String, String) {
    let detail = if finding.check.about().asks == Some(Input::Baseline) {
        finding.message.as_str()
    } else {
        ""
    };
    (
        finding.check.to_string(),
        credentials::digest(format!("{} {detail}", finding.subject)),
    )
}

impl Session {
    /// Stores the review and its record, and attests it in the policy.
    pub fn sign_off(&self, account: &Account, review: &SignOff) -> Result<(Vec<PathBuf>, Policy)> {
        let record = reviews::write(&self.home, &account.id, review)?.with_extension("md");
        files::write(&record, documents::access_review(&account.name, review)?)?;
        let note = format!(
            "{} decided, {} to revoke",
            text::count(review.decisions.len(), "grant"),
            review.revoked().count()
        );
        Ok((
            vec![record],
            self.decide(
                &account.id,
                &Edit::attest(
                    ACCESS_REVIEW,
                    &review.reviewer,
                    Day(text::day(review.signed_at)),
                    &note,
                ),
            )?,
        ))
    }

    /// Saves one month's chargeback beside the policy.
    pub fn save_chargeback(
        &self,
        facts: Facts,
        statement: Statement,
        by: Payer,
    ) -> Result<PathBuf> {
        let path = self.policy_file.folder().join(format!(
            "fivetran-chargeback-{}-by-{by}.csv",
            statement.month
        ));
        let (header, rows) = documents::chargeback(facts, &[statement], by);
        files::write(
            &path,
            export::csv([header.map(String::from)].into_iter().chain(rows))?,
        )
        .map(|()| path)
    }

    /// Posts the `wanted` findings that have not been posted yet, and gives how many those were. One that was fixed
    /// is forgotten, so that it is news if it comes back.
    pub async fn notify(
        &self,
        webhook: &Url,
        facts: Facts<'_>,
        all: &[Finding],
        wanted: &[&Finding],
    ) -> Result<usize> {
        let path = self.home.account(&facts.account.id).join("posted.json");
        let mut posted: Posted = files::read_json(&path, POSTED_VERSION)?.unwrap_or_default();
        let new = wanted
            .iter()
            .copied()
            .filter(|finding| !posted.findings.contains(&identity(finding)))
            .collect_vec();
        if !new.is_empty() {
            notify::post(webhook, &facts.account.name, &new).await?;
        }
        let open: BTreeSet<_> = all
            .iter()
            .filter(|finding| finding.status == Status::Open)
            .map(identity)
            .collect();
        let unsure: BTreeSet<_> = all
            .iter()
            .filter(|finding| finding.status == Status::Unknown)
            .map(|finding| finding.check.to_string())
            .collect();
        posted
            .findings
            .retain(|identity| open.contains(identity) || unsure.contains(&identity.0));
        posted.findings.extend(new.iter().copied().map(identity));
        files::write_json(&path, POSTED_VERSION, &posted).map(|()| new.len())
    }

    /// Fills a folder with a report and all that it was made from, and lists their checksums.
    pub fn save_evidence(&self, folder: &Path, facts: Facts, report: &Path) -> Result<PathBuf> {
        let (account, mut saved) = (facts.account, Vec::new());
        for (name, reading) in [
            ("snapshot", Some(account)),
            ("baseline", facts.inputs.baseline.as_deref()),
        ] {
            saved.extend(
                reading
                    .filter(|reading| reading.is_complete())
                    .map(|reading| snapshot::write(&folder.join(name), reading))
                    .transpose()?
                    .into_iter()
                    .flatten(),
            );
        }
        let own = [
            report.to_owned(),
            journal::path(&self.home, &account.id),
            self.policy_file.path.clone(),
        ]
        .map(|path| ("", path));
        let signed = files::list(&reviews::folder(&self.home, &account.id))?
            .into_iter()
            .map(|path| ("reviews", path));
        let records = files::list(&self.home.account(&account.id).join("records"))?
            .into_iter()
            .map(|path| ("records", path));
        let bytes =
            |path: &Path| std::fs::read(path).map_err(|error| files::cannot_read(path, error));
        for (inside, path) in own
            .into_iter()
            .chain(signed)
            .chain(records)
            .filter(|(_, path)| path.is_file())
        {
            let copy = folder
                .join(inside)
                .join(path.file_name().unwrap_or_default());
            files::write(&copy, bytes(&path)?)?;
            saved.push(copy);
        }
        let line = |path: &PathBuf| {
            let name = path
                .strip_prefix(folder)
                .unwrap_or(path)
                .iter()
                .map(|part| part.to_string_lossy())
                .join("/");
            Ok(format!(
                "{:02x}  {name}\n",
                Sha256::digest(bytes(path)?).iter().format("")
            ))
        };
        let sums = folder.join("SHA256SUMS");
        files::write(
            &sums,
            saved
                .iter()
                .sorted()
                .map(line)
                .collect::<Result<String>>()?,
        )
        .map(|()| sums)
    }
}
