//! The report's section on access reviews.

use super::AuditReport;
use crate::access_review::document::describe;
use crate::document::Block;

pub fn reviews(report: &AuditReport) -> Vec<Block> {
    let mut blocks = Vec::new();
    for review in report.reviews {
        let is_closed_within = review
            .closing
            .as_ref()
            .is_some_and(|closing| report.covers(closing.at));
        if is_closed_within || report.covers(review.started_at) {
            blocks.extend(describe(review));
        }
    }
    if blocks.is_empty() {
        blocks.push(Block::Text(
            "No access review was held in the period.".into(),
        ));
    }
    blocks
}
