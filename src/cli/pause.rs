//! `pause`, `resume` and `webhook delete`: stopping what flows in or out.

use super::apply::Ending;
use super::connect::Context;
use crate::app::{Everyday, Request};
use crate::error::{Exit, Result};

#[derive(clap::Args)]
pub struct Args {
    /// destination/connection, an id, or a name that only one connection has
    connection: String,
    #[command(flatten)]
    ending: Ending,
}

#[derive(clap::Subcommand)]
pub enum WebhookCommand {
    /// Delete a webhook. This cannot be undone
    Delete {
        id: String,
        #[command(flatten)]
        ending: Ending,
    },
}

pub async fn pause(context: &mut Context, Args { connection, ending }: Args) -> Result<Exit> {
    ending
        .carry_out(
            context,
            &Request::Everyday(Everyday::SetPaused {
                connection,
                paused: true,
            }),
        )
        .await
}

pub async fn resume(context: &mut Context, Args { connection, ending }: Args) -> Result<Exit> {
    ending
        .carry_out(
            context,
            &Request::Everyday(Everyday::SetPaused {
                connection,
                paused: false,
            }),
        )
        .await
}

pub async fn webhook(context: &mut Context, command: WebhookCommand) -> Result<Exit> {
    let WebhookCommand::Delete { id, ending } = command;
    ending
        .carry_out(context, &Request::Everyday(Everyday::DeleteWebhook(id)))
        .await
}
