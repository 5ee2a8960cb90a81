//! `offboard`.

use super::Context;
use super::apply::SaveOrApply;
use crate::account::Typed;
use crate::app::Request;
use crate::error::{Exit, Result};
use crate::facts::Facts;
use crate::plan::{Removal, Requested, Staged};
use crate::{app, text};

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
    /// Give this person what they alone manage, and what the policy says they own
    #[arg(long, value_name = "USER")]
    hand_over: Option<String>,
    /// Delete the webhooks that they created
    #[arg(long)]
    delete_webhooks: bool,
    #[command(flatten)]
    ending: SaveOrApply,
}

impl Args {
    fn resolve(&self, facts: Facts) -> Result<Requested> {
        let find = |name: &String| Ok(facts.account.find_user(name, Typed::Whole)?.id.clone());
        let leavers: Vec<_> = self.users.iter().map(find).collect::<Result<_>>()?;
        let mut operations = Vec::new();
        if let Some(name) = &self.successor {
            operations.push(Staged::promotion(facts, &find(name)?));
        }
        if let Some(name) = &self.hand_over {
            let successor = app::find_successor(facts, name, &leavers)?;
            operations.extend(app::hand_overs(facts, &leavers, &successor));
        }
        if self.delete_webhooks {
            operations.extend(app::webhook_deletions(facts, &leavers));
        }
        let removal = if self.keep_user {
            Removal::KeepUser
        } else {
            Removal::Delete
        };
        operations.extend(app::offboardings(facts, &leavers, removal)?);
        Ok(Requested::of(operations))
    }
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let title = format!("Offboard {}", text::list(&args.users));
    let request = Request::new(title, |facts| args.resolve(facts))
        .with_exact_addresses(args.users.iter().chain(&args.successor));
    args.ending.carry_out(context, &request).await
}
