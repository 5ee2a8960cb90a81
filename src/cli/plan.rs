//! `plan` and `write`: the hardening pass from a script.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::access_file::Following;
use super::args::one_of;
use super::output::Answer;
use super::{Context, preview, terminal};
use crate::account::Need;
use crate::app::{Request, Review, Unfinished};
use crate::checks::{Check, Step};
use crate::error::{Exit, Result};
use crate::hardening;
use crate::plan::{Document, Plan, PlannedChange, PlannedOperation};
use crate::store::plan_file;

#[derive(clap::Args)]
pub struct Args {
    /// Plan only this step, from 1 to 7. May be repeated
    #[arg(long = "step", value_name = "N", value_parser = clap::value_parser!(u8).range(1..=7))]
    steps: Vec<u8>,
    /// Create no team for fewer people than this. Their direct roles stay, as findings
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "access")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    min_team: u16,
    /// Where to save the plan
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    following: Following,
}

#[derive(clap::Args)]
pub struct WriteArgs {
    /// What to write
    #[arg(value_parser = one_of::<Document>())]
    document: Document,
    /// The folder to write into [default: the policy's]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    if let Some(path) = &args.following.access {
        return args.following.plan(context, path, &args.output).await;
    }
    let is_wanted = |step: &Step| args.steps.is_empty() || args.steps.contains(&step.number());
    let steps: Vec<_> = Step::all().filter(is_wanted).collect();
    let request = Request::new("Hardening pass", |facts| {
        Ok(hardening::defaults(facts, &steps, args.min_team.into()))
    })
    .needing([Need::Everything]);
    let review = context
        .connect()?
        .review_request(&request, Unfinished::LeaveAlone)
        .await?;
    save(context, &review, &args.output)
}

/// Saves a plan, and shows it.
pub fn save(context: &Context, review: &Review, path: &Path) -> Result<Exit> {
    let plan = &review.plan;
    plan_file::write(path, plan)?;
    let rows = plan.changes.iter().map(|planned| row(review, planned));
    let in_order = review.groups.iter().flat_map(|group| &group.ids);
    let operations = in_order.filter_map(|id| plan.operation(*id));
    Answer::new(&["id", "change", "undo"], rows)
        .summarised(
            &["step", "operation", "changes", "undo"],
            operations.map(|planned| operation_row(review, planned)),
        )
        .about(&review.loaded.account)
        .warn(preview::remarks(review))
        .with("access_diff", &plan.access_diff)
        .with("tasks", &plan.tasks)
        .with("waiting", &plan.waiting)
        .with("leavers", &plan.leavers)
        .with(
            "operations",
            Vec::from_iter(plan.operations.iter().map(preview::operation_json)),
        )
        .footer(review.consequences().as_plain_text())
        .footer(review.alarms().map(|alarm| format!("WARNING: {alarm}")))
        .footer([
            preview::headline(plan, &plan.access_diff),
            next_step(context, plan, path),
        ])
        .print(context.format)
}

fn row(review: &Review, planned: &PlannedChange) -> Value {
    let card = review.card(&planned.change);
    json!({
        "id": planned.id,
        "change": card.sentence,
        "undo": if card.loss.is_some() { "never" } else { "yes" },
        "reversible": card.loss.is_none(),
        "why": planned.why,
        "request": card.request,
        "needs": planned.needs,
        "operations": planned.operations,
        "operation": preview::operation_of(&review.plan, planned),
    })
}

fn operation_row(review: &Review, planned: &PlannedOperation) -> Value {
    json!({
        "step": planned.step.map(|step| &hardening::about(step).title),
        "operation": review.title(planned),
        "changes": review.changes_of(planned.id).count(),
        "undo": if review.is_irreversible(planned.id) { "never" } else { "yes" },
    })
}

fn next_step(context: &Context, plan: &Plan, path: &Path) -> String {
    if plan.is_empty() {
        return format!(
            "Nothing to change. The empty plan is in {}.",
            path.display()
        );
    }
    let mut command = format!(
        "{} apply {}",
        context.program(),
        shell_words::quote(&path.to_string_lossy())
    );
    if plan
        .changes
        .iter()
        .any(|planned| planned.change.loss().is_some())
    {
        command += " --allow-irreversible";
    }
    format!("Saved. Nothing was written to Fivetran. Next: {command}")
}

pub async fn write(context: &mut Context, args: WriteArgs) -> Result<Exit> {
    let loaded = context.load().await?;
    if args.document == Document::Rules && !loaded.facts().check(Check::NoWrittenRule).is_empty() {
        terminal::note(
            "warning: some rules are not decided; set them under [rules] in the policy, or in step \
             7 of the console",
        );
    }
    let written = context
        .session
        .save(loaded.facts(), args.document, args.output.as_deref())?;
    let mut exit = Exit::Done;
    for file in written {
        terminal::say(file.path.to_string_lossy())?;
        if let Some(warning) = file.warning() {
            terminal::note(format!("warning: {warning}"));
            exit = Exit::Unfinished;
        }
    }
    Ok(exit)
}
