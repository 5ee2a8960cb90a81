//! `grant`, `revoke` and `expire`.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::apply::Ending;
use super::connect::Context;
use super::terminal;
use crate::app::{Everyday, Request};
use crate::error::{Error, Exit, Result};
use crate::plan::Term;
use crate::store::AccountFolder;

#[derive(clap::Args)]
pub struct Args {
    /// A whole address, an id, or a team's name
    who: String,
    /// view, create, edit or manage, or a role's name
    role: String,
    /// A destination, destination/connection, or account
    place: String,
    /// Only for this long, as in 90s, 4h or 7d. Given again, it extends
    #[arg(long = "for", value_name = "DURATION")]
    #[arg(value_parser = Term::duration, conflicts_with = "until")]
    duration: Option<Term>,
    /// Only until this time or through this day, in UTC unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = Term::time)]
    until: Option<Term>,
    /// Why, for the policy and the journal
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    ending: Ending,
}

#[derive(clap::Args)]
pub struct RevokeArgs {
    /// A whole address, an id, or a team's name
    who: String,
    /// A destination, destination/connection, or account
    place: String,
    #[command(flatten)]
    ending: Ending,
}

#[derive(clap::Args)]
pub struct ExpireArgs {
    /// Stay, and end each grant when its time comes, until none is left
    #[arg(long, conflicts_with = "output")]
    wait: bool,
    #[command(flatten)]
    ending: Ending,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let Args {
        who,
        role,
        place,
        duration,
        until,
        reason,
        ending,
    } = args;
    let grant = Everyday::Grant {
        who,
        role,
        place,
        term: duration.or(until),
        reason,
    };
    ending.carry_out(context, &Request::Everyday(grant)).await
}

pub async fn revoke(context: &mut Context, args: RevokeArgs) -> Result<Exit> {
    let RevokeArgs { who, place, ending } = args;
    ending
        .carry_out(context, &Request::Everyday(Everyday::Revoke { who, place }))
        .await
}

pub async fn expire(context: &mut Context, args: ExpireArgs) -> Result<Exit> {
    let session = context.connect()?;
    let folder = session.folder(&session.identify().await?.id)?;
    if !folder.policy.exists() {
        let hint = "Run it in the account's folder, or name the policy with --policy.";
        return Err(
            Error::input("no policy was found, so the temporary grants are not known").hint(hint),
        );
    }
    let request = Request::Everyday(Everyday::Expire);
    if !args.wait {
        return args.ending.carry_out_what_may_be(context, &request).await;
    }

    args.ending.ensure_confirmable()?;
    let clock = context.load_outline().await?.account.clock_lead;
    let mut exit = Exit::Done;
    // A grant that could not be ended is tried again with the next, and not at once.
    let mut tried_through = Timestamp::MIN;
    while let Some((label, end)) = next_end(&folder, tried_through)? {
        let now = clock.to_fivetran(Timestamp::now());
        if end > now {
            let left = SignedDuration::from_secs(end.as_second() - now.as_second());
            terminal::show_progress(&format!("{label} ends in {left:#}. Ctrl-C stops waiting."));
            tokio::time::sleep(Duration::from_secs(1)).await;
            continue;
        }
        terminal::show_progress("");
        tried_through = now;
        exit = exit.max(args.ending.carry_out_what_may_be(context, &request).await?);
    }
    terminal::note("No temporary grant is left to wait for.");
    Ok(exit)
}

/// The policy is read each time, since a grant may be added or extended meanwhile.
fn next_end(folder: &AccountFolder, after: Timestamp) -> Result<Option<(String, Timestamp)>> {
    let grants = folder.read_policy()?.temporary.into_iter();
    let ends = grants
        .map(|(label, grant)| (label, grant.until))
        .filter(|(_, end)| *end > after);
    Ok(ends.min_by_key(|(_, end)| *end))
}
