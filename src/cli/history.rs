//! `history` and `tasks`.

use serde_json::{Value, json};

use super::output::Answer;
use super::{Context, preview};
use crate::app::{OpenTask, open_tasks};
use crate::error::{Exit, Result};
use crate::log::OrLog;
use crate::plan::{PlannedChange, Proof};
use crate::store::{Outcome, Run};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// Show the operations of the run with this number or id. JSON and CSV have a row for each
    /// change
    run: Option<String>,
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
    let account = session.identify().await?;
    let history = session.history(&account.id)?;
    // Another fivekeep may hold the journal, and then writes them itself.
    session
        .restore_records(&account)
        .or_log("missing records were not written");
    if let Some(name) = args.run {
        return changes(history.find_named(&name)?).print(context.format);
    }
    let columns = [
        "run", "time", "by", "title", "status", "written", "left", "ticket",
    ];
    let for_people = [
        "run",
        "id",
        "time",
        "by",
        "title",
        "status",
        "operations",
        "ticket",
    ];
    let rows = history.runs.iter().map(run_row);
    let mut answer = Answer::new(&columns, rows.clone()).summarised(&for_people, rows);
    if history.runs.is_empty() {
        answer = answer.footer(["fivekeep has no record of changing this account."]);
    }
    answer.print(context.format)
}

fn run_row(run: &Run) -> Value {
    json!({
        "run": run.number, "id": run.id, "own": run.is_own,
        "time": text::rfc3339(run.began_at),
        "by": run.by,
        "title": run.plan.title,
        "status": run.status(),
        "operations": run.confirmation.operations.len(),
        "written": run.written().count(),
        "left": run.left().len(),
        "undoes": run.plan.undoes,
        "undone_by": run.undone_by,
        "approver": run.confirmation.approver,
        "ticket": run.confirmation.ticket,
        "waiver": run.confirmation.waiver,
        "differences": run.differences,
    })
}

fn change_row(run: &Run, planned: &PlannedChange) -> Value {
    let mut intents = run.intents.iter().map(|(_, intent)| intent);
    let intent = intents.find(|intent| intent.item == planned.id);
    json!({
        "id": planned.id,
        "time": run.outcomes.get(&planned.id).map(|(at, _)| text::rfc3339(*at)),
        "result": run.result(planned.id),
        "change": intent.map_or(&planned.summary, |intent| &intent.summary),
        "why": planned.why,
        "note": run.outcome(planned.id).and_then(Outcome::why),
        "request": intent.map(|intent| &intent.request),
        "before": intent.map(|intent| &intent.before),
        "operations": planned.operations,
        "operation": preview::operation_of(&run.plan, planned),
    })
}

fn changes(run: &Run) -> Answer {
    let Run {
        number,
        by,
        plan,
        confirmation,
        ..
    } = run;
    let began = text::moment(run.began_at);
    let mut footer = vec![format!(
        "Run {number} ({}), {}: {}, by {by} at {began}.",
        run.id,
        run.status(),
        plan.title
    )];
    let mut operations = Vec::new();
    for planned in &plan.operations {
        let result = run.result_of(planned.id);
        let held = confirmation.held.get(&planned.id);
        let mut fields = preview::operation_json(planned);
        fields["result"] = json!(result);
        fields["held"] = json!(held);
        let mut outcomes = plan
            .changes_of(planned.id)
            .filter_map(|change| run.outcome(change.id));
        fields["note"] = json!(
            held.map(String::as_str)
                .or_else(|| outcomes.find_map(Outcome::why))
        );
        fields["changes"] = json!(plan.changes_of(planned.id).count());
        operations.push(fields);
    }
    let signed = [
        ("Approver", &confirmation.approver),
        ("Ticket", &confirmation.ticket),
        ("Waiver", &confirmation.waiver),
    ];
    for (label, value) in signed {
        if let Some(value) = value {
            footer.push(format!("{label}: {value}"));
        }
    }
    for difference in &run.differences {
        footer.push(format!("Difference: {difference}"));
    }
    let rows = plan.changes.iter().map(|planned| change_row(run, planned));
    Answer::new(&["id", "time", "result", "change", "note"], rows)
        .with("operations", &operations)
        .summarised(&["result", "title", "changes", "note"], operations)
        .footer(footer)
}

fn task_row(open: &OpenTask) -> Value {
    json!({
        "id": open.id,
        "since": text::day(open.since),
        "closes": if open.task.proof == Proof::Word { "by-word" } else { "by-read-back" },
        "what": open.task.what,
        "how": open.task.how,
        "due": open.task.due,
    })
}

fn task_row_for_people(open: &OpenTask) -> Value {
    let mut row = task_row(open);
    row["closes"] = json!(if open.task.proof == Proof::Word {
        "when you say so"
    } else {
        "by itself"
    });
    row
}

pub async fn tasks(context: &mut Context, args: TaskArgs) -> Result<Exit> {
    let mut loaded = context.load().await?;
    let session = &context.session;
    session
        .restore_records(&loaded.account)
        .or_log("missing records were not written");
    if session.awaits_unassignment(&loaded.account)? {
        session.add_directory(&mut loaded).await;
        session.recall_into(&mut loaded)?;
    }
    let mut departures = match &args.done {
        Some(id) => {
            session
                .close_task(&mut loaded, id, &args.note.unwrap_or_default())
                .await?
        }
        None => session.follow_up(&mut loaded).await?,
    };
    departures.retain(|departure| !departure.remaining.is_nothing());
    let open = open_tasks(&loaded.history().runs);
    let footer = if open.is_empty() {
        "No task is open."
    } else {
        "Where Fivetran cannot show that a task is done, say so with: fivekeep tasks --done ID"
    };
    let exit = Answer::new(
        &["id", "since", "closes", "what", "how"],
        open.iter().map(task_row),
    )
    .summarised(
        &["id", "since", "closes", "what", "how"],
        open.iter().map(task_row_for_people),
    )
    .about(&loaded.account)
    .warn(loaded.inputs().directory_failure.clone())
    .warn(departures.iter().map(|departure| departure.status()))
    .footer([footer])
    .print(context.format)?;
    Ok(if departures.is_empty() {
        exit
    } else {
        Exit::Unfinished
    })
}
