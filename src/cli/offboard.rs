//! `offboard`.

use crate::plan::Plan;
use crate::{app::Freshness, checks::CheckInputs};
use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Context, apply::Ending};
use crate::{
    account::Typed,
    checks::Facts,
    error::{Error, Exit, Result},
    plan::{Draft, Guards, Protections, Removal, moves, offboard},
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// A whole address, in any letter case, or an id
    #[arg(required = true, value_name = "USER")]
    users: Vec<String>,
    /// Remove every role and team but keep the user. This can be undone
    #[arg(long)]
    keep_user: bool,
    /// Make this person an administrator first, in the same plan
    #[arg(long, value_name = "USER")]
    successor: Option<String>,
    #[command(flatten)]
    ending: Ending,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let removal = if args.keep_user {
        Removal::KeepUser
    } else {
        Removal::Delete
    };
    let inputs = CheckInputs {
        usage: context.session.usage_for_checks(Freshness::Cached).await,
        ..CheckInputs::default()
    };
    let planner = |facts: Facts| {
        let facts = Facts {
            inputs: &inputs,
            ..facts
        };
        let find = |name: &String| facts.account.find_user(name, Typed::Whole);
        let leavers: Vec<_> = args.users.iter().map(find).try_collect()?;
        // Under SCIM the removal is a task, which no guard would see.
        let guards = Guards::new(facts.account, Protections::of(facts.policy), false);
        if let Some((user, what)) = leavers
            .iter()
            .find_map(|user| Some((user, guards.protects(&user.id)?)))
        {
            return Err(Error::input(format!("refused: {} is {what}", user.email))
                .hint("Nothing was written."));
        }
        let successor = args
            .successor
            .iter()
            .map(find)
            .map_ok(|user| moves::promote(facts.account, user))
            .collect::<Result<Vec<_>>>()?;
        let removals = leavers
            .into_iter()
            .unique_by(|user| &user.id)
            .map(|user| offboard(facts, user, removal));
        Ok((Draft::of(successor.into_iter().chain(removals)), Vec::new()))
    };
    let title = format!("Offboard {}", text::list(&args.users));
    let session = args.ending.connect(context)?;
    let is_same = |plan: &Plan| {
        plan.title == title && plan.leavers.iter().all(|leaver| leaver.removal == removal)
    };
    let review = match args.ending.cut_off(&session, is_same).await? {
        Some(review) => review,
        None => session.propose(&title, BTreeSet::new(), planner).await?,
    };
    args.ending.finish(context, &review).await
}
