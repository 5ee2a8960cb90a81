//! `apply` and `undo`, and how every command that writes ends: in a saved plan, or in a run.

use std::path::PathBuf;

use super::confirm::{
    Consent, {self},
};
use super::execute::{confirmed, execute, run_confirmed};
use super::{Context, plan};
use crate::app::{Decisions, IfQuotaShort, Request, Review, Session, Unfinished};
use crate::error::{Exit, Result};
use crate::plan::undo::DeletedUsers;
use crate::store::plan_file;

#[derive(clap::Args)]
pub struct Args {
    /// A plan saved by `plan`, or by -o on another command that writes
    file: PathBuf,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub struct UndoArgs {
    /// The run's number or id in `history` [default: this machine's latest that is neither undone
    /// nor an undo]
    run: Option<String>,
    /// Send each deleted user a fresh invitation, with the roles they had
    #[arg(long)]
    reinvite: bool,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    ending: SaveOrApply,
}

/// What to do if the hour's quota is too short for a run.
#[derive(clap::Args)]
struct Pace {
    /// If the quota is short, apply only the operations that fit completely, and exit with 3
    #[arg(long, conflicts_with = "wait")]
    partial: bool,
    /// If the quota is short, wait for more, however long that takes
    #[arg(long)]
    wait: bool,
}

impl Pace {
    fn set(&self, context: &mut Context) {
        if self.wait {
            context.if_quota_short = IfQuotaShort::Wait;
        } else if self.partial {
            context.if_quota_short = IfQuotaShort::ApplyPart;
        }
    }
}

/// What to do with a plan that a command has just made.
#[derive(clap::Args, Clone)]
pub struct SaveOrApply {
    /// Only save the plan, for `apply`
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

impl SaveOrApply {
    /// Plans what was asked for, and saves or applies it.
    pub async fn carry_out(&self, context: &mut Context, request: &Request<'_>) -> Result<Exit> {
        let review = self
            .connect(context)?
            .review_request(request, self.unfinished())
            .await?;
        let decisions = self.consent.decisions(review);
        if decisions.review().resumes.is_none() {
            confirm::ensure_unguarded(&decisions)?;
        }
        self.finish(context, decisions).await
    }

    /// The same, except that what a guard holds back does not stop the rest. `once_agreed`
    /// runs only if the plan is confirmed or saved, and before any write.
    pub async fn carry_out_allowed_parts(
        &self,
        context: &mut Context,
        request: &Request<'_>,
        once_agreed: impl FnOnce() -> Result<()>,
    ) -> Result<Exit> {
        let review = self
            .connect(context)?
            .review_request(request, self.unfinished())
            .await?;
        let decisions = self.consent.decisions(review);
        if let Some(path) = &self.output {
            once_agreed()?;
            return plan::save(context, decisions.review(), path);
        }
        let Some(decisions) = confirmed(context, decisions, &self.consent)? else {
            return Ok(Exit::Unfinished);
        };
        once_agreed()?;
        run_confirmed(context, &decisions, None).await
    }

    pub fn saves_plan(&self) -> bool {
        self.output.is_some()
    }

    pub fn allowing_irreversible(mut self) -> Self {
        self.consent.allow_irreversible = true;
        self
    }

    pub fn ensure_confirmable(&self) -> Result<()> {
        self.consent.ensure_confirmable()
    }

    /// Connects, having made sure that the plan can be applied if it is to be.
    fn connect<'a>(&self, context: &'a mut Context) -> Result<&'a Session> {
        let session = context.connect()?;
        if self.output.is_none() {
            session.ensure_writable()?;
        }
        Ok(session)
    }

    fn unfinished(&self) -> Unfinished {
        match self.output {
            Some(_) => Unfinished::LeaveAlone,
            None => Unfinished::Resume,
        }
    }

    async fn finish(&self, context: &Context, decisions: Decisions) -> Result<Exit> {
        match &self.output {
            Some(path) => plan::save(context, decisions.review(), path),
            None => execute(context, decisions, &self.consent, None).await,
        }
    }
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let plan = plan_file::read(&args.file)?;
    args.pace.set(context);
    let session = context.connect()?;
    session.ensure_writable()?;
    let decisions = args.consent.decisions(session.review(plan).await?);
    execute(context, decisions, &args.consent, Some(&args.file)).await
}

pub async fn undo(context: &mut Context, args: UndoArgs) -> Result<Exit> {
    let UndoArgs {
        run,
        reinvite,
        pace,
        ending,
    } = args;
    pace.set(context);
    let deleted_users = if reinvite {
        DeletedUsers::Reinvite
    } else {
        DeletedUsers::StayGone
    };
    let session = ending.connect(context)?;
    let review: Review = session
        .review_undo(run.as_deref(), deleted_users, ending.unfinished())
        .await?;
    // What someone has changed since is not fivekeep's to take back.
    let at_best = if review.left_out.is_empty() {
        Exit::Done
    } else {
        Exit::Unfinished
    };
    let decisions = ending.consent.decisions(review);
    Ok(ending.finish(context, decisions).await?.max(at_best))
}
