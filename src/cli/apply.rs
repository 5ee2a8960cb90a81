//! `apply` and `undo`, and the run that every changing command ends in.

use crate::{plan::Plan, store::Run};
use std::{
    path::{Path, PathBuf},
    sync::atomic::Ordering,
};

use secrecy::ExposeSecret;
use serde_json::json;

use super::{
    Context,
    confirm::{self, Consent},
    output::{Answer, Format},
    plan,
    terminal::{note, say},
};
use crate::{
    app::{NewSecret, Review, Update},
    error::{Exit, Result},
    store::{Outcome, plan_file},
};

#[derive(clap::Args)]
pub struct Args {
    /// A plan saved by `plan`, `offboard -o` or `key ... -o`
    file: PathBuf,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub struct UndoArgs {
    /// The run's number in `history` [default: the latest that is not undone and not an undo]
    run: Option<u32>,
    /// Send each deleted user a fresh invitation, with the roles they had
    #[arg(long)]
    reinvite: bool,
    #[command(flatten)]
    ending: Ending,
}

/// What to do with a plan that a command has just made.
#[derive(clap::Args, Clone)]
pub struct Ending {
    /// Only save the plan, for `apply`
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

impl Ending {
    /// Connects, having made sure that the plan can be applied if it is to be.
    pub fn connect(&self, context: &mut Context) -> Result<crate::app::Session> {
        let session = context.connect()?.clone();
        if self.output.is_none() {
            session.ensure_writable()?;
        }
        Ok(session)
    }

