//! Saving the documents of the hardening pass.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::Session;
use crate::{
    checks::{CHANGE_REVIEW, Check, Facts, SCHEDULED_CHECK},
    error::Result,
    export::documents::{self, Tally},
    plan::Document,
    policy::{Day, Edit, Policy, Setting},
    store::{Location, Progress, files},
    text,
};

/// Each check of the pass that had or has open findings, with how many.
pub fn tallies(facts: Facts, before: &BTreeMap<Check, usize>) -> Vec<Tally> {
    let tally = |check: Check| {
        let (about, after) = (
            check.about(),
            facts
                .check(check)
                .iter()
                .filter(|finding| finding.counts())
                .count(),
        );
        Some(Tally {
            step: about.step?,
            title: &about.title,
            before: before.get(&check).copied().unwrap_or_default(),
            after,
        })
    };
    Check::all()
        .filter(|check| check.about().step.is_some())
        .filter_map(tally)
        .filter(|tally| tally.before + tally.after > 0)
        .collect()
}

impl Session {
    /// Writes a document into `folder`, or beside the policy, and notes in the policy that it exists.
    pub fn save(
        &self,
        facts: Facts,
        document: Document,
        folder: Option<&Path>,
    ) -> Result<(Vec<PathBuf>, Policy)> {
        let today = Day(text::day(facts.now));
        let (contents, attestation) = match document {
            Document::ChangeReview => (
                vec![(
                    "fivetran-change-review.sql",
                    documents::change_review(
                        &self
                            .profile
                            .warehouse
                            .clone()
                            .unwrap_or_else(|| Location::guess(facts.account)),
                    )?,
                )],
                Some(CHANGE_REVIEW),
            ),
            Document::ScheduledCheck => {
                let program = std::env::current_exe().unwrap_or("fivekeep".into());
                let policy = std::path::absolute(&self.policy_file.path)
                    .map_err(|error| files::cannot_read(&self.policy_file.path, error))?;
                let cron = documents::cron(&program, &self.name, &policy)?;
                (
                    vec![
                        ("fivetran-check.yml", documents::WORKFLOW.to_owned()),
                        ("fivetran-check.cron", cron),
                    ],
                    Some(SCHEDULED_CHECK),
                )
            }
            Document::Rules => (vec![("fivetran-rules.md", documents::rules(facts)?)], None),
        };
        let folder = folder.unwrap_or(self.policy_file.folder());
        contents
            .iter()
            .try_for_each(|(name, text)| files::write(&folder.join(name), text))?;
        let edits = match attestation {
            Some(what) => Edit::attest(
                what,
                &facts.account.caller_name(),
                today,
                &format!(
                    "saved as {}",
                    text::list(contents.iter().map(|(name, _)| name))
                ),
            ),
            None => vec![Edit::set(
                &["adopted"],
                Setting::Day(facts.policy.adopted.unwrap_or(today)),
            )],
        };
        Ok((
            contents.iter().map(|(name, _)| folder.join(name)).collect(),
            self.decide(&facts.account.id, &edits)?,
        ))
    }

    pub fn save_pass_report(&self, facts: Facts, progress: &Progress) -> Result<PathBuf> {
        let path = self
            .home
            .account(&facts.account.id)
            .join("records")
            .join(format!("pass-{}.md", text::day(facts.now)));
        files::write(
            &path,
            documents::pass_report(
                facts,
                progress.seconds_spent / 60,
                &tallies(facts, &progress.before),
            )?,
        )?;
        Ok(path)
    }
}
