//! `review`: an access review that the owners decide.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::apply::SaveOrApply;
use super::connect::Context;
use super::output::Answer;
use super::terminal;
use crate::access_review::{
    Access, AccessReview, Correction, Handout, Phase, UndecidedRows, hand_out, revocations,
};
use crate::account::Need;
use crate::app::{Freshness, Loaded, Request};
use crate::error::{Exit, Result};
use crate::text;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Freeze who has what, and write a sheet and a covering note for each reviewer
    Start {
        /// The folder to write the sheets into
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Write the open review's sheets again
    Sheets {
        /// The folder to write the sheets into
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Take back filled-in sheets
    Import {
        /// CSV or XLSX, or a folder of them
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Let these sheets take back their own reviewers' earlier decisions
        #[arg(long)]
        correct: bool,
    },
    /// Show who still owes decisions, or which removals are still to be made
    Status,
    /// End the review, and make its revocations
    Close {
        /// Record the undecided rows as not reviewed, where it would otherwise refuse
        #[arg(long)]
        unreviewed: bool,
        #[command(flatten)]
        ending: SaveOrApply,
    },
}

pub async fn run(context: &mut Context, command: Command) -> Result<Exit> {
    match command {
        Command::Start { folder } => start(context, &folder).await,
        Command::Sheets { folder } => {
            let session = context.connect()?;
            let account = session.identify().await?;
            let review = session.access_reviews(&account.id)?.open()?;
            handouts(context, &review, &hand_out(&review, &account, &folder)?)
        }
        Command::Import { files, correct } => {
            let correction = if correct {
                Correction::Allowed
            } else {
                Correction::Refused
            };
            let account = context.load_outline().await?.account;
            let (review, warnings) = context
                .session
                .access_reviews(&account.id)?
                .import_sheets(&account, &files, correction)?;
            progress(context, &review)
                .warn(warnings)
                .print(context.format)
        }
        Command::Status => status(context).await,
        Command::Close { unreviewed, ending } => {
            let undecided_rows = if unreviewed {
                UndecidedRows::RecordAsUnreviewed
            } else {
                UndecidedRows::Refuse
            };
            close(context, undecided_rows, &ending).await
        }
    }
}

async fn start(context: &mut Context, folder: &Path) -> Result<Exit> {
    context.connect()?.client()?;
    let mut loaded = context.load().await?;
    let session = &context.session;
    session.add_usage(&mut loaded, Freshness::Cached).await;
    session.add_directory(&mut loaded).await;
    let (review, written) = session
        .access_reviews(&loaded.account.id)?
        .start(loaded.facts(), folder)?;
    handouts(context, &review, &written)
}

fn handouts(context: &Context, review: &AccessReview, handouts: &[Handout]) -> Result<Exit> {
    let rows = handouts.iter().map(|handout| {
        json!({
            "reviewer": handout.reviewer,
            "rows": handout.rows,
            "file": handout.sheet.to_string_lossy(),
            "note": handout.note.to_string_lossy(),
        })
    });
    let next = format!(
        "Send each sheet with the note beside it. When they come back: {} review import FILE...",
        context.program()
    );
    Answer::new(&["reviewer", "rows", "file", "note"], rows)
        .not_in_table(&["note"])
        .headline(format!(
            "The population is {}.",
            text::count(review.rows.len(), "row")
        ))
        .with("review", &review.id)
        .with("population", review.rows.len())
        .warn(
            review
                .limits
                .iter()
                .cloned()
                .chain(review.without_reviewer()),
        )
        .footer([next])
        .print(context.format)
}

fn progress(context: &Context, review: &AccessReview) -> Answer {
    let rows = review.workloads().into_iter().map(|(reviewer, workload)| {
        json!({
            "reviewer": reviewer,
            "rows": workload.rows,
            "decided": workload.rows - workload.owed,
            "owed": workload.owed,
        })
    });
    let program = context.program();
    let next = match review.phase() {
        Phase::Open if review.count(None) > 0 => {
            Some(format!("Next: {program} review import FILE..."))
        }
        Phase::Open | Phase::AwaitingRemovals => Some(format!("Next: {program} review close")),
        Phase::Complete => None,
    };
    let day = text::day(review.started_at);
    Answer::new(&["reviewer", "rows", "decided", "owed"], rows)
        .headline(format!(
            "The review of {day} is {}. {}.",
            review.phase(),
            review.tally()
        ))
        .with("review", &review.id)
        .with("state", review.phase())
        .with("population", review.rows.len())
        .with("undecided", review.count(None))
        .warn(review.without_reviewer())
        .footer(next)
}

/// The latest review, with the removals that a fresh read proves.
async fn verified(context: &mut Context) -> Result<(Loaded, AccessReview)> {
    let mut loaded = context.load_outline_for_proof().await?;
    context.session.verify_removals(&mut loaded).await?;
    let review = context
        .session
        .access_reviews(&loaded.account.id)?
        .latest()?;
    Ok((loaded, review))
}

fn removals_left(loaded: &Loaded, review: &AccessReview) -> Vec<String> {
    let awaited = review
        .awaiting_removal()
        .filter(|_| review.phase() == Phase::AwaitingRemovals);
    let lines = awaited.map(|row| {
        let doubt = loaded
            .facts()
            .proven()
            .err()
            .map(|why| format!("not proven gone: {why}"));
        let way = review.way_left(row, loaded.facts()).or(doubt);
        format!(
            "{} is {}",
            row.describe(),
            way.as_deref().unwrap_or("not yet read back")
        )
    });
    lines.collect()
}

async fn status(context: &mut Context) -> Result<Exit> {
    let (loaded, review) = verified(context).await?;
    let left = removals_left(&loaded, &review);
    progress(context, &review)
        .with("removals_left", &left)
        .warn(left)
        .about(&loaded.account)
        .print(context.format)
}

async fn close(
    context: &mut Context,
    undecided_rows: UndecidedRows,
    ending: &SaveOrApply,
) -> Result<Exit> {
    let account = context.load_outline_for_proof().await?.account;
    let reviews = context.session.access_reviews(&account.id)?;
    let review = reviews.latest()?;
    if review.phase() == Phase::Open {
        review.ensure_can_close(undecided_rows)?;
    }
    let revoked: Vec<_> = review
        .awaiting_removal()
        .map(|row| row.access.clone())
        .collect();
    if revoked.is_empty() && !ending.saves_plan() {
        let closed = reviews.close(&account, undecided_rows)?;
        return progress(context, &closed).print(context.format);
    }
    let close = || {
        let closed = reviews.close(&account, undecided_rows)?;
        terminal::note(format!("The review is closed. {}.", closed.tally()));
        Ok(())
    };
    let holders = revoked.iter().filter_map(Access::holder);
    let request = Request::new("Access review", |facts| Ok(revocations(facts, &revoked)))
        .needing(holders.map(|holder| Need::of(&holder)));
    let exit = ending
        .carry_out_allowed_parts(context, &request, close)
        .await?;
    if ending.saves_plan() {
        return Ok(exit);
    }
    let (loaded, review) = verified(context).await?;
    for line in removals_left(&loaded, &review) {
        terminal::note(format!("warning: {line}"));
    }
    terminal::note(format!("The review is {}.", review.phase()));
    Ok(if review.phase() == Phase::Complete {
        exit
    } else {
        Exit::Unfinished
    })
}
