//! Saving the documents of the hardening pass.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::outlook::Outlook;
use super::{Session, open_tasks};
use crate::checks::{CHANGE_REVIEW, Check, CommonCause, SCHEDULED_CHECK, by_cause};
use crate::error::Result;
use crate::export::documents::Tally;
use crate::export::schedules::CronContext;
use crate::export::{documents, schedules};
use crate::facts::Facts;
use crate::plan::Document;
use crate::policy::{Day, Edit, Policy, Setting};
use crate::store::{Progress, files};
use crate::text;

/// How many open findings each check of the pass has.
fn open_counts(facts: Facts) -> BTreeMap<Check, usize> {
    let mut counts = BTreeMap::new();
    for check in Check::all().filter(|check| check.about().step.is_some()) {
        let open = facts
            .check(check)
            .into_iter()
            .filter(|finding| finding.counts());
        counts.insert(check, open.count());
    }
    counts
}

/// Each check of the pass that had or has open findings, with how many.
pub fn tallies(before: &BTreeMap<Check, usize>, after: &BTreeMap<Check, usize>) -> Vec<Tally> {
    let mut tallies = Vec::new();
    for check in Check::all() {
        let about = check.about();
        let Some(step) = about.step else {
            continue;
        };
        let before = before.get(&check).copied().unwrap_or_default();
        let after = after.get(&check).copied().unwrap_or_default();
        if before + after > 0 {
            tallies.push(Tally {
                step,
                title: &about.title,
                before,
                after,
            });
        }
    }
    tallies
}

impl Session {
    /// Writes a document into `folder`, or beside the policy, and notes in the policy that it
    /// exists.
    pub fn save(
        &self,
        facts: Facts,
        document: Document,
        folder: Option<&Path>,
    ) -> Result<(Vec<PathBuf>, Policy)> {
        let folder = folder.unwrap_or(self.policy_file.folder());
        let mut names = Vec::new();
        let mut paths = Vec::new();
        for (name, contents) in self.render_document(facts, document)? {
            let path = folder.join(name);
            files::write(&path, contents)?;
            names.push(name);
            paths.push(path);
        }
        let edits = record_in_policy(facts, document, &names);
        let policy = self.decide(&facts.account.id, &edits)?;
        Ok((paths, policy))
    }

    /// The name and the contents of each of a document's files.
    fn render_document(
        &self,
        facts: Facts,
        document: Document,
    ) -> Result<Vec<(&'static str, String)>> {
        let program = std::env::current_exe().unwrap_or("fivekeep".into());
        let policy = std::path::absolute(&self.policy_file.path)
            .map_err(|error| files::cannot_read(&self.policy_file.path, error))?;
        let cron = CronContext {
            program: &program,
            profile: &self.name,
            policy: &policy,
            has_directory: self.profile.directory.is_some(),
        };
        Ok(match document {
            Document::ChangeReview => {
                let sql = documents::change_review(&self.warehouse_or_guess(facts.account))?;
                vec![("fivetran-change-review.sql", sql)]
            }
            Document::ScheduledCheck => vec![
                (
                    "fivetran-check.yml",
                    schedules::check_workflow(self.profile.directory.as_ref()),
                ),
                ("fivetran-check.cron", cron.check()?),
            ],
            Document::ScheduledExpiry => vec![
                ("fivetran-expiry.yml", schedules::expiry_workflow()),
                ("fivetran-expiry.cron", cron.expiry()?),
            ],
            Document::AccessWorkflow => vec![("fivetran-access.yml", schedules::access_workflow())],
            Document::Rules => vec![("fivetran-rules.md", documents::rules(facts)?)],
        })
    }

    pub fn save_pass_report(&self, facts: Facts, progress: &Progress) -> Result<PathBuf> {
        let minutes = progress.seconds_spent / 60;
        let tallies = tallies(&progress.before, &open_counts(facts));
        let open = open_tasks(&self.history(&facts.account.id)?.runs);
        let outlook = Outlook::of(facts, &open.iter().map(|open| &open.task).collect_vec());
        let causes = by_cause(outlook.findings_left());
        let line = |cause: &CommonCause| {
            format!("{}: {}", cause.key.severity(), cause.summary(facts.account))
        };
        let left = causes.iter().map(line).collect_vec();
        let report = documents::pass_report(facts, minutes, &tallies, &outlook.verdict(), &left)?;
        let folder = self.home.account(&facts.account.id).join("records");
        let path = folder.join(format!("pass-{}.md", text::day(facts.now)));
        files::write(&path, report)?;
        Ok(path)
    }
}

/// The edits by which the policy shows that a document was saved.
fn record_in_policy(facts: Facts, document: Document, file_names: &[&str]) -> Vec<Edit> {
    let today = Day(text::day(facts.now));
    let attest = |what| {
        let note = format!("saved as {}", text::list(file_names));
        Edit::attest(what, &facts.account.caller_name(), today, &note)
    };
    match document {
        Document::ChangeReview => attest(CHANGE_REVIEW),
        Document::ScheduledCheck => attest(SCHEDULED_CHECK),
        Document::AccessWorkflow => attest("access-workflow"),
        Document::ScheduledExpiry => attest("scheduled-expiry"),
        Document::Rules => {
            let adopted = facts.policy.adopted.unwrap_or(today);
            vec![Edit::set(&["adopted"], Setting::Day(adopted))]
        }
    }
}
