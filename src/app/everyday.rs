//! The small changes of every week: a role, a team, a pause.

use itertools::Itertools;

use crate::account::{
    Account, Holder, Need, Object, Path, Role, Scope, Source, TEAM_MEMBER, Team, Tier, Typed, User,
    WebhookId,
};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::hardening::Defaults;
use crate::plan::{Draft, Lifetime, Operation, PlanBuilder, Staged};
use crate::policy::TemporaryGrant;
use crate::text;

pub const NO_EXPIRY: &str = "Fivetran has no expiry, so this lasts until something ends it: \
 `fivekeep expire`, the open console, or the job from `fivekeep write scheduled-expiry`.";

/// In the names that people use.
#[derive(Clone, Debug)]
pub enum Everyday {
    Grant {
        who: String,
        role: String,
        place: String,
        term: Option<Lifetime>,
        reason: Option<String>,
    },
    Revoke {
        who: String,
        place: String,
    },
    CreateTeam {
        name: String,
        description: String,
    },
    DeleteTeam(String),
    AddToTeam {
        team: String,
        users: Vec<String>,
        role: &'static str,
    },
    RemoveFromTeam {
        team: String,
        users: Vec<String>,
    },
    SetPaused {
        connection: String,
        paused: bool,
    },
    DeleteWebhook(String),
    /// Ends the temporary grants that are due.
    Expire,
}

impl Everyday {
    pub(super) fn title(&self) -> String {
        match self {
            Self::Grant {
                who, role, place, ..
            } => format!("Grant {who} {role} on {place}"),
            Self::Revoke { who, place } => format!("Revoke {who} on {place}"),
            Self::CreateTeam { name, .. } => format!("Create team {name}"),
            Self::DeleteTeam(name) => format!("Delete team {name}"),
            Self::AddToTeam { team, users, .. } => {
                format!("Add {} to team {team}", text::list(users))
            }
            Self::RemoveFromTeam { team, users } => {
                format!("Remove {} from team {team}", text::list(users))
            }
            Self::SetPaused {
                connection,
                paused: true,
            } => format!("Pause {connection}"),
            Self::SetPaused { connection, .. } => format!("Resume {connection}"),
            Self::DeleteWebhook(id) => format!("Delete webhook {id}"),
            Self::Expire => "End temporary access".into(),
        }
    }

    /// What must be read to know what it means.
    pub(super) fn needs(&self, account: &Account) -> Vec<Need> {
        let holder = |who: &str| {
            account
                .find_holder(who)
                .ok()
                .map(|holder| Need::of(&holder))
        };
        match self {
            Self::Grant {
                who, term: None, ..
            } => holder(who).into_iter().chain([Need::EveryTeam]).collect(),
            Self::Grant { who, .. } | Self::Revoke { who, .. } => Vec::from_iter(holder(who)),
            Self::DeleteTeam(team)
            | Self::AddToTeam { team, .. }
            | Self::RemoveFromTeam { team, .. } => Vec::from_iter(
                account
                    .find_team(team)
                    .ok()
                    .map(|team| Need::Team(team.id.clone())),
            ),
            Self::CreateTeam { .. }
            | Self::SetPaused { .. }
            | Self::DeleteWebhook(_)
            | Self::Expire => Vec::new(),
        }
    }

