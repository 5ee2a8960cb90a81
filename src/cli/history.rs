//! `history` and `tasks`.

use serde_json::json;

use super::{Context, output::Answer};
use crate::{
    app::open_tasks,
    error::{Error, Exit, Result},
    plan::Proof,
    store::Run,
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// Show this run's changes
    run: Option<u32>,
}

#[derive(clap::Args)]
pub struct TaskArgs {
    /// Close this task on your word. One whose result the API can see closes by itself
    #[arg(long, value_name = "ID")]
    done: Option<String>,
    /// A note to keep with your word
    #[arg(long, value_name = "TEXT", requires = "done")]
    note: Option<String>,
}

pub async fn runs(context: &mut Context, args: Args) -> Result<Exit> {
    let session = context.connect()?;
    let history = session.history(&session.identify().await?.id)?;
    if let Some(number) = args.run {
        let run = history.run(number).ok_or_else(|| {
            Error::input(format!("there is no run {number}")).hint("`fivekeep history` lists them.")
        })?;
        return changes(run).print(context.format);
    }
    let rows = history.runs.iter().map(|run| {
        json!({
            "run": run.number, "time": text::rfc3339(run.began_at), "by": run.by, "title": run.plan.title, "status": run.status(),
            "written": run.written().count(), "left": run.left().len(), "undoes": run.plan.undoes, "undone_by": run.undone_by,
            "approver": run.confirmation.approver, "ticket": run.confirmation.ticket, "waiver": run.confirmation.waiver, "differences": run.differences,
        })
    });
    let none = history
        .runs
        .is_empty()
        .then_some("fivekeep has not changed this account from this machine.");
    Answer::new(
        &[
            "run", "time", "by", "title", "status", "written", "left", "ticket",
        ],
        rows,
    )
    .footer(none)
    .print(context.format)
}

fn changes(run: &Run) -> Answer {
    let rows = run.plan.changes.iter().map(|item| {
        let intent = run.intents.iter().map(|(_, intent)| intent).find(|intent| intent.item == item.id);
        let (at, outcome) = run.outcomes.get(&item.id).map(|(at, outcome)| (at, outcome)).unzip();
        json!({
            "id": item.id, "time": at.copied().map(text::rfc3339), "result": run.result(item.id),
            "change": intent.map_or(&item.summary, |intent| &intent.summary), "why": item.why, "note": outcome.and_then(|outcome| outcome.why()),
            "request": intent.map(|intent| &intent.request), "before": intent.map(|intent| &intent.before),
        })
    });
    let head = format!(
        "Run {}, {}: {}, by {} at {}.",
        run.number,
        run.status(),
        run.plan.title,
        run.by,
        text::moment(run.began_at)
    );
    Answer::new(&["id", "time", "result", "change", "note"], rows)
        .footer([head])
        .footer(
            [
                ("Approver", &run.confirmation.approver),
                ("Ticket", &run.confirmation.ticket),
                ("Waiver", &run.confirmation.waiver),
            ]
            .into_iter()
            .filter_map(|(label, value)| Some(format!("{label}: {}", value.as_ref()?))),
        )
        .footer(
            run.differences
                .iter()
                .map(|difference| format!("Difference: {difference}")),
        )
}

pub async fn tasks(context: &mut Context, args: TaskArgs) -> Result<Exit> {
    let mut loaded = context.load().await?;
    let done = args
        .done
        .as_deref()
        .map(|id| (id, args.note.as_deref().unwrap_or_default()));
    let (history, departures) = context.session.follow_up(&mut loaded, done).await?;
    let open = open_tasks(&history.runs);
    let rows = open.iter().map(|open| {
        let closes = if open.task.proof == Proof::Word { "by-word" } else { "by-read-back" };
        json!({"id": open.id, "since": text::day(open.since), "closes": closes, "what": open.task.what, "how": open.task.how})
    });
    let still_in: Vec<_> = departures
        .iter()
        .filter(|departure| !departure.remaining.is_empty())
        .map(|departure| departure.status())
        .collect();
    let exit = if still_in.is_empty() {
        Exit::Done
    } else {
        Exit::Unfinished
    };
    let total = if open.is_empty() {
        "No task is open."
    } else {
        "Close a by-word task with: fivekeep tasks --done ID"
    };
    Ok(Answer::new(&["id", "since", "closes", "what", "how"], rows)
        .about(&loaded.account)
        .warn(still_in)
        .footer([total])
        .print(context.format)?
        .max(exit))
}
