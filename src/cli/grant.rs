//! `grant` and `revoke`.

use super::apply::Ending;
use super::connect::Context;
use crate::app::{Everyday, Request};
use crate::error::{Exit, Result};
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
