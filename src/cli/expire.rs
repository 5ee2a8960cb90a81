//! `expire`.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::apply::SaveOrApply;
use super::connect::Context;
use super::terminal;
use crate::account::ClockLead;
use crate::app;
use crate::app::Request;
use crate::error::{Exit, Result};
use crate::folder::AccountFolder;
use crate::plan::Requested;
use crate::policy::TemporaryGrant;

const FIRST_PAUSE: SignedDuration = SignedDuration::from_secs(1);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(5);

#[derive(clap::Args)]
pub struct Args {
    /// Stay, and end each grant when its time comes, until none is left
    #[arg(long, conflicts_with = "output")]
    wait: bool,
    #[command(flatten)]
    ending: SaveOrApply,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    if args.wait {
        return wait_for_every_end(context, &args.ending).await;
    }
    let folder = context.connect()?.folder_with_policy().await?;
    end_what_is_due(context, &folder, &args.ending).await
}

/// Exits with 3 while a role is held past its end.
async fn end_what_is_due(
    context: &mut Context,
    folder: &AccountFolder,
    ending: &SaveOrApply,
) -> Result<Exit> {
    let tried_at = Timestamp::now();
    let request = Request::new("End temporary access", |facts| {
        Ok(Requested::of(app::endings_due(facts)))
    });
    let exit = ending
        .carry_out_allowed_parts(context, &request, || Ok(()))
        .await?;
    if ending.saves_plan() || folder.read_policy()?.temporary.is_empty() {
        return Ok(exit);
    }
    let overdue = context.session.overdue(tried_at).await?;
    for line in &overdue {
        terminal::note(format!("warning: overdue: {line}"));
    }
    Ok(if overdue.is_empty() {
        exit
    } else {
        Exit::Unfinished
    })
}

/// Whatever goes wrong is tried again, ever less often, until the policy has no term left.
async fn wait_for_every_end(context: &mut Context, ending: &SaveOrApply) -> Result<Exit> {
    ending.ensure_confirmable()?;
    context.connect()?.ensure_writable()?;
    let mut waiting = Waiting {
        known: None,
        pause: FIRST_PAUSE,
        tried_through: Timestamp::MIN,
        retry_at: Timestamp::MIN,
    };
    loop {
        // Ctrl-C during a run only asks that run to stop.
        if context.session.client()?.stop.is_cancelled() {
            return Ok(Exit::Unfinished);
        }
        match waiting.look(context, ending).await {
            Ok(Progress::NoTermLeft) => break,
            Ok(Progress::Waiting) => {}
            // Before anything has worked, wrong use is no passing trouble.
            Err(error) if waiting.known.is_none() && error.exit == Exit::BadInput => {
                return Err(error);
            }
            Err(error) => {
                terminal::note(format!("warning: {}", error.full()));
                waiting.try_again_later();
            }
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    terminal::note("No temporary grant is left to wait for.");
    Ok(Exit::Done)
}

enum Progress {
    Waiting,
    NoTermLeft,
}

struct Waiting {
    /// `None` until Fivetran has answered.
    known: Option<(AccountFolder, ClockLead)>,
    pause: SignedDuration,
    /// By Fivetran's clock. A term that ends after this is tried at once, whatever `retry_at` says.
    tried_through: Timestamp,
    retry_at: Timestamp,
}

impl Waiting {
    fn try_again_later(&mut self) {
        self.retry_at = Timestamp::now() + self.pause;
        terminal::note(format!("Trying again in {:#}.", self.pause));
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
    }

    /// The policy is read each time, since a term may be added or removed meanwhile.
    async fn look(&mut self, context: &mut Context, ending: &SaveOrApply) -> Result<Progress> {
        let may_retry = Timestamp::now() >= self.retry_at;
        if self.known.is_none() && may_retry {
            let folder = context.session.folder_with_policy().await?;
            self.known = Some((folder, context.load_outline().await?.account.clock_lead));
        }
        let Some((folder, clock)) = self.known.clone() else {
            return Ok(Progress::Waiting);
        };
        let terms = match folder.read_policy() {
            Err(_) if !may_retry => return Ok(Progress::Waiting),
            read => read?.temporary,
        };
        let Some((label, first)) = terms.iter().min_by_key(|(_, grant)| grant.until) else {
            return Ok(Progress::NoTermLeft);
        };
        let now = clock.to_fivetran(Timestamp::now());
        if first.until > now {
            let left = SignedDuration::from_secs(first.until.as_second() - now.as_second());
            terminal::show_progress(&format!("{label} ends in {left:#}. Ctrl-C stops waiting."));
            return Ok(Progress::Waiting);
        }
        let is_new =
            |grant: &TemporaryGrant| self.tried_through < grant.until && grant.until <= now;
        if !may_retry && !terms.values().any(is_new) {
            return Ok(Progress::Waiting);
        }
        terminal::show_progress("");
        self.tried_through = now;
        let outcome = end_what_is_due(context, &folder, ending).await;
        let left = folder.read_policy()?.temporary;
        let mut over = left
            .iter()
            .filter(|(_, grant)| grant.until <= now)
            .peekable();
        if over.peek().is_none() {
            self.pause = FIRST_PAUSE;
            return Ok(Progress::Waiting);
        }
        for (label, _) in over {
            terminal::note(format!("warning: overdue, and not yet ended: {label}"));
        }
        outcome?;
        self.try_again_later();
        Ok(Progress::Waiting)
    }
}
