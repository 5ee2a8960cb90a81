//! The History page: the runs in the journal, then the open manual tasks.

use crate::{
    account::Object,
    app::open_tasks,
    plan::Proof,
    store::Run,
    text,
    tui::{
        content::{Line, Listing, Row, Sheet, Target, Tone, dim, plain, toned},
        state::State,
    },
};

pub fn listing(state: &State) -> Listing {
    let tasks = open_tasks(&state.history.runs).into_iter().map(|open| {
        Row::new(
            Target::Task(open.id.clone()),
            [
                dim(format!("task {}", open.id)),
                toned("open", Tone::Warn),
                plain(open.task.what),
                dim(text::day(open.since).to_string()),
            ],
        )
    });
    let runs = state.history.runs.iter().rev().map(|run| {
        let tone = match run.status() {
            "done" => Tone::Good,
            "undone" => Tone::Dim,
            _ => Tone::Bad,
        };
        Row::new(
            Target::Run(run.number),
            [
                dim(format!("run {}", run.number)),
                toned(run.status(), tone),
                plain(&run.plan.title),
                dim(text::day(run.began_at).to_string()),
            ],
        )
    });
    let listing = Listing::new(&["", "status", "what", "day"], runs.chain(tasks));
    Listing {
        flexible: 2,
        ..listing.when_empty(
            "fivekeep has not changed this account from this machine. Runs and their manual tasks will appear here.",
        )
    }
}

pub fn fill(sheet: &mut Sheet, state: &State, row: &Target) {
    match row {
        Target::Run(number) => state
            .history
            .run(*number)
            .iter()
            .for_each(|found| run(sheet, found)),
        Target::Task(id) => {
            let Some(open) = open_tasks(&state.history.runs)
                .into_iter()
                .find(|open| open.id == *id)
            else {
                return;
            };
            sheet.titled(format!("Task {id}"));
            sheet.push(toned(&open.task.what, Tone::Strong));
            sheet.text(&open.task.how);
            sheet.gap();
            sheet.push(dim(if open.task.proof == Proof::Word {
                "The API cannot see this. Press d once it is done."
            } else {
                "This closes by itself once Fivetran shows it done. Press r to read again."
            }));
        }
        _ => {}
    }
}

fn run(sheet: &mut Sheet, run: &Run) {
    sheet.titled(format!("Run {} · {}", run.number, run.plan.title));
    let confirmation = run.confirmation.clone();
    sheet.fields([
        (
            "by",
            Some(format!("{} at {}", run.by, text::moment(run.began_at))),
        ),
        ("approver", confirmation.approver),
        ("ticket", confirmation.ticket),
        ("minimum waived", confirmation.waiver),
        ("undone by", run.undone_by.map(|undo| format!("run {undo}"))),
    ]);
    sheet.bullets("Differences from the review", &run.differences);
    let leavers = run
        .leavers()
        .map(|leaver| match run.verified.get(&leaver.user.id) {
            Some(at) => Line::new(
                [plain(&leaver.user.email)],
                [toned(
                    format!("no access, verified at {}", text::moment(*at)),
                    Tone::Good,
                )],
            ),
            None => Line::new(
                [plain(&leaver.user.email)],
                [toned("still has access", Tone::Bad)],
            )
            .about(Object::User(leaver.user.id.clone())),
        });
    sheet.section("Offboarded", leavers);
    let changes = run.plan.changes.iter().map(|item| {
        let why = run
            .outcome(item.id)
            .and_then(|outcome| outcome.why())
            .map(|why| toned(format!(" ({why})"), Tone::Warn));
        let tone = if run.progress.settled.contains(&item.id) {
            Tone::Good
        } else {
            Tone::Warn
        };
        Line::new(
            [toned(run.result(item.id), tone)],
            [plain(&item.summary)].into_iter().chain(why),
        )
    });
    sheet.section("Changes", changes);
    let tasks = run.live_tasks().map(|(_, state)| match &state.closed {
        Some((at, grounds)) => Line::new(
            [toned("closed", Tone::Good)],
            [
                plain(&state.task.what),
                dim(format!(" ({}, {grounds})", text::day(*at))),
            ],
        ),
        None => Line::new([toned("open", Tone::Warn)], [plain(&state.task.what)]),
    });
    sheet.section("Manual tasks", tasks);
}
