//! A plan as a comment on a pull request.
//!
//! All text from the account is inside code fences, behind a sign, so that it can neither link,
//! mention anyone nor close its fence.

use std::collections::HashSet;

use crate::app::review::{Body, Decisions, Outline, outcome};
use crate::checks::Finding;
use crate::document::escape;
use crate::error::Error;
use crate::text;

/// By this the workflow finds its comment again.
const MARKER: &str = "<!-- fivekeep -->";
/// GitHub takes 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;

pub fn comment_on_plan(decisions: &Decisions) -> String {
    let review = decisions.review();
    let facts = review.loaded.facts();
    let mut after = facts.account.clone();
    let writes = decisions.writes_of(&decisions.undecided());
    for planned in &writes {
        planned.change.project(&mut after, facts.now);
    }
    let findings_before = facts.findings();
    let findings_after = facts.with(&after).findings();

    let mut outline = decisions.warnings();
    outline.0.extend(decisions.consequences().0);
    outline.add(
        "Findings that this creates",
        Body::Alarms(only_in(&findings_after, &findings_before)),
    );
    outline.add_lines(
        "Findings that this closes",
        only_in(&findings_before, &findings_after),
    );
    outline.add_lines(
        "Changes, in order",
        writes
            .iter()
            .map(|planned| review.sentence(&planned.change)),
    );
    let changes = text::count(writes.len(), "change");
    as_markdown(
        &format!("{changes}: {}.", outcome(decisions.diff())),
        &outline,
    )
}

pub fn comment_on_failure(error: &Error) -> String {
    let lines = [&error.message]
        .into_iter()
        .chain(&error.details)
        .chain(&error.hint);
    let mut outline = Outline::default();
    outline.add("Needs attention", Body::Alarms(lines.cloned().collect()));
    as_markdown("This cannot be planned.", &outline)
}

/// `headline` must hold no name.
fn as_markdown(headline: &str, outline: &Outline) -> String {
    let mut comment = format!("{MARKER}\n### Fivetran access\n\n{headline}\n");
    let longest_section = LONGEST_COMMENT / outline.0.len().max(1);
    for section in &outline.0 {
        let sign = match section.body {
            Body::Held(_) | Body::Alarms(_) => "! ",
            Body::AccessDiff(_) => "",
            Body::Lines(_) => "* ",
        };
        let lines = section.body.lines();
        let mut fenced = String::new();
        for (position, line) in lines.iter().enumerate() {
            if fenced.len() + line.len() > longest_section {
                fenced += &format!("and {} more, in the job's log\n", lines.len() - position);
                break;
            }
            fenced += &format!("{sign}{}\n", text::clean(line));
        }
        let heading = escape::markdown(&section.heading);
        comment += &format!("\n**{heading}**\n\n```diff\n{fenced}```\n");
    }
    comment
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
