//! Access reviews, as an auditor tests them: the population, the decisions and the removals.

use itertools::Itertools;

use super::record::{AccessReview, Row};
use super::storage::copy_name;
use crate::document::{Block, Section, render, table, table_or};
use crate::error::Result;
use crate::text;

const ABOUT_SENDERS: &str = "Who sent each sheet is the administrator's word: fivekeep checks \
 that its rows are the ones that were sent out, and cannot tell who filled it in.";

/// One review by itself, in Markdown.
pub fn review_record(account: &str, review: &AccessReview) -> Result<String> {
    let section = Section {
        title: "Access review",
        blocks: describe(review),
    };
    render!("report.md", {
        "account": account,
        "about": [["Review", review.id]],
        "sections": [section],
    })
}

pub fn describe(review: &AccessReview) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(format!(
        "Review of {}: {}",
        text::day(review.started_at),
        review.phase()
    ))];
    blocks.extend(summary(review).into_iter().map(Block::Text));
    if !review.returned.is_empty() {
        blocks.push(Block::Text(ABOUT_SENDERS.into()));
        blocks.push(returned_files(review));
    }
    blocks.push(removals(review));
    blocks.push(decisions(review));
    blocks
}

fn summary(review: &AccessReview) -> Vec<String> {
    let mut lines = vec![format!(
        "The population is every way into the account and its destinations, as {} read it \
         from Fivetran's API at {}. It has {}.",
        review.started_by,
        text::moment(review.started_at),
        review.tally()
    )];
    lines.extend(review.limits.iter().map(|limit| format!("Note: {limit}.")));
    if let Some(closing) = &review.closing {
        lines.push(format!(
            "Closed by {} at {}.",
            closing.by,
            text::moment(closing.at)
        ));
        lines.extend(closing.note.iter().map(|note| format!("Note: {note}")));
    }
    let is_self_reviewed = |row: &&Row| {
        row.decisions
            .iter()
            .any(|decision| decision.by.eq_ignore_ascii_case(&row.who))
    };
    let own = review.rows.iter().filter(is_self_reviewed).count();
    if own > 0 {
        lines.push(format!(
            "The reviewer's own access is among it: {}.",
            text::count(own, "row")
        ));
    }
    lines
}

fn returned_files(review: &AccessReview) -> Block {
    let rows = review.returned.iter().map(|file| {
        [
            file.reviewer.clone(),
            file.name.clone(),
            file.decided.to_string(),
            format!("{} by {}", text::moment(file.imported_at), file.imported_by),
            copy_name(file),
            file.sha256.clone(),
        ]
    });
    table(
        [
            "Reviewer",
            "File",
            "Rows decided",
            "Imported",
            "Kept as",
            "SHA-256",
        ],
        rows.collect(),
    )
}

fn removals(review: &AccessReview) -> Block {
    let revoked = review.rows.iter().filter(|row| row.is_revoked());
    let rows = revoked.map(|row| {
        let proof = match row.gone_at {
            Some(time) => format!("gone in the read of {}", text::moment(time)),
            None => "not yet shown to be gone".into(),
        };
        [row.describe(), proof]
    });
    table_or(
        ["Revoked", "Proof of removal"],
        rows.collect(),
        "Nothing was revoked.",
    )
}

fn decisions(review: &AccessReview) -> Block {
    let undecided = if review.closing.is_some() {
        "unreviewed"
    } else {
        "undecided"
    };
    let mut rows = Vec::new();
    for row in &review.rows {
        let mut decisions = row.decisions.iter().map(|decision| {
            let words = format!(
                "{} by {} on {}",
                decision.ruling,
                decision.by,
                text::day(decision.at)
            );
            if decision.reason.is_empty() {
                words
            } else {
                format!("{words} ({})", decision.reason)
            }
        });
        let decision = match row.ruling() {
            Some(_) => decisions.join("; "),
            None if row.reviewers.is_empty() => undecided.into(),
            None => format!("{undecided}; sent to {}", text::list(&row.reviewers)),
        };
        rows.push([
            row.who.clone(),
            row.place.clone(),
            row.access.role.to_string(),
            row.through.clone(),
            decision,
        ]);
    }
    table(["Who", "Place", "Role", "Through", "Decision"], rows)
}
