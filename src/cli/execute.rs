//! A run at the command line: its confirmation, its progress and its report.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::confirm::Consent;
use super::output::{Answer, Format};
use super::terminal::{note, write_out};
use super::{Context, confirm, preview, terminal};
use crate::app::{Decisions, Departure, NewSecret, OpenTask, Pace, Report, Review, Update};
use crate::error::{Exit, Result};
use crate::store::Outcome;

const COLUMNS: [&str; 4] = ["id", "result", "change", "why"];

/// `file` is where the plan came from, if it was saved.
pub async fn execute(
    context: &Context,
    decisions: Decisions,
    consent: &Consent,
    file: Option<&Path>,
) -> Result<Exit> {
    match confirmed(context, decisions, consent)? {
        Some(decisions) => run_confirmed(context, &decisions, file).await,
        None => Ok(Exit::Unfinished),
    }
}

/// Shows the review, and gathers the decisions on it. `None` if the person confirms nothing.
pub fn confirmed(
    context: &Context,
    mut decisions: Decisions,
    consent: &Consent,
) -> Result<Option<Decisions>> {
    let review = decisions.review();
    if review.has_nothing_to_do() {
        return Ok(Some(decisions));
    }
    if !review.plan.leavers.is_empty() {
        context.ask_about_teams(&review.loaded)?;
    }
    for remark in preview::remarks(review) {
        note(format!("note: {remark}"));
    }
    preview::show(&decisions);
    // Again, since a long plan has scrolled the notes away.
    for alarm in decisions.review().alarms() {
        note(format!("WARNING: {alarm}"));
    }
    if !confirm::gather(&mut decisions, consent)? {
        note("Nothing was written.");
        return Ok(None);
    }
    Ok(Some(decisions))
}

pub async fn run_confirmed(
    context: &Context,
    decisions: &Decisions,
    file: Option<&Path>,
) -> Result<Exit> {
    let format = context.format;
    let review = decisions.review();
    let remarks = preview::remarks(review);
    if review.has_nothing_to_do() {
        return Answer::new(&COLUMNS, [])
            .warn(remarks)
            .footer(["Nothing to change."])
            .print(format);
    }
    context.applying.store(true, Ordering::SeqCst);
    let so_far = Mutex::new(Pace::new(decisions, Timestamp::now()));
    let report = context
        .session
        .apply(decisions, context.if_quota_short, |update| {
            let mut pace = so_far.lock().unwrap_or_else(PoisonError::into_inner);
            pace.note(&update);
            terminal::show_bar(
                pace.ratio(),
                &format!("{} · Ctrl-C stops", pace.words(Timestamp::now())),
            );
            show_update(review, format, update)
        })
        .await;
    context.applying.store(false, Ordering::SeqCst);
    let report = report?;
    terminal::show_progress("");
    let mut footer = footer(review, &report, file);
    footer.extend(context.to_commit(&report.to_commit));
    let mut answer = Answer::new(&COLUMNS, rows(review, &report, format))
        .with("run", report.run)
        .with("run_id", &report.run_id)
        .with(
            "to_commit",
            Vec::from_iter(report.to_commit.iter().map(|path| path.to_string_lossy())),
        )
        .with("differences", &report.differences)
        .with("notes", remarks)
        .with(
            "offboardings",
            Vec::from_iter(report.departures.iter().map(offboarding)),
        )
        .with("tasks", Vec::from_iter(report.tasks.iter().map(task)))
        .with("operations", operations(review, &report));
    if format != Format::Table {
        for line in &footer {
            note(line);
        }
        answer.complete = report.exit() != Exit::Unfinished;
    }
    answer.footer(footer).print(format)?;
    Ok(report.exit())
}

