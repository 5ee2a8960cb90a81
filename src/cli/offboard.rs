//! `offboard`.

use super::Context;
use super::apply::Ending;
use crate::app::Request;
use crate::error::{Exit, Result};
use crate::plan::Removal;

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
    ending: Ending,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let request = Request::Offboard {
        users: args.users,
        removal: if args.keep_user {
            Removal::KeepUser
        } else {
            Removal::Delete
        },
        successor: args.successor,
        hand_over: args.hand_over,
        delete_webhooks: args.delete_webhooks,
    };
    args.ending.carry_out(context, &request).await
}
