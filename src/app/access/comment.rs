//! What to say about a plan on a pull request.

use std::collections::HashSet;

use super::pull_request::Comment;
use crate::account::condense;
use crate::app::{Decisions, Review, outcome};
use crate::checks::Finding;
use crate::text;

impl Review {
    pub fn comment(&self) -> Comment {
        let decisions = Decisions::new(self.clone());
        let facts = self.loaded.facts();
        let mut after = facts.account.clone();
        let writes = decisions.writes_of(&decisions.undecided());
        for planned in &writes {
            planned.change.project(&mut after, facts.now);
        }
        let findings_before = facts.findings();
        let findings_after = facts.with(&after).findings();
        let title = |id| {
            self.plan
                .operation(id)
                .map(|planned| planned.title.as_str())
                .unwrap_or_default()
        };
        let held = decisions
            .objections()
            .into_iter()
            .map(|(id, hold)| format!("Held back: {}: {hold}", title(id)));
        let left_out = self
            .left_out
            .iter()
            .map(|left_out| format!("Left out: {}: {}", left_out.title, left_out.why));
        Comment {
            headline: format!(
                "{}: {}.",
                text::count(writes.len(), "change"),
                outcome(decisions.diff())
            ),
            warnings: held
                .chain(left_out)
                .chain(self.notes.iter().map(ToString::to_string))
                .collect(),
            access: condense(decisions.diff())
                .iter()
                .map(ToString::to_string)
                .collect(),
            created: only_in(&findings_after, &findings_before),
            closed: only_in(&findings_before, &findings_after),
            changes: writes
                .iter()
                .map(|planned| self.sentence(&planned.change))
                .collect(),
        }
    }
}

/// The open findings that `others` lack, a line each.
fn only_in(findings: &[Finding], others: &[Finding]) -> Vec<String> {
    let known: HashSet<_> = others
        .iter()
        .filter(|other| other.counts())
        .map(|other| (other.check, &other.object))
        .collect();
    let new = findings
        .iter()
        .filter(|finding| finding.counts() && !known.contains(&(finding.check, &finding.object)));
    new.map(|finding| {
        format!(
            "{} {}, {}: {}",
            finding.severity, finding.check, finding.subject, finding.message
        )
    })
    .collect()
}