    pub(super) fn resolve(&self, facts: Facts) -> Result<Defaults> {
        let account = facts.account;
        let mut cautions = Vec::new();
        let operations = match self {
            Self::Grant {
                who,
                role,
                place,
                term,
                reason,
            } => {
                let holder = account.find_holder(who)?;
                let scope = account.find_scope(place)?;
                let role = account.find_role(role, scope.tier())?;
                cautions.extend(advice_on_grant(facts, &holder, &scope, &role, *term));
                let staged = grant(facts, holder, scope, role, *term, reason.as_deref())?;
                return Ok(Defaults {
                    draft: Draft::of([staged]),
                    cautions,
                });
            }
            Self::Revoke { who, place } => vec![revocation(account, who, place, &mut cautions)?],
            Self::CreateTeam { name, description } => {
                vec![team_creation(facts, name, description)?]
            }
            Self::DeleteTeam(name) => vec![Operation::DeleteTeam {
                team: account.find_team(name)?.id.clone(),
            }],
            Self::AddToTeam { team, users, role } => memberships(account, team, users, Some(role))?,
            Self::RemoveFromTeam { team, users } => memberships(account, team, users, None)?,
            Self::SetPaused { connection, paused } => {
                vec![Operation::SetPaused {
                    connection: account.find_any_connection(connection)?.id.clone(),
                    paused: *paused,
                }]
            }
            Self::DeleteWebhook(id) => vec![webhook_deletion(account, id)?],
            Self::Expire => {
                return Ok(Defaults {
                    draft: Draft::of(endings_due(facts)),
                    cautions,
                });
            }
        };
        let staged = operations
            .into_iter()
            .map(|operation| Staged::new(operation, facts));
        Ok(Defaults {
            draft: Draft::of(staged),
            cautions,
        })
    }
}

/// A role for good, or for a term.
pub fn grant(
    facts: Facts,
    holder: Holder,
    scope: Scope,
    role: Role,
    term: Option<Lifetime>,
    reason: Option<&str>,
) -> Result<Staged> {
    let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
    let operation = match term {
        None => Operation::set_role(facts.account, holder, scope, Some(role)),
        Some(term) => Operation::GrantFor {
            holder,
            scope,
            role,
            term,
            reason: reason.unwrap_or("none given").to_owned(),
        },
    };
    let staged = Staged::new(operation, facts).because(reason.unwrap_or("Granted by hand"));
    PlanBuilder::new(facts).add(&staged).map_err(Error::input)?;
    Ok(staged)
}

fn advice_on_grant(
    facts: Facts,
    holder: &Holder,
    scope: &Scope,
    role: &Role,
    term: Option<Lifetime>,
) -> Option<String> {
    if let Some(term) = term {
        let running = facts.policy.temporary_grant(facts.account, holder, scope);
        if let Some(running) = running
            && matches!(term, Lifetime::For(_))
            && facts.account.roles.same(Some(&running.role), Some(role))
            && term.end(facts.now).is_ok_and(|end| end < running.until)
        {
            let end = text::moment(running.until);
            return Some(format!(
                "It already runs until {end}, and only --until shortens that."
            ));
        }
        return Some(NO_EXPIRY.into());
    }
    if let Some(running) = facts.policy.temporary_grant(facts.account, holder, scope)
        && !facts.account.roles.includes(role, &running.role)
    {
        let end = text::moment(running.until);
        return Some(format!(
            "Their temporary {} runs on until {end}, and this role follows it.",
            running.role
        ));
    }
    let Holder::User(_) = holder else { return None };
    let team = shell_words::quote(&fitting_teams(facts, scope, role).first()?.name).into_owned();
    let who = facts.account.holder_name(holder);
    Some(format!(
        "Team {team} gives exactly this, and is easier to review than a direct role: \
         `fivekeep team add {team} {who}`."
    ))
}

/// The teams that hold this role, for good, and nothing else.
pub fn fitting_teams<'a>(facts: Facts<'a>, scope: &Scope, role: &Role) -> Vec<&'a Team> {
    let account = facts.account;
    let fits = |team: &&Team| {
        team.grants.len() == 1
            && account.roles.same(team.grants.get(scope), Some(role))
            && facts
                .time_left(&Holder::Team(team.id.clone()), scope)
                .is_none()
    };
    account
        .teams
        .values()
        .filter(fits)
        .sorted_by_key(|team| &team.name)
        .collect()
}

