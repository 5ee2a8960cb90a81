//! `team`.

use itertools::Itertools;

use super::apply::SaveOrApply;
use super::connect::Context;
use crate::account::{Account, Holder, Scope, TEAM_MANAGER, TEAM_MEMBER, TeamId, Typed, UserId};
use crate::app::Request;
use crate::error::{Exit, Result};
use crate::plan::{Operation, Requested};
use crate::{app, text};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a team with no role and no member
    Create {
        /// The new team's name
        team: String,
        /// What it is for
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
        #[command(flatten)]
        ending: SaveOrApply,
    },
    /// Empty a team and delete it
    Delete {
        /// The team's name or id
        team: String,
        #[command(flatten)]
        ending: SaveOrApply,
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
    /// The team's name or id
    team: String,
    /// A whole address, or an id
    #[arg(required = true, value_name = "USER")]
    users: Vec<String>,
    #[command(flatten)]
    ending: SaveOrApply,
}

impl Members {
    fn find(&self, account: &Account) -> Result<(TeamId, Vec<UserId>)> {
        let team = account.find_team(&self.team)?.id.clone();
        let find = |name: &String| Ok(account.find_user(name, Typed::Whole)?.id.clone());
        Ok((team, self.users.iter().map(find).collect::<Result<_>>()?))
    }

    fn addition(&self, role: &'static str) -> Request<'_> {
        let title = format!("Add {} to team {}", text::list(&self.users), self.team);
        let request = Request::new(title, move |facts| {
            let (team, users) = self.find(facts.account)?;
            Ok(Requested::of(app::team_additions(
                facts, &team, &users, role,
            )))
        });
        request.about([&self.team])
    }

    fn removal(&self) -> Request<'_> {
        let title = format!("Remove {} from team {}", text::list(&self.users), self.team);
        let request = Request::new(title, |facts| {
            let (team, users) = self.find(facts.account)?;
            let seats = users
                .into_iter()
                .unique()
                .map(|user| (Holder::User(user), Scope::Team(team.clone())));
            let removals = seats.flat_map(|seat| app::revocation(facts, seat).draft.operations);
            Ok(Requested::of(removals))
        });
        request.about([&self.team])
    }
}

pub async fn run(context: &mut Context, command: Command) -> Result<Exit> {
    let (request, ending) = match &command {
        Command::Create {
            team,
            description,
            ending,
        } => {
            let description = description.as_deref().unwrap_or_default();
            let request = Request::new(format!("Create team {team}"), |facts| {
                Ok(Requested::of([app::team_creation(
                    facts,
                    team,
                    description,
                )?]))
            });
            (request, ending)
        }
        Command::Delete { team, ending } => {
            let request = Request::one(format!("Delete team {team}"), |account| {
                let team = account.find_team(team)?.id.clone();
                Ok(Operation::DeleteTeam { team })
            });
            (request, ending)
        }
        Command::Add { members, manager } => {
            let role = if *manager { TEAM_MANAGER } else { TEAM_MEMBER };
            (members.addition(role), &members.ending)
        }
        Command::Remove(members) => (members.removal(), &members.ending),
    };
    ending.carry_out(context, &request).await
}
