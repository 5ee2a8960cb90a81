//! What a reviewer is sent: their sheet, and a note to paste into the message.

use itertools::Itertools;

use super::record::{AccessReview, Row};
use crate::document::{escape, render};
use crate::error::Result;
use crate::text;

const COLUMNS: [&str; 12] = [
    "reviewer",
    "row",
    "who",
    "place",
    "role",
    "through",
    "last_login",
    "job",
    "news",
    "suggestion",
    "decision",
    "reason",
];
/// Without it, Excel does not read a CSV file as UTF-8.
const BYTE_ORDER_MARK: char = '\u{feff}';

fn rows_of<'a>(
    review: &'a AccessReview,
    reviewer: &'a str,
) -> impl Iterator<Item = (usize, &'a Row)> {
    let rows = review.rows.iter().enumerate();
    rows.filter(move |(_, row)| row.reviewers.iter().any(|address| address == reviewer))
}

pub fn sheet(review: &AccessReview, reviewer: &str) -> Result<String> {
    let mut lines = vec![COLUMNS.map(String::from)];
    for (position, row) in rows_of(review, reviewer) {
        lines.push([
            reviewer.into(),
            review.row_id(position),
            row.who.clone(),
            row.place.clone(),
            row.access.role.to_string(),
            row.through.clone(),
            row.last_login.clone(),
            row.job.clone(),
            row.news.to_string(),
            row.suggestion.clone(),
            String::new(),
            String::new(),
        ]);
    }
    Ok(format!("{BYTE_ORDER_MARK}{}", escape::csv(lines)?))
}

pub fn covering_note(
    review: &AccessReview,
    reviewer: &str,
    account: &str,
    file: &str,
) -> Result<String> {
    let places = rows_of(review, reviewer)
        .map(|(_, row)| &row.place)
        .unique();
    render!("review-note.txt", {
        "reviewer": text::clean(reviewer),
        "account": text::clean(account),
        "file": file,
        "rows": text::count(rows_of(review, reviewer).count(), "row"),
        "places": text::clean(&text::list(places)),
        "sender": text::clean(&review.started_by),
    })
}
