//! `pause`, `resume` and `webhook delete`: stopping what flows in or out.

use super::apply::SaveOrApply;
use super::connect::Context;
use crate::account::{Account, ConnectionId};
use crate::app;
use crate::app::Request;
use crate::error::{Exit, Result};
use crate::plan::Operation;

#[derive(clap::Args)]
pub struct Args {
    /// destination/connection, an id, or a name that only one connection has
    connection: String,
    #[command(flatten)]
    ending: SaveOrApply,
}

#[derive(clap::Subcommand)]
pub enum WebhookCommand {
    /// Delete a webhook. This cannot be undone
    Delete {
        /// The webhook's id. A wrong one lists the account's webhooks
        id: String,
        #[command(flatten)]
        ending: SaveOrApply,
    },
}

impl Args {
    fn find(&self, account: &Account) -> Result<ConnectionId> {
        Ok(account.find_any_connection(&self.connection)?.id.clone())
    }
}

pub async fn pause(context: &mut Context, args: Args) -> Result<Exit> {
    let request = Request::one(format!("Pause {}", args.connection), |account| {
        let connection = args.find(account)?;
        Ok(Operation::SetPaused {
            connection,
            paused: true,
        })
    });
    args.ending.carry_out(context, &request).await
}

pub async fn resume(context: &mut Context, args: Args) -> Result<Exit> {
    let request = Request::one(format!("Resume {}", args.connection), |account| {
        let connection = args.find(account)?;
        Ok(Operation::SetPaused {
            connection,
            paused: false,
        })
    });
    args.ending.carry_out(context, &request).await
}

pub async fn webhook(context: &mut Context, command: WebhookCommand) -> Result<Exit> {
    let WebhookCommand::Delete { id, ending } = &command;
    let request = Request::one(format!("Delete webhook {id}"), |account| {
        app::webhook_deletion(account, id)
    });
    ending.carry_out(context, &request).await
}
