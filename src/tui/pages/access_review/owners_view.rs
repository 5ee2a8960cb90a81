//! A review that is with the owners: who still owes what, and the removals that are left.

use crate::access_review::{AccessReview, Phase, Ruling};
use crate::tui::content::{
    Line, Listing, Piece, Row, Sheet, Target, Tone, dim, number, plain, toned,
};
use crate::tui::scene::Scene;
use crate::{access_review, text};

pub fn ruling_cell(ruling: Option<Ruling>) -> Piece {
    match ruling {
        Some(Ruling::Keep) => toned("keep", Tone::Good),
        Some(Ruling::Revoke) => toned("revoke", Tone::Bad),
        None => dim("[    ]"),
    }
}

fn owed_cell(owed: usize) -> Piece {
    if owed == 0 {
        toned("done", Tone::Good).ranked(0)
    } else {
        number(owed)
    }
}

pub fn listing(review: &AccessReview) -> Listing {
    let everyone = [
        toned("Everyone", Tone::Strong),
        owed_cell(review.count(None)),
        number(review.rows.len()),
    ];
    let mut rows = vec![Row::new(Target::Overview, everyone)];
    for (reviewer, workload) in review.workloads() {
        let cells = [
            plain(reviewer),
            owed_cell(workload.owed),
            number(workload.rows),
        ];
        rows.push(Row::new(Target::Reviewer(reviewer.into()), cells));
    }
    Listing::new(&["reviewer", "owed", "rows"], rows)
}

pub fn fill(sheet: &mut Sheet, scene: Scene, target: &Target) {
    let Some(review) = scene.workspace.access_reviews().last() else {
        return;
    };
    let Target::Reviewer(reviewer) = target else {
        return overview(sheet, scene, review);
    };
    sheet.titled(reviewer);
    let theirs = review
        .rows
        .iter()
        .filter(|row| row.reviewers.contains(reviewer));
    sheet.table(theirs.map(line));
}

fn line(row: &access_review::Row) -> Line {
    let what = format!("{} · {}", row.access.role, row.through);
    Line::row(
        [
            ruling_cell(row.ruling()),
            plain(&row.who),
            plain(&row.place),
        ],
        [dim(what)],
    )
}

fn overview(sheet: &mut Sheet, scene: Scene, review: &AccessReview) {
    sheet.titled(format!(
        "Review of {} · {}",
        text::day(review.started_at),
        review.phase()
    ));
    sheet.text(format!("{}.", review.tally()));
    for warning in review
        .limits
        .iter()
        .cloned()
        .chain(review.without_reviewer())
    {
        sheet.push(toned(format!("Note: {warning}."), Tone::Warn));
    }
    if review.phase() == Phase::Open {
        sheet.push(dim(
            "i imports the sheets that have come back, and c closes the review.",
        ));
        sheet.section("To be revoked", review.awaiting_removal().map(line));
        return;
    }
    sheet.push(dim("c stages the removals again."));
    let left = review.awaiting_removal().map(|row| {
        let way = review.way_left(row, scene.facts());
        format!(
            "{}: {}",
            row.describe(),
            way.as_deref().unwrap_or("gone; r reads the proof")
        )
    });
    sheet.bullets("Not yet shown to be gone", left);
}
