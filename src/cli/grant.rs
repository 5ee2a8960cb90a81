//! `grant` and `revoke`.

use super::apply::SaveOrApply;
use super::connect::Context;
use crate::account::{Account, Need};
use crate::app;
use crate::app::Request;
use crate::error::{Exit, Result};
use crate::facts::Seat;
use crate::plan::Lifetime;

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
    #[arg(value_parser = Lifetime::duration, conflicts_with = "until")]
    duration: Option<Lifetime>,
    /// Only until this time or through this day, in UTC unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = Lifetime::time)]
    until: Option<Lifetime>,
    /// Why, for the policy and the journal
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    ending: SaveOrApply,
}

#[derive(clap::Args)]
pub struct RevokeArgs {
    /// A whole address, an id, or a team's name
    who: String,
    /// A destination, destination/connection, or account
    place: String,
    #[command(flatten)]
    ending: SaveOrApply,
}

fn find_seat(account: &Account, who: &str, place: &str) -> Result<Seat> {
    Ok((account.find_holder(who)?, account.find_scope(place)?))
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let Args {
        who, role, place, ..
    } = &args;
    let term = args.duration.or(args.until);
    let request = Request::new(format!("Grant {who} {role} on {place}"), |facts| {
        let seat = find_seat(facts.account, who, place)?;
        let role = facts.account.find_role(role, seat.1.tier())?;
        app::grant(facts, seat, role, term, args.reason.as_deref())
    });
    // For a lasting role, a team that gives the same is named.
    let request = request
        .about([who])
        .needing(term.is_none().then_some(Need::EveryTeam));
    args.ending.carry_out(context, &request).await
}

pub async fn revoke(context: &mut Context, args: RevokeArgs) -> Result<Exit> {
    let RevokeArgs { who, place, ending } = &args;
    let request = Request::new(format!("Revoke {who} on {place}"), |facts| {
        Ok(app::revocation(
            facts,
            find_seat(facts.account, who, place)?,
        ))
    });
    ending.carry_out(context, &request.about([who])).await
}