fn show_update(review: &Review, format: Format, update: Update) -> io::Result<()> {
    match update {
        // The preview has listed them, so only trouble is news.
        Update::Working(_) | Update::Finished(_, Outcome::Made | Outcome::AlreadySo) => {}
        Update::Finished(id, outcome) => {
            if let Some(planned) = review.plan.change(id) {
                note(format!(
                    "{:>11}  {}",
                    outcome.word(),
                    review.sentence(&planned.change)
                ));
            }
        }
        Update::Secret(secret) => return reveal(format, secret),
    }
    Ok(())
}

fn reveal(format: Format, secret: NewSecret) -> io::Result<()> {
    if let Some(why) = &secret.trouble {
        note(format!("warning: {why}"));
        // Whoever chose a sink did not want the secret in a job's log.
        if !io::stdout().is_terminal() || !io::stderr().is_terminal() {
            return Err(io::Error::other("there is no terminal"));
        }
    }
    let pair = secret.credentials.pair();
    let line = format!(
        "The key:secret of {}, shown this once: {}",
        secret.key_name,
        pair.expose_secret()
    );
    // It cannot wait for the end of the run, nor break the JSON or CSV on stdout.
    if format == Format::Table && write_out(io::stdout(), &line).is_ok() {
        return Ok(());
    }
    write_out(io::stderr(), &line)
}

fn rows(review: &Review, report: &Report, format: Format) -> Vec<Value> {
    let mut rows = Vec::new();
    for (id, outcome) in &report.outcomes {
        // A table lists only what needs attention.
        if format == Format::Table && matches!(outcome, Some(Outcome::Made | Outcome::AlreadySo)) {
            continue;
        }
        let Some(planned) = review.plan.change(*id) else {
            continue;
        };
        rows.push(json!({
            "id": id,
            "result": outcome.as_ref().map_or("left", Outcome::word),
            "change": review.sentence(&planned.change),
            "why": outcome.as_ref().and_then(Outcome::why),
            "operations": planned.operations,
            "operation": preview::operation_of(&review.plan, planned),
        }));
    }
    rows
}

fn operations(review: &Review, report: &Report) -> Vec<Value> {
    let mut operations = Vec::new();
    for planned in &review.plan.operations {
        let mut fields = preview::operation_json(planned);
        fields["result"] = json!(report.results.get(&planned.id));
        fields["held"] = json!(report.held.get(&planned.id));
        operations.push(fields);
    }
    operations
}

fn offboarding(departure: &Departure) -> Value {
    json!({
        "email": departure.email,
        "verified": departure.remaining.is_nothing(),
        "remaining": departure.remaining.lines(),
        "record": departure.record.to_string_lossy(),
    })
}

fn task(open: &OpenTask) -> Value {
    json!({"id": open.id, "what": open.task.what, "how": open.task.how, "due": open.task.due})
}

fn footer(review: &Review, report: &Report, file: Option<&Path>) -> Vec<String> {
    let mut lines = vec![report.summary()];
    for planned in &review.plan.operations {
        if let Some(why) = report.held.get(&planned.id) {
            lines.push(format!("Held back: {}: {why}", review.title(planned)));
        }
    }
    for difference in &report.differences {
        lines.push(format!("Difference: {difference}"));
    }
    for why in &report.unsaved {
        lines.push(format!("Not saved: {why}"));
    }
    for departure in &report.departures {
        lines.push(format!("{}.", departure.status()));
        lines.push(format!("  Record: {}", departure.record.display()));
    }
    for email in &report.not_offboarded {
        lines.push(format!("{email} was not offboarded."));
    }
    for open in &report.tasks {
        lines.push(format!("Task {}: {}", open.id, open.task.with_date()));
    }
    if let Some(path) = &report.idp_request {
        lines.push(format!(
            "Hand this to the identity provider's administrator: {}",
            path.display()
        ));
    }
    if report.can_continue() {
        lines.push(match file {
            Some(file) => format!("To continue, apply {} again.", file.display()),
            None => "Run the same command again, or open the console, to continue.".into(),
        });
    } else if report.left() > 0 || !report.held.is_empty() {
        lines.push("What was held back needs a new plan.".into());
    }
    lines
}
