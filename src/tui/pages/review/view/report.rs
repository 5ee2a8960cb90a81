//! How a run went.

use crate::app::{Departure, Report, Review};
use crate::error::Exit;
use crate::tui::content::{Line, Sheet, Target, Tone, dim, link, plain, toned};
use crate::tui::pages::review::reviewing::Reviewing;
use crate::tui::scene::Scene;
use crate::tui::views::common;

pub fn fill(sheet: &mut Sheet, scene: Scene, reviewing: &Reviewing, report: &Report) {
    let review = reviewing.decisions.review();
    sheet.titled(format!("Run {}: {}", report.run, review.plan.title));
    sheet.push(toned(
        report.summary(),
        if report.exit() == Exit::Done {
            Tone::Good
        } else {
            Tone::Warn
        },
    ));
    sheet.push(dim(next_step(review, report)));
    sheet.section("Needs attention", trouble(review, report));
    sheet.bullets("Differences from the review", &report.differences);
    sheet.bullets("Not saved", &report.unsaved);
    let request = report
        .idp_request
        .as_ref()
        .map(|path| path.to_string_lossy());
    sheet.bullets(
        "Hand this to the identity provider's administrator",
        request,
    );
    let departures = report.departures.iter();
    let (gone, here): (Vec<_>, Vec<_>) =
        departures.partition(|departure| departure.remaining.is_nothing());
    sheet.section("Not offboarded yet", here.into_iter().map(departure_line));
    sheet.section(
        "Offboarded; v reads each one's record",
        gone.into_iter().map(departure_line),
    );
    if reviewing.is_of_pass()
        && scene.workspace.progress().position.is_some()
        && scene.workspace.is_analysed()
    {
        let outlook = scene.analysis().outlook();
        sheet.gap();
        sheet.push(toned(outlook.verdict(), Tone::Strong));
        sheet.push(dim(
            "v reads the report. Finish, on the Harden tab, lists what is left.",
        ));
        if scene.workspace.access_path().is_none() {
            sheet.text("To keep it this way, W exports an access file for git.");
        }
        let heading = "Open findings: before the pass → now";
        common::before_and_after(sheet, scene, heading, &scene.analysis().open_counts());
    }
    sheet.bullets(
        "To commit, so that your team knows",
        &report.to_commit_in_short,
    );
    sheet.bullets(
        "Manual tasks, kept under History (H)",
        report.tasks.iter().map(|open| open.task.with_date()),
    );
}

fn next_step(review: &Review, report: &Report) -> &'static str {
    if report.stopped.is_some() {
        "Esc goes back. Under History (H), R resumes the run and u undoes it."
    } else if review
        .plan
        .changes
        .iter()
        .any(|planned| planned.change.loss().is_some())
    {
        "Esc goes back. Under History (H), u shows what of this run can be undone."
    } else {
        "Esc goes back. Under History (H), u undoes the run."
    }
}

/// For each operation that did not go through, the first reason.
fn trouble(review: &Review, report: &Report) -> Vec<Line> {
    let mut lines = Vec::new();
    for planned in &review.plan.operations {
        let mut outcomes = review
            .changes_of(planned.id)
            .filter_map(|write| report.outcomes.get(&write.id)?.as_ref());
        let held = report
            .held
            .get(&planned.id)
            .map(|why| ("held back", why.as_str()));
        let Some((word, why)) =
            held.or_else(|| outcomes.find_map(|outcome| Some((outcome.word(), outcome.why()?))))
        else {
            continue;
        };
        let title = link(review.title(planned), Target::Operation(planned.id));
        lines.push(Line::new(
            [toned(word, Tone::Bad)],
            [title, plain(format!(": {why}"))],
        ));
    }
    lines
}

fn departure_line(departure: &Departure) -> Line {
    let tone = if departure.remaining.is_nothing() {
        Tone::Good
    } else {
        Tone::Bad
    };
    Line {
        below: vec![vec![dim(departure.record.to_string_lossy())]],
        ..Line::new([dim("·")], [toned(departure.status(), tone)])
    }
}
