//! `onboard` and `move`.

use super::apply::SaveOrApply;
use super::connect::Context;
use crate::app;
use crate::app::{PlacementWish, Request};
use crate::error::{Exit, Result};
use crate::policy::Day;

#[derive(clap::Args)]
pub struct Args {
    /// Their e-mail address
    address: String,
    /// Their given and family name
    #[arg(long)]
    name: String,
    #[command(flatten)]
    placement: PlacementArgs,
    #[command(flatten)]
    ending: SaveOrApply,
}

#[derive(clap::Args)]
pub struct MoveArgs {
    /// A whole address, or an id
    user: String,
    #[command(flatten)]
    placement: PlacementArgs,
    /// Give this person what they managed or owned in the places that they leave
    #[arg(long, value_name = "USER")]
    hand_over: Option<String>,
    #[command(flatten)]
    ending: SaveOrApply,
}

#[derive(clap::Args)]
struct PlacementArgs {
    /// Join this colleague's ordinary teams, as a plain member
    #[arg(long, value_name = "USER")]
    like: Option<String>,
    /// Join this team. May be repeated
    #[arg(long = "team", value_name = "TEAM")]
    teams: Vec<String>,
    /// Record this job. With only --domain beside it, give what the job allows there
    #[arg(long)]
    job: Option<String>,
    /// Record this domain, such as finance
    #[arg(long)]
    domain: Option<String>,
    /// Their last day, which a contractor needs
    #[arg(long, value_name = "DATE")]
    until: Option<Day>,
}

impl From<PlacementArgs> for PlacementWish {
    fn from(args: PlacementArgs) -> Self {
        Self {
            like: args.like,
            teams: args.teams,
            job: args.job,
            domain: args.domain,
            last_day: args.until,
        }
    }
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let wish = PlacementWish::from(args.placement);
    let request = Request::new(format!("Onboard {}", args.address), |facts| {
        app::onboarding(facts, &args.address, &args.name, &wish)
    });
    // Only its e-mail cannot be called back, and to send that is what was asked for.
    let ending = args.ending.allowing_irreversible();
    ending.carry_out(context, &request.about(&wish.like)).await
}

pub async fn relocate(context: &mut Context, args: MoveArgs) -> Result<Exit> {
    let wish = PlacementWish::from(args.placement);
    let request = Request::new(format!("Move {}", args.user), |facts| {
        app::relocation(facts, &args.user, &wish, args.hand_over.as_deref())
    });
    let request = request.about(&wish.like).about([&args.user]);
    args.ending.carry_out(context, &request).await
}
