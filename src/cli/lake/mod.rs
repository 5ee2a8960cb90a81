//! `lake list` and `lake check`.

mod check;
mod list;

use super::connect::Context;
use crate::error::{Exit, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the lakes, and who can obtain the write credentials of each
    List,
    /// Try a client id and secret against a lake's catalog, changing nothing
    ///
    /// The secret comes from FIVEKEEP_LAKE_CLIENT_SECRET, standard input or a masked prompt. Check
    /// a secret before and after regenerating it to prove that it is dead.
    Check(check::Args),
}

pub async fn run(context: &mut Context, command: Command) -> Result<Exit> {
    match command {
        Command::List => list::run(context).await,
        Command::Check(args) => check::run(context, args).await,
    }
}
