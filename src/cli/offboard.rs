//! `offboard`.

use super::{Context, apply::Ending};
use crate::{
    app::Request,
    error::{Exit, Result},
    plan::Removal,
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
    let request = Request::Offboard {
        users: args.users,
        removal: if args.keep_user {
            Removal::KeepUser
        } else {
            Removal::Delete
        },
        successor: args.successor,
    };
    args.ending.carry_out(context, &request).await
}
