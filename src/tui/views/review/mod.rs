//! The review: each operation, the access diff, and then the run and its report.

mod operation;
mod overview;
mod report;
mod status;

pub use operation::stakes;

use crate::{
    text,
    tui::{
        content::{Listing, Row, Sheet, Target, Tone, plain, toned},
        reviewing::{Phase, Reviewing},
        scene::Scene,
    },
};

fn headline(reviewing: &Reviewing) -> String {
    let decisions = &reviewing.decisions;
    match reviewing.phase {
        Phase::Deciding => match decisions.undecided().len() {
            0 => "The whole plan and its access diff".to_owned(),
            left => format!("The whole plan and its access diff; {left} to decide"),
        },
        Phase::Starting | Phase::Applying(_) => {
            let all = text::count(decisions.rehearsal().writes.len(), "change");
            format!("Applying: {} of {all}", reviewing.outcomes.len())
        }
        Phase::Done(_) => "The report".into(),
    }
}

pub fn listing(reviewing: &Reviewing) -> Listing {
    let review = reviewing.decisions.review();
    let mut rows = vec![Row::new(
        Target::Overview,
        [plain(""), toned(headline(reviewing), Tone::Strong)],
    )];
    for planned in &review.plan.operations {
        let is_irreversible = review
            .changes_of(planned.id)
            .any(|write| write.change.loss().is_some());
        let title = toned(
            review.title(planned),
            if is_irreversible {
                Tone::Bad
            } else {
                Tone::Plain
            },
        );
        rows.push(Row::new(
            Target::Operation(planned.id),
            [status::of_operation(reviewing, planned.id), title],
        ));
    }
    Listing {
        flexible: 1,
        ..Listing::new(&["decision  ", "operation"], rows)
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, reviewing: &Reviewing, row: &Target) {
    match (row, &reviewing.phase) {
        (Target::Operation(id), _) => operation::fill(sheet, reviewing, *id),
        (_, Phase::Done(report)) => report::fill(sheet, scene, reviewing, report),
        _ => overview::fill(sheet, reviewing),
    }
}