    /// The run that the same command left cut off or in doubt. A new plan would rotate twice, or find nobody to remove.
    pub async fn cut_off(
        &self,
        session: &crate::app::Session,
        is_same: impl Fn(&Plan) -> bool,
    ) -> Result<Option<Review>> {
        if self.output.is_some() {
            return Ok(None);
        }
        let runs = session.history(&session.identify().await?.id)?.runs;
        let is_open =
            |run: &&Run| run.is_interrupted() && (!run.ended || run.in_doubt().next().is_some());
        match runs.iter().filter(is_open).rfind(|run| is_same(&run.plan)) {
            Some(run) => session.review(run.plan.clone()).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn finish(self, context: &Context, review: &Review) -> Result<Exit> {
        if review.resumes.is_none() {
            confirm::ensure_unguarded(review, &self.consent)?;
        }
        self.save_or_apply(context, review).await
    }

    async fn save_or_apply(self, context: &Context, review: &Review) -> Result<Exit> {
        match self.output {
            Some(path) => plan::save(context, review, &path),
            None => execute(context, review, self.consent, None).await,
        }
    }
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let plan = plan_file::read(&args.file)?;
    let session = context.connect()?;
    session.ensure_writable()?;
    let review = session.review(plan).await?;
    execute(context, &review, args.consent, Some(&args.file)).await
}

pub async fn undo(context: &mut Context, args: UndoArgs) -> Result<Exit> {
    let mut review = args
        .ending
        .connect(context)?
        .plan_undo(args.run, args.reinvite)
        .await?;
    if !args.reinvite
        && review
            .notes
            .iter()
            .any(|note| note.contains("deleted user"))
    {
        review.notes.push("`fivekeep undo RUN --reinvite --allow-irreversible` sends a deleted user a fresh invitation, with the roles they had.".into());
    }
    // What someone has changed since is not fivekeep's to take back.
    let partial = if review.outdated.is_empty() {
        Exit::Done
    } else {
        Exit::Unfinished
    };
    Ok(args
        .ending
        .save_or_apply(context, &review)
        .await?
        .max(partial))
}

fn reveal(
    format: Format,
    NewSecret {
        key_name,
        credentials,
        trouble,
    }: NewSecret,
) {
    trouble
        .iter()
        .for_each(|why| note(format!("warning: {why}")));
    let line = format!(
        "The key:secret of {key_name}, shown this once: {}",
        credentials.pair().expose_secret()
    );
    // It cannot wait for the end of the run, nor break the JSON or CSV on stdout.
    if format != Format::Table || say(&line).is_err() {
        note(line);
    }
}

async fn execute(
    context: &Context,
    review: &Review,
    consent: Consent,
    file: Option<&Path>,
) -> Result<Exit> {
    let plan = &review.plan;
    let columns = ["id", "result", "change", "why"];
    let remarks = confirm::remarks(review);
    if plan.is_empty()
        && plan.leavers.is_empty()
        && (plan.undoes.is_none() || !review.outdated.is_empty())
    {
        return Answer::new(&columns, [])
            .warn(remarks)
            .footer(["Nothing to change."])
            .print(context.format);
    }
    remarks
        .iter()
        .for_each(|remark| note(format!("note: {remark}")));
    let Some(order) = confirm::confirm(review, consent)? else {
        note("Nothing was written.");
        return Ok(Exit::Unfinished);
    };

    let format = context.format;
    let tell = |update| match update {
        Update::Finished(id, outcome) => plan
            .item(id)
            .iter()
            .for_each(|item| note(format!("{:>11}  {}", outcome.word(), review.sentence(item)))),
        Update::Secret(secret) => reveal(format, secret),
        Update::Working(_) => {}
    };
    context.applying.store(true, Ordering::SeqCst);
    let report = context.session.apply(review, order, tell).await?;

    // A table lists only what needs attention, since the progress lines have just shown the rest.
    let shown = report.outcomes.iter().filter(|(_, outcome)| {
        format != Format::Table || !matches!(outcome, Some(Outcome::Made | Outcome::AlreadySo))
    });
    let rows = shown.filter_map(|(id, outcome)| {
        let (result, why) = outcome.as_ref().map_or(("left", None), |outcome| (outcome.word(), outcome.why()));
        Some(json!({"id": id, "result": result, "change": review.sentence(plan.item(*id)?), "why": why}))
    });
    let mut footer = vec![report.summary()];
    footer.extend(
        report
            .differences
            .iter()
            .map(|difference| format!("Difference: {difference}")),
    );
    footer.extend(report.departures.iter().flat_map(|departure| {
        [
            format!("{}.", departure.status()),
            format!("  Record: {}", departure.record.display()),
        ]
    }));
    footer.extend(
        report
            .tasks
            .iter()
            .map(|open| format!("Task {}: {}", open.id, open.task.what)),
    );
    footer.extend(report.idp_request.iter().map(|path| {
        format!(
            "Hand this to the identity provider's administrator: {}",
            path.display()
        )
    }));
    let retry = report.outcomes.values().any(|outcome| {
        !matches!(outcome, Some(Outcome::Held(_)))
            && !outcome.as_ref().is_some_and(Outcome::is_settled)
    });
    if retry || report.stopped.is_some() {
        footer.push(file.map_or(
            "Run the same command again, or open the console, to continue.".into(),
            |file| format!("To continue, apply {} again.", file.display()),
        ));
    } else if report.left() > 0 {
        footer.push("What was held back needs a new plan.".into());
    }

    let departures = report.departures.iter().map(|found| json!({"email": found.email, "verified": found.remaining.is_empty(), "remaining": found.remaining, "record": found.record.to_string_lossy()}));
    let tasks = report
        .tasks
        .iter()
        .map(|open| json!({"id": open.id, "what": open.task.what, "how": open.task.how}));
    let mut answer = Answer::new(&columns, rows)
        .with("run", report.run)
        .with("differences", &report.differences)
        .with("notes", remarks);
    answer = answer
        .with("offboardings", departures.collect::<Vec<_>>())
        .with("tasks", tasks.collect::<Vec<_>>());
    if format != Format::Table {
        footer.iter().for_each(note);
        answer.complete = report.exit() != Exit::Unfinished;
    }
    answer.footer(footer).print(format).map(|_| report.exit())
}
