//! The History page: the runs in the journal, then the open manual tasks.

use crate::account::Object;
use crate::app::{OpenTask, open_tasks};
use crate::plan::{Leaver, PlannedChange, PlannedOperation, Proof};
use crate::store::{Outcome, Run, RunStatus, TaskState};
use crate::text;
use crate::tui::content::{Line, Listing, Piece, Row, Sheet, Target, Tone, dim, plain, toned};
use crate::tui::scene::Scene;

const NO_RUNS: &str = "fivekeep has no record of changing this account. Runs and their manual \
                       tasks will appear here.";

pub fn listing(scene: Scene) -> Listing {
    let runs = &scene.workspace.history().runs;
    let tasks = open_tasks(runs).into_iter().map(task_row);
    let rows = runs.iter().rev().map(run_row).chain(tasks);
    Listing {
        flexible: 2,
        ..Listing::new(&["", "status", "what", "day"], rows).when_empty(NO_RUNS)
    }
}

fn run_row(run: &Run) -> Row {
    let tone = match run.status() {
        RunStatus::Done => Tone::Good,
        RunStatus::Undone => Tone::Dim,
        RunStatus::Unfinished | RunStatus::PartlyHeld | RunStatus::Differs => Tone::Bad,
    };
    let cells = [
        dim(format!("run {}", run.number)),
        toned(run.status().to_string(), tone),
        plain(format!(
            "{} ({})",
            run.plan.title,
            text::count(run.confirmation.operations.len(), "operation")
        )),
        dim(text::day(run.began_at).to_string()),
    ];
    Row::new(Target::Run(run.number), cells)
}

fn task_row(open: OpenTask) -> Row {
    let cells = [
        dim(format!("task {}", open.id)),
        toned("open", Tone::Warn),
        plain(open.task.with_date()),
        dim(text::day(open.since).to_string()),
    ];
    Row::new(Target::Task(open.id), cells)
}

pub fn fill(sheet: &mut Sheet, scene: Scene, row: &Target) {
    let history = scene.workspace.history();
    if let Target::Run(number) = row
        && let Some(run) = history.run(*number)
    {
        fill_run(sheet, run);
    }
    if let Target::Task(id) = row
        && let Some(open) = open_tasks(&history.runs).iter().find(|open| open.id == *id)
    {
        fill_task(sheet, open);
    }
}

fn fill_task(sheet: &mut Sheet, OpenTask { id, task, .. }: &OpenTask) {
    sheet.titled(format!("Task {id}"));
    sheet.push(toned(task.with_date(), Tone::Strong));
    sheet.text(&task.how);
    sheet.gap();
    sheet.push(dim(match task.proof {
        Proof::Word => "The API cannot see this. Press d once it is done.",
        _ => "This closes by itself once Fivetran shows it done. Press r to read again.",
    }));
}

fn fill_run(sheet: &mut Sheet, run: &Run) {
    sheet.titled(format!("Run {} · {}", run.number, run.plan.title));
    sheet.fields([
        (
            "by",
            Some(format!("{} at {}", run.by, text::moment(run.began_at))),
        ),
        ("id", Some(run.id.to_string())),
        ("made on", (!run.is_own).then(|| "another machine".into())),
        ("approver", run.confirmation.approver.clone()),
        ("ticket", run.confirmation.ticket.clone()),
        ("minimum waived", run.confirmation.waiver.clone()),
        (
            "finished by",
            run.finished_by.map(|later| format!("run {later}")),
        ),
        ("undone by", run.undone_by.map(|undo| format!("run {undo}"))),
    ]);
    sheet.bullets("Differences from the review", &run.differences);
    let is_verified = |leaver: &&Leaver| run.verified.contains_key(&leaver.user.id);
    let (gone, here): (Vec<_>, Vec<_>) = run.leavers().partition(is_verified);
    for (heading, leavers) in [("Not offboarded yet", here), ("Offboarded", gone)] {
        sheet.section(
            heading,
            leavers.into_iter().map(|leaver| leaver_line(run, leaver)),
        );
    }
    sheet.section(
        "Operations",
        run.plan
            .operations
            .iter()
            .map(|planned| operation_line(run, planned)),
    );
    sheet.section(
        "Changes",
        run.plan
            .changes
            .iter()
            .map(|planned| change_line(run, planned)),
    );
    sheet.section(
        "Manual tasks",
        run.live_tasks().map(|(_, state)| task_line(state)),
    );
}

fn leaver_line(run: &Run, leaver: &Leaver) -> Line {
    let name = [plain(&leaver.user.email)];
    match run.verified.get(&leaver.user.id) {
        Some(at) => Line::new(
            name,
            [toned(
                format!("no access, verified at {}", text::moment(*at)),
                Tone::Good,
            )],
        ),
        None => Line::new(name, [toned("may still have access", Tone::Bad)])
            .about(Object::User(leaver.user.id.clone())),
    }
}

fn with_reason(text: &str, why: Option<&str>) -> Vec<Piece> {
    let mut pieces = vec![plain(text)];
    pieces.extend(why.map(|why| toned(format!(" ({why})"), Tone::Warn)));
    pieces
}

fn operation_line(run: &Run, planned: &PlannedOperation) -> Line {
    let tone = if run.is_made(planned.id) {
        Tone::Good
    } else {
        Tone::Warn
    };
    let why = run.confirmation.held.get(&planned.id).map(String::as_str);
    Line::new(
        [toned(run.result_of(planned.id), tone)],
        with_reason(&planned.title, why),
    )
}

fn change_line(run: &Run, planned: &PlannedChange) -> Line {
    let tone = if run.progress.is_settled(planned) {
        Tone::Good
    } else {
        Tone::Warn
    };
    let why = run.outcome(planned.id).and_then(Outcome::why);
    Line::new(
        [toned(run.result(planned.id), tone)],
        with_reason(&planned.summary, why),
    )
}

fn task_line(state: &TaskState) -> Line {
    let what = plain(&state.task.what);
    match &state.closed {
        Some((at, grounds)) => Line::new(
            [toned("closed", Tone::Good)],
            [what, dim(format!(" ({}, {grounds})", text::day(*at)))],
        ),
        None => Line::new([toned("open", Tone::Warn)], [what]),
    }
}
