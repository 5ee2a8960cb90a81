//! The report's sections on what changed: through fivekeep, and since a baseline.

use super::AuditReport;
use crate::account::condense;
use crate::document::{Block, table, table_or};
use crate::store::Run;
use crate::text;

pub fn runs(report: &AuditReport) -> Vec<Block> {
    let mut blocks = Vec::new();
    for run in report.runs {
        if report.covers(run.began_at) || run.written().any(|(time, _)| report.covers(*time)) {
            blocks.extend(run_blocks(run));
        }
    }
    if blocks.is_empty() {
        blocks.push(Block::Text("The journal has no run in the period.".into()));
    }
    blocks
}

fn run_blocks(run: &Run) -> Vec<Block> {
    let mut blocks = vec![
        Block::Heading(format!(
            "Run {} ({}): {}",
            run.number, run.id, run.plan.title
        )),
        Block::Text(describe_run(run)),
        results(run),
    ];
    // The plan's diff is true of the run only if all of the plan was made.
    if run.progress.settled.len() == run.plan.changes.len() && !run.plan.changes.is_empty() {
        blocks.push(access_diff(run));
    }
    let tasks = task_rows(run);
    if !tasks.is_empty() {
        blocks.push(table(["Manual task", "State"], tasks));
    }
    blocks
}

/// Who made the run, on whose approval, and how it ended.
fn describe_run(run: &Run) -> String {
    let began = text::moment(run.began_at);
    let mut sentences = vec![format!("By {} at {began}; {}.", run.by, run.status())];
    if let Some(approver) = &run.confirmation.approver {
        sentences.push(format!("Approver: {approver}."));
    }
    if let Some(ticket) = &run.confirmation.ticket {
        sentences.push(format!("Ticket: {ticket}."));
    }
    if let Some(waiver) = &run.confirmation.waiver {
        sentences.push(format!("Administrator minimum waived: {waiver}."));
    }
    for leaver in run.leavers() {
        let email = &leaver.user.email;
        sentences.push(match run.verified.get(&leaver.user.id) {
            Some(time) => format!(
                "{email} was offboarded, and had no access when read back at {}.",
                text::moment(*time)
            ),
            None => format!("The removal of {email} is not verified."),
        });
    }
    for difference in &run.differences {
        sentences.push(format!("Difference from the review: {difference}."));
    }
    sentences.join(" ")
}

fn results(run: &Run) -> Block {
    let mut rows = Vec::new();
    for item in &run.plan.changes {
        let time = match run.outcomes.get(&item.id) {
            Some((time, _)) => time.strftime("%Y-%m-%d %H:%M").to_string(),
            None => String::new(),
        };
        rows.push([time, run.result(item.id).into(), item.summary.clone()]);
    }
    let head = ["Time (UTC)", "Result", "Change"];
    table_or(head, rows, "It wrote nothing.")
}

fn access_diff(run: &Run) -> Block {
    // What was asked of the identity provider is among the tasks, and may not have happened.
    let rows = condense(&run.plan.access_diff)
        .into_iter()
        .filter(|shift| !shift.by_identity_provider)
        .map(|shift| [shift.name, shift.before, shift.after, shift.place_name])
        .collect();
    let head = ["Who", "Before", "After", "On"];
    table_or(head, rows, "Nobody's access changed.")
}

fn task_rows(run: &Run) -> Vec<[String; 2]> {
    let mut rows = Vec::new();
    for (_, state) in run.live_tasks() {
        let status = match &state.closed {
            Some((time, grounds)) => format!("closed on {}, {grounds}", text::day(*time)),
            None => "open".into(),
        };
        rows.push([state.task.what.clone(), status]);
    }
    rows
}

pub fn since_baseline(report: &AuditReport) -> Vec<Block> {
    let Some(differences) = &report.differences else {
        return Vec::new();
    };
    let mut rows = Vec::new();
    for difference in differences {
        rows.push([
            difference.kind.into(),
            difference.subject.clone(),
            difference.change.clone(),
        ]);
    }
    let head = ["Kind", "Subject", "Change"];
    vec![table_or(head, rows, "Nothing differs.")]
}
