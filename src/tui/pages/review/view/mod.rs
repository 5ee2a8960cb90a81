//! The review: each operation, the access diff, and then the run and its report.

mod operation;
mod overview;
mod report;
mod status;

use itertools::Itertools;
pub use operation::stakes;

use super::reviewing::{Phase, Reviewing};
use crate::app::{OperationGroup, OperationState, outcome};
use crate::plan::OperationId;
use crate::tui::content::{Listing, Row, Sheet, Target, Tone, fold_sign, plain, toned};
use crate::tui::scene::Scene;
use crate::{hardening, text};

fn headline(reviewing: &Reviewing) -> String {
    let decisions = &reviewing.decisions;
    match reviewing.phase {
        Phase::Deciding => match decisions.undecided().len() {
            0 => "The whole plan and its access diff".to_owned(),
            left => format!("The whole plan and its access diff; {left} to decide"),
        },
        Phase::Starting | Phase::Applying(_) => {
            let confirmed = decisions.in_state(&OperationState::Confirmed);
            let is_through = |id: &&OperationId| {
                decisions
                    .ready_writes(**id)
                    .all(|planned| reviewing.outcomes.contains_key(&planned.id))
            };
            let all = text::count(confirmed.len(), "operation");
            format!(
                "Applying: {} of {all}",
                confirmed.iter().filter(is_through).count()
            )
        }
        Phase::Done(_) => "The report".into(),
    }
}

pub fn row_of(group: &OperationGroup) -> Target {
    match group.ids[..] {
        [only] => Target::Operation(only),
        _ => Target::Operations(group.ids[0]),
    }
}

pub fn listing(scene: Scene, reviewing: &Reviewing) -> Listing {
    let decisions = &reviewing.decisions;
    let review = decisions.review();
    let mut rows = vec![Row::new(
        Target::Overview,
        [plain(""), toned(headline(reviewing), Tone::Strong)],
    )];
    let row = |target: Target, ids: &[OperationId], title: String| {
        let is_irreversible = ids.iter().any(|id| review.is_irreversible(*id));
        let title = if is_irreversible {
            toned(format!("(cannot be undone) {title}"), Tone::Bad)
        } else {
            plain(title)
        };
        Row::new(target, [status::of_operations(reviewing, ids), title])
    };
    for (step, groups) in &review.groups.iter().chunk_by(|group| group.step) {
        if reviewing.is_of_pass() {
            let title = step.map_or("Other changes", |step| &hardening::about(step).title);
            rows.push(Row::new(Target::Heading(rows.len()), [plain(title)]));
        }
        for group in groups {
            let target = row_of(group);
            if group.ids.len() == 1 {
                rows.push(row(target, &group.ids, group.title.clone()));
                continue;
            }
            let title = format!("{} {}", fold_sign(&target, scene.unfolded), group.title);
            rows.push(row(target.clone(), &group.ids, title));
            if scene.unfolded.contains(&target) {
                for planned in group.ids.iter().filter_map(|id| review.plan.operation(*id)) {
                    let title = format!("    {}", review.title(planned));
                    rows.push(row(Target::Operation(planned.id), &[planned.id], title));
                }
            }
        }
    }
    // What the plan does matters more than its size.
    let count = match scene.size.width {
        ..100 => String::new(),
        _ => format!(
            " · {}",
            text::count(review.plan.operations.len(), "operation")
        ),
    };
    Listing {
        flexible: 1,
        headline: format!("{count} · {}", outcome(decisions.diff())),
        ..Listing::new(&["decision  ", ""], rows)
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, reviewing: &Reviewing, row: &Target) {
    match (row, &reviewing.phase) {
        (Target::Operation(id), _) => operation::fill(sheet, reviewing, *id),
        (Target::Operations(_), _) => {
            operation::fill_folded(sheet, reviewing, &reviewing.operations_of(row));
        }
        (_, Phase::Done(report)) => report::fill(sheet, scene, reviewing, report),
        _ => overview::fill(sheet, reviewing),
    }
}
