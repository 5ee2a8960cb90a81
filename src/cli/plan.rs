//! `plan` and `write`: the hardening pass from a script.

use crate::checks::Check;
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::{Context, args::one_of, confirm, output::Answer, terminal};
use crate::{
    app::Review,
    error::{Exit, Result},
    plan::{Document, pass},
    store::plan_file,
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// Plan only this step, from 1 to 7. May be repeated
    #[arg(long = "step", value_name = "N", value_parser = clap::value_parser!(u8).range(1..=7))]
    steps: Vec<u8>,
    /// Where to save the plan
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub struct WriteArgs {
    #[arg(value_parser = one_of::<Document>())]
    document: Document,
    /// The folder to write into [default: the policy's]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let steps: Vec<_> = if args.steps.is_empty() {
        pass::numbers().collect()
    } else {
        args.steps
    };
    let review = context
        .connect()?
        .propose("Hardening pass", BTreeSet::new(), |facts| {
            Ok(pass::defaults(facts, &steps))
        })
        .await?;
    save(context, &review, &args.output)
}

/// Saves a plan, and shows it.
pub fn save(context: &Context, review: &Review, path: &Path) -> Result<Exit> {
    let plan = &review.plan;
    plan_file::write(path, plan)?;
    let rows = plan.changes.iter().map(|item| {
        let card = review.card(item);
        json!({
            "id": item.id, "change": card.sentence, "undo": if card.loss.is_some() { "never" } else { "yes" }, "reversible": card.loss.is_none(),
            "why": item.why, "request": card.request, "needs": item.needs,
        })
    });
    let flag = if plan.changes.iter().any(|item| item.change.loss().is_some()) {
        " --allow-irreversible"
    } else {
        ""
    };
    let next = match plan.is_empty() {
        true => format!(
            "Nothing to change. The empty plan is in {}.",
            path.display()
        ),
        false => format!(
            "Saved {} and {}. Nothing was written to Fivetran. Next: {} apply {}{flag}",
            text::count(plan.changes.len(), "change"),
            text::count(plan.tasks.len(), "manual task"),
            context.program(),
            shell_words::quote(&path.to_string_lossy())
        ),
    };
    let answer = Answer::new(&["id", "change", "undo"], rows)
        .about(&review.loaded.account)
        .warn(confirm::remarks(review));
    let answer = answer
        .with("access_diff", &plan.access_diff)
        .with("tasks", &plan.tasks)
        .with("waiting", &plan.waiting)
        .with("leavers", &plan.leavers);
    answer
        .footer(confirm::consequences(review, &plan.access_diff))
        .footer([next])
        .print(context.format)
}

pub async fn write(context: &mut Context, args: WriteArgs) -> Result<Exit> {
    let loaded = context.load().await?;
    if matches!(args.document, Document::Rules)
        && !loaded.facts().check(Check::NoWrittenRule).is_empty()
    {
        terminal::note(
            "warning: some rules are not decided; set them under [rules] in the policy, or in step 7 of the console",
        );
    }
    let (paths, _) = context
        .session
        .save(loaded.facts(), args.document, args.output.as_deref())?;
    paths
        .iter()
        .try_for_each(|path| terminal::say(path.to_string_lossy()))?;
    Ok(Exit::Done)
}
