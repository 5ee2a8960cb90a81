//! `team`.

use super::apply::Ending;
use super::connect::Context;
use crate::account::{TEAM_MANAGER, TEAM_MEMBER};
use crate::app::{Everyday, Request};
use crate::error::{Exit, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a team with no role and no member
    Create {
        team: String,
        /// What it is for
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
        #[command(flatten)]
        ending: Ending,
    },
    /// Empty a team and delete it
    Delete {
        team: String,
        #[command(flatten)]
        ending: Ending,
    },
    /// Add people to a team
    Add {
        #[command(flatten)]
        members: Members,
        /// As its managers
        #[arg(long)]
        manager: bool,
    },
    /// Remove people from a team
    Remove(Members),
}

#[derive(clap::Args)]
pub struct Members {
    team: String,
    /// A whole address, or an id
    #[arg(required = true, value_name = "USER")]
    users: Vec<String>,
    #[command(flatten)]
    ending: Ending,
}

pub async fn run(context: &mut Context, command: Command) -> Result<Exit> {
    let (everyday, ending) = match command {
        Command::Create {
            team,
            description,
            ending,
        } => (
            Everyday::CreateTeam {
                name: team,
                description: description.unwrap_or_default(),
            },
            ending,
        ),
        Command::Delete { team, ending } => (Everyday::DeleteTeam(team), ending),
        Command::Add {
            members:
                Members {
                    team,
                    users,
                    ending,
                },
            manager,
        } => {
            let role = if manager { TEAM_MANAGER } else { TEAM_MEMBER };
            (Everyday::AddToTeam { team, users, role }, ending)
        }
        Command::Remove(Members {
            team,
            users,
            ending,
        }) => (Everyday::RemoveFromTeam { team, users }, ending),
    };
    ending
        .carry_out(context, &Request::Everyday(everyday))
        .await
}
