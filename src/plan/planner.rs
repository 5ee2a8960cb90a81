//! From an operation to its title, and to the changes, tasks and policy edits that it takes.

use super::moves::Mover;
use super::proposal::Proposal;
use super::{
    Change, Charge, Operation, PolicyEdit, Removal, RoleFate, keys, moves, offboard, savings, terms,
};
use crate::account::{Account, Object, Permit, Team, TeamId, User, UserId, stand_in};
use crate::error::Result;
use crate::facts::Facts;
use crate::text;

fn gone(account: &Account, object: &Object) -> String {
    format!("{} is no longer in the account", account.name_of(object))
}

impl Operation {
    /// A word or two for a table's column.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Offboard {
                removal: Removal::Delete,
                ..
            }
            | Self::DeleteTeam { .. }
            | Self::DeleteKey { .. }
            | Self::DeleteWebhook { .. } => "delete",
            Self::Onboard { .. } => "onboard",
            Self::Move { .. } => "move",
            Self::HandOver { .. } => "hand over",
            Self::GrantFor { .. } => "grant",
            Self::EndGrant { .. } => "end it",
            Self::Offboard { .. } => "cut off",
            Self::SetRole { to: None, .. } => "revoke",
            Self::SetRole { from: None, .. } => "grant",
            Self::SetRole { .. } => "change",
            Self::Demote { .. } => "demote",
            Self::MoveRolesIntoTeams { fates, .. } if fates.values().any(RoleFate::is_loss) => {
                "lower"
            }
            Self::MoveRolesIntoTeams { .. } | Self::MoveConnectionRolesIntoTeam { .. } => "move",
            Self::LowerToJob { .. }
            | Self::ViewProdOnly { .. }
            | Self::LowerTeamToJobs { .. }
            | Self::TeamViewsProdOnly { .. }
            | Self::MakePlainMember { .. } => "lower",
            Self::CreateTeam { .. }
            | Self::CreateKey { .. }
            | Self::CreatePlatformConnector { .. } => "create",
            Self::EditTeam { .. } => "rename",
            Self::SplitTeam { .. } => "split",
            Self::SetKeyRules { .. } => "narrow",
            Self::ReplaceKey { .. } => "replace",
            Self::RotateKey { .. } => "rotate",
            Self::RetireKey { .. } => "quarantine",
            Self::SetPaused { paused: true, .. } => "pause",
            Self::SetPaused { .. } => "resume",
            Self::ExcludeTable { .. } => "exclude",
            Self::AddTask { .. } => "task",
            Self::Record { edit } if matches!(**edit, PolicyEdit::Label { .. }) => "label",
            Self::Record { .. } => "save",
            Self::Undo { .. } => "undo",
            Self::Reinvite { .. } => "invite",
            Self::Writes(_) => "change",
        }
    }

    /// One line for lists, in the imperative.
    #[expect(clippy::too_many_lines, reason = "one arm for each kind")]
    pub fn title(&self, facts: Facts) -> String {
        let account = facts.account;
        let subjects = self.subjects();
        let name = subjects
            .first()
            .map(|subject| account.name_of(subject))
            .unwrap_or_default();
        match self {
            Self::Offboard {
                removal: Removal::Delete,
                ..
            } => format!("Offboard and delete {name}"),
            Self::Offboard {
                removal: Removal::KeepUser,
                ..
            } => format!("Remove all access from {name}"),
            Self::SetRole {
                holder,
                scope,
                from,
                to,
            } => {
                let change = Change::Role {
                    holder: holder.clone(),
                    scope: scope.clone(),
                    from: from.clone(),
                    to: to.clone(),
                };
                change.describe(account)
            }
            Self::Onboard {
                email, placement, ..
            } => format!("Onboard {email} {}", placement.describe(account)),
            Self::Move { placement, .. } => format!("Move {name} {}", placement.describe(account)),
            Self::HandOver { successor, .. } => format!(
                "Hand over from {name} to {}",
                account.name_of(&Object::User(successor.clone()))
            ),
            Self::GrantFor {
                holder,
                scope,
                role,
                term,
                ..
            } => format!(
                "Give {} {role} on {} {term}",
                account.holder_name(holder),
                account.scope_name(scope)
            ),
            Self::EndGrant { holder, scope, .. } => terms::ending_title(facts, holder, scope),
            Self::DeleteWebhook { .. } => format!("Delete the webhook {name}"),
            Self::Demote { .. } => format!("Demote {name}"),
            Self::MoveRolesIntoTeams { fates, .. } => {
                let lessened = fates.iter().filter(|(_, fate)| fate.is_loss());
                match text::list(lessened.map(|(id, _)| account.destination_name(id))) {
                    places if places.is_empty() => {
                        format!("Move the direct roles of {name} into teams")
                    }
                    places => format!("Move {name} into teams, with less on {places}"),
                }
            }
            Self::MoveConnectionRolesIntoTeam { .. } => {
                format!("Move the connection roles of {name} into a team")
            }
            Self::LowerToJob { user } => {
                let job = account
                    .users
                    .get(user)
                    .and_then(|user| facts.policy.job_of(user));
                format!(
                    "Lower {name} to what the job {} allows",
                    job.unwrap_or_default()
                )
            }
            Self::LowerTeamToJobs { .. } => format!("Lower team {name} to its members' jobs"),
            Self::ViewProdOnly { .. } => format!("Let {name} only view prod"),
            Self::TeamViewsProdOnly { .. } => format!("Let team {name} only view prod"),
            Self::MakePlainMember { .. } => format!("Make {name} a plain member"),
            Self::CreateTeam { name, .. } => format!("Create team {name}"),
            Self::EditTeam { team, from, to } => Change::EditTeam {
                team: team.clone(),
                from: from.clone(),
                to: to.clone(),
            }
            .describe(account),
            Self::SplitTeam { .. } => format!("Split team {name} by destination"),
            Self::DeleteTeam { .. } => format!("Delete team {name}"),
            Self::CreateKey { new } => format!("Create key {}", new.name),
            Self::SetKeyRules { to, .. } if to.iter().all(|rule| rule.permit == Permit::None) => {
                format!("Quarantine key {name}")
            }
            Self::SetKeyRules { .. } => format!("Narrow key {name}"),
            Self::ReplaceKey { new, .. } => format!("Replace key {name} with {}", new.name),
            Self::RotateKey { .. } => format!("Rotate key {name}"),
            Self::RetireKey { .. } => format!("Quarantine key {name}, to delete it later"),
            Self::DeleteKey { .. } => format!("Delete key {name}"),
            Self::SetPaused { paused: true, .. } => format!("Pause connection {name}"),
            Self::SetPaused { paused: false, .. } => format!("Resume connection {name}"),
            Self::ExcludeTable { schema, table, .. } => {
                format!("Exclude table {schema}.{table} from {name}")
            }
            Self::CreatePlatformConnector { .. } => {
                format!("Create a Platform Connector in {name}")
            }
            Self::AddTask { task } => format!("Task: {}", task.what),
            Self::Record { edit } => edit.to_string(),
            Self::Undo { run, .. } => format!("Undo part of run {run}"),
            Self::Reinvite { .. } => format!("Invite {name} again, with the roles they had"),
            Self::Writes(writes) => writes.title.clone(),
        }
    }

    /// What it does to the standing roles of `projected`, which is `facts` as the operations before
    /// this one leave them. An error says why it can no longer be done.
    #[expect(clippy::too_many_lines, reason = "one arm for each kind")]
    pub fn propose(&self, facts: Facts, projected: Facts) -> Result<Proposal, String> {
        let account = projected.account;
        let user = |id: &UserId| -> Result<&User, String> {
            account
                .users
                .get(id)
                .ok_or_else(|| gone(facts.account, &Object::User(id.clone())))
        };
        let team = |id: &TeamId| -> Result<&Team, String> {
            account
                .teams
                .get(id)
                .ok_or_else(|| gone(facts.account, &Object::Team(id.clone())))
        };
        let key = |id| {
            account
                .keys
                .get(id)
                .ok_or_else(|| gone(facts.account, &Object::Key(id.clone())))
        };

        let mover = Mover::new(projected);
        Ok(match self {
            Self::Offboard { user: id, removal } => {
                offboard::propose(facts, projected, user(id)?, *removal)
            }
            Self::SetRole {
                holder,
                scope,
                from,
                to,
            } => Proposal::of([Change::Role {
                holder: holder.clone(),
                scope: scope.clone(),
                from: from.clone(),
                to: to.clone(),
            }]),
            Self::Onboard {
                email,
                name,
                placement,
            } => mover.onboard(email, name, placement)?,
            Self::Move {
                user: id,
                placement,
                successor,
            } => mover.relocate(
                user(id)?,
                placement,
                successor.as_ref().map(user).transpose()?,
            )?,
            Self::HandOver {
                user: id,
                successor,
            } => {
                let leaver = user(id)?;
                mover.hand_over(&Charge::all_of(projected, leaver), user(successor)?)
            }
            // These change no standing role. `PlanBuilder` rearranges their terms.
            Self::GrantFor { .. } | Self::EndGrant { .. } => Proposal::default(),
            Self::DeleteWebhook { webhook } => {
                let listed = account.webhooks.iter().find(|hook| hook.id == *webhook);
                Proposal::of(listed.map(|hook| Change::DeleteWebhook {
                    webhook: hook.id.clone(),
                    host: hook.host.clone(),
                }))
            }
            Self::Demote { user: id, keeps } => mover.demote(user(id)?, keeps.as_ref()),
            Self::MoveRolesIntoTeams { user: id, fates } => {
                mover.roles_into_teams(user(id)?, fates)?
            }
            Self::MoveConnectionRolesIntoTeam { user: id } => {
                mover.connections_into_team(user(id)?)?
            }
            Self::LowerToJob { user: id } => mover.lower_to_job(user(id)?)?,
            Self::ViewProdOnly {
                user: id,
                stays_in,
                no_new_teams,
            } => {
                let mover = if *no_new_teams {
                    mover.without_new_teams()
                } else {
                    mover
                };
                mover.view_prod_only(user(id)?, stays_in)
            }
            Self::LowerTeamToJobs { team: id } => {
                let members = account.members(id).map(|(user, _)| user);
                Proposal::of(moves::team_within_jobs(projected, team(id)?, members))
            }
            Self::TeamViewsProdOnly { team: id } => {
                Proposal::of(moves::team_views_prod_only(projected, team(id)?))
            }
            Self::MakePlainMember { user: id } => moves::make_plain_member(account, user(id)?),
            Self::CreateTeam { name, description } => Proposal::of([Change::CreateTeam {
                team: stand_in(name),
                name: name.clone(),
                description: description.clone(),
            }]),
            Self::EditTeam { team, from, to } => Proposal::of([Change::EditTeam {
                team: team.clone(),
                from: from.clone(),
                to: to.clone(),
            }]),
            Self::SplitTeam { team: id } => mover.split(team(id)?)?,
            Self::DeleteTeam { team: id } => moves::delete_team(account, team(id)?),
            Self::CreateKey { new } => keys::create(new),
            Self::SetKeyRules { key, from, to } => Proposal::of([Change::SetKeyRules {
                key: key.clone(),
                from: from.clone(),
                to: to.clone(),
            }]),
            Self::ReplaceKey { old, new } => keys::replace(facts.policy, key(old)?, new),
            Self::RotateKey {
                key: id,
                expiry,
                sink,
            } => keys::rotate(facts.policy, key(id)?, *expiry, sink),
            Self::RetireKey { key: id } => keys::retire(key(id)?, facts.today()),
            Self::DeleteKey { key: id } => Proposal::of([keys::deletion(key(id)?)]),
            Self::SetPaused { connection, paused } => savings::pausing(
                account,
                Change::SetPaused {
                    connection: connection.clone(),
                    paused: *paused,
                },
            ),
            Self::ExcludeTable {
                connection,
                schema,
                table,
            } => Proposal::of([Change::SetTable {
                connection: connection.clone(),
                schema: schema.clone(),
                table: table.clone(),
                enabled: false,
            }]),
            Self::CreatePlatformConnector { destination } => {
                Proposal::of([savings::platform_connector(account, destination)])
            }
            Self::AddTask { task } => Proposal {
                tasks: vec![(**task).clone()],
                ..Proposal::default()
            },
            Self::Record { edit } => Proposal {
                policy_edits: vec![(**edit).clone()],
                ..Proposal::default()
            },
            Self::Undo { .. } | Self::Reinvite { .. } => {
                return Err("an undo is planned from the journal, and cannot be staged".into());
            }
            Self::Writes(writes) => Proposal {
                team_setup: writes.team_setup.clone(),
                changes: writes.changes.clone(),
                tasks: writes.tasks.clone(),
                ..Proposal::default()
            },
        })
    }
}