fn revocation(
    account: &Account,
    who: &str,
    place: &str,
    cautions: &mut Vec<String>,
) -> Result<Operation> {
    let holder = account.find_holder(who)?;
    let scope = account.find_scope(place)?;
    let who = account.holder_name(&holder);
    let place = account.scope_name(&scope);
    if account.role_of(&holder, &scope).is_none() {
        cautions.push(format!("{who} has no role of their own on {place}."));
    }
    let remaining = remaining_paths(account, &holder, &scope);
    if !remaining.is_empty() {
        let paths = remaining
            .iter()
            .map(|path| account.describe_path(path))
            .join("; ");
        cautions.push(format!("{who} still reaches {place}: {paths}."));
    }
    Ok(Operation::set_role(account, holder, scope, None))
}

/// The ways into a place that stay open once someone's own role there is gone.
pub fn remaining_paths(account: &Account, holder: &Holder, scope: &Scope) -> Vec<Path> {
    let mut grants = account.grants(holder).cloned().unwrap_or_default();
    grants.remove(scope);
    let Some(destination) = account.destination_of(scope) else {
        return account
            .paths(&grants)
            .filter(|path| path.scope == *scope)
            .collect();
    };
    let mut paths = account
        .reach(&grants, destination)
        .unwrap_or_default()
        .paths;
    if let Scope::Connection(_) = scope {
        paths.retain(|path| path.scope == *scope || path.scope.tier() != Tier::Connection);
    }
    paths
}

pub fn team_creation(facts: Facts, name: &str, description: &str) -> Result<Operation> {
    let name = name.trim();
    if !facts.policy.has_teams(facts.account) {
        return Err(Error::input("teams are not available on this plan"));
    }
    if name.is_empty() {
        return Err(Error::input("a team needs a name"));
    }
    if let Some(team) = facts.account.team_named(name) {
        return Err(Error::input(format!(
            "there is already a team named {}",
            team.name
        )));
    }
    Ok(Operation::CreateTeam {
        name: name.to_owned(),
        description: description.to_owned(),
    })
}

/// Someone who manages the team is not lowered by being added to it.
fn memberships(
    account: &Account,
    team: &str,
    users: &[String],
    role: Option<&str>,
) -> Result<Vec<Operation>> {
    let scope = Scope::Team(account.find_team(team)?.id.clone());
    let users: Vec<_> = users
        .iter()
        .map(|name| account.find_user(name, Typed::Whole))
        .try_collect()?;
    let is_affected = |user: &&User| role != Some(TEAM_MEMBER) || !user.grants.contains_key(&scope);
    let affected = users
        .into_iter()
        .unique_by(|user| &user.id)
        .filter(is_affected);
    Ok(affected
        .map(|user| {
            Operation::set_role(
                account,
                Holder::User(user.id.clone()),
                scope.clone(),
                role.map(Role::from),
            )
        })
        .collect())
}

fn webhook_deletion(account: &Account, id: &str) -> Result<Operation> {
    if let Some(why) = account.missing(Source::Webhooks) {
        return Err(Error::unfinished(why));
    }
    let webhook = WebhookId::from(id.trim());
    if !account.contains(&Object::Webhook(webhook.clone())) {
        let known = account
            .webhooks
            .iter()
            .map(|hook| format!("{} to {}", hook.id, hook.host))
            .join(", ");
        return Err(Error::input(format!("there is no webhook \"{id}\""))
            .hint(format!("The account has: {known}.")));
    }
    Ok(Operation::DeleteWebhook { webhook })
}

/// For each seat with a term that is over, also where its role is no longer held.
pub fn endings_due(facts: Facts) -> Vec<Staged> {
    let terms = facts.policy.temporary.values();
    let due = terms
        .filter(|grant| grant.until <= facts.now)
        .unique_by(|grant| (&grant.holder, &grant.scope));
    due.map(|grant| ending(facts, grant)).collect()
}

pub fn ending(facts: Facts, grant: &TemporaryGrant) -> Staged {
    let operation = Operation::EndGrant {
        holder: grant.holder.clone(),
        scope: grant.scope.clone(),
        early: grant.until > facts.now,
    };
    Staged::new(operation, facts).because(format!(
        "It was given until {}: {}",
        text::moment(grant.until),
        grant.reason
    ))
}
