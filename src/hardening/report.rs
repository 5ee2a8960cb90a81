//! The report on a pass: each check before and after, and what is left.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use super::figures::Figures;
use super::outlook::Outlook;
use crate::app::{Session, open_tasks};
use crate::checks::{Check, CommonCause, Step, by_cause};
use crate::document::render;
use crate::error::Result;
use crate::facts::Facts;
use crate::folder::RecordKind;
use crate::plan::RunId;
use crate::text;

/// One check's open findings before and after the pass.
#[derive(Debug, Serialize)]
pub struct Tally {
    pub step: Step,
    pub title: &'static str,
    pub before: usize,
    pub after: usize,
}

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

/// `before` is how many findings each check had when the pass began.
pub fn save_report(
    session: &Session,
    facts: Facts,
    before: &BTreeMap<Check, usize>,
    figures_before: Option<Figures>,
    run: Option<&RunId>,
    minutes: u64,
) -> Result<PathBuf> {
    let open = open_tasks(&session.history(&facts.account.id)?.runs);
    let outlook = Outlook::of(facts, &open.iter().map(|open| &open.task).collect_vec());
    let causes = by_cause(outlook.findings_left());
    let line =
        |cause: &CommonCause| format!("{}: {}", cause.key.severity(), cause.summary(facts.account));
    let report = render!("pass.md", {
        "account": facts.account.name,
        "now": text::moment(facts.now),
        "minutes": text::count(minutes as usize, "minute"),
        "run": run,
        "verdict": outlook.verdict(),
        "figures": figures_before.map(|before| before.beside(outlook.figures)),
        "your_tasks": outlook.your_tasks,
        "idp_tasks": outlook.idp_tasks,
        "left": causes.iter().map(line).collect_vec(),
        "by": facts.account.caller_name(),
        "rows": tallies(before, &open_counts(facts)),
    })?;
    let folder = session.folder_to_write(&facts.account.id)?;
    folder.add_record(RecordKind::Documents, "pass.md", report)
}
