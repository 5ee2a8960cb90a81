//! Removing a person: all they hold, all they leave behind, and what only a human can finish.

use crate::cost::Extent;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Change, LakeSecret, Proof, Proposal, Task};
use crate::{
    account::{Account, Holder, Level, Scope, Source, TEAM_MANAGER, User, UserId},
    checks::Facts,
    cost::{Figures, Stream},
    text,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Removal {
    Delete,
    /// Every role and membership goes, and the user stays. This can be undone.
    KeepUser,
}

/// What was known about a person when their removal was planned. Afterwards Fivetran no longer tells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leaver {
    pub user: User,
    pub removal: Removal,
    pub holds: Vec<String>,
    pub leaves: Vec<String>,
}

/// Everything that someone holds, in words: their own roles and memberships, each with what it brings.
fn holdings(account: &Account, user: &User) -> Vec<String> {
    let held = |(scope, role)| {
        format!(
            "{} on {}",
            account.roles.name(role),
            account.scope_name(scope)
        )
    };
    let line = |(scope, role): (&Scope, _)| match scope {
        Scope::Team(id) => {
            let brings = account
                .teams
                .get(id)
                .map(|team| text::list(team.grants.iter().map(held)))
                .filter(|brings| !brings.is_empty());
            format!(
                "{} of {}, which holds {}",
                account.roles.name(role),
                account.scope_name(scope),
                brings.as_deref().unwrap_or("nothing")
            )
        }
        _ => format!(
            "{} on {}",
            account.roles.name(role),
            account.scope_name(scope)
        ),
    };
    user.grants.iter().map(line).collect()
}

/// What a fresh read shows a leaver to hold still. Empty means that the removal is verified.
pub fn remaining_access(account: &Account, leaver: &Leaver, scim: bool) -> Vec<String> {
    if let Some(why) = account.why_partial() {
        return vec![format!("unknown: {why}")];
    }
    // Single sign-on can bring a deleted person back under a new id.
    match account
        .users
        .get(&leaver.user.id)
        .or_else(|| account.user_by_email(&leaver.user.email))
    {
        None => Vec::new(),
        // An identity provider may suspend rather than delete. What it leaves in place is then its own to clear.
        Some(user)
            if user.suspended
                && !user
                    .grants
                    .keys()
                    .any(|scope| account.destination_of(scope).is_some())
                && scim =>
        {
            // Nothing says that suspension stops a personal API key.
            let held = holdings(account, user)
                .into_iter()
                .filter(|_| user.has_api_key != Some(false));
            held.map(|held| format!("{held}, which an API key may use though they are suspended"))
                .collect()
        }
        Some(user) => {
            let login = (leaver.removal == Removal::Delete)
                .then(|| "a login: the user has not been deleted".to_owned());
            holdings(account, user).into_iter().chain(login).collect()
        }
    }
}

/// Collects what is left behind, each thing with the task that deals with it.
struct LeftBehind<'a> {
    user: &'a UserId,
    leaves: Vec<String>,
    tasks: Vec<Task>,
}

impl LeftBehind<'_> {
    fn add(&mut self, thing: String, task: Task) {
        self.leaves.push(thing);
        self.tasks.push(Task {
            leaver: Some(self.user.clone()),
            ..task
        });
    }
}

pub fn offboard(facts: Facts, user: &User, removal: Removal) -> Proposal {
    let Facts {
        account, policy, ..
    } = facts;
    let mut left_behind = LeftBehind {
        user: &user.id,
        leaves: Vec::new(),
        tasks: Vec::new(),
    };
    keys(facts, user, removal, &mut left_behind);
    creations(facts, user, &mut left_behind);
    sole_charges(account, user, &mut left_behind);
    for lake in account.managed_lakes().filter(|_| !user.invited) {
        let reach = account.reach(&user.grants, &lake.id);
        let secrets =
            text::list(LakeSecret::of(lake).filter(|secret| secret.is_lost(reach.as_ref(), None)));
        left_behind.leaves.extend(reach.map(|_| {
            format!(
                "The {secrets} of the lake {}, which they could have copied and which keep working",
                lake.name
            )
        }));
    }
    if !(policy.uses_scim() && removal == Removal::Delete) {
        let how = "In the identity provider, remove them from the Fivetran application and its groups. SAML recreates unknown users at login.";
        let task = Task {
            for_idp: true,
            ..Task::new(
                format!(
                    "Unassign {} from Fivetran in the identity provider, if you use one",
                    user.email
                ),
                how,
            )
        };
        left_behind.add(
            "Their place in the identity provider, which the API cannot see".into(),
            task,
        );
    } else {
        left_behind
            .leaves
            .push("Their place in the identity provider, which owns this user through SCIM".into());
    }

    // Deleting takes the roles with it, so compiling drops these, unless the deletion has to wait for SCIM.
    let revokes = user
        .grants
        .keys()
        .map(|scope| Change::role(account, Holder::User(user.id.clone()), scope.clone(), None));
    let delete = (removal == Removal::Delete).then(|| Change::DeleteUser {
        user: user.id.clone(),
        email: user.email.clone(),
    });
    let title = if delete.is_some() {
        format!("Offboard and delete {}", user.email)
    } else {
        format!("Remove all access from {}", user.email)
    };
    let leaver = Leaver {
        user: user.clone(),
        removal,
        holds: holdings(account, user),
        leaves: left_behind.leaves,
    };
    Proposal {
        tasks: left_behind.tasks,
        leaver: Some(leaver),
        ..Proposal::new(title, revokes.chain(delete).collect()).because("Offboarding")
    }
}

fn keys(
    Facts {
        account,
        policy,
        now,
        ..
    }: Facts,
    user: &User,
    removal: Removal,
    left_behind: &mut LeftBehind,
) {
    let email = &user.email;
    match (user.has_api_key, removal) {
        (Some(false), _) => {}
        (None, _) => left_behind.leaves.push(
            "Perhaps a personal API key: this account does not say. Anything that uses one will stop working".into(),
        ),
        (Some(true), Removal::Delete) => left_behind.add(
            "A personal API key, which is deleted with them. Anything that uses it will stop working".into(),
            Task::new(
                format!("Give a system key to whatever used the API key of {email}"),
                "Create one on the Keys tab.",
            ),
        ),
        (Some(true), Removal::KeepUser) => left_behind.add(
            "A personal API key, which loses its power but works again with any new role".into(),
            Task {
                proof: Proof::NoPersonalKey(user.id.clone()),
                ..Task::new(
                    format!("Get rid of the API key of {email}"),
                    "Deleting the user deletes it: offboard them again without keeping the user.",
                )
            },
        ),
    }

    let owns = |key| {
        policy
            .key(key)
            .and_then(|note| note.owner.as_ref())
            .is_some_and(|owner| owner.eq_ignore_ascii_case(email))
    };
    let admin = account.is_admin(user);
    // A secret is shown only when it is made, so they cannot have seen one that is newer than their last login.
    let could_see = |key: &crate::account::Key| {
        user.has_api_key != Some(false)
            || key
                .created_at
                .zip(user.logged_in_at)
                .is_none_or(|(made, seen)| made <= seen)
    };
    let seen = account.keys.values().filter(|key| {
        !key.is_expired(now) && (owns(key) || (admin && !user.invited && could_see(key)))
    });
    let seen = seen.map(|key| &key.name).sorted().join(", ");
    let task = || {
        Task::new(
            format!("Rotate or replace the system keys that {email} could have seen"),
            format!(
                "On the Keys tab: {}.",
                if seen.is_empty() {
                    "all of them"
                } else {
                    &seen
                }
            ),
        )
    };
    match account.missing(Source::Keys) {
        Some(why) if admin => left_behind.add(
            format!("System keys that they could have seen as an administrator: unknown ({why})"),
            task(),
        ),
        _ if !seen.is_empty() => left_behind.add(
            format!("System keys whose secrets they could have seen: {seen}"),
            task(),
        ),
        _ => {}
    }
}

fn creations(facts: Facts, user: &User, left_behind: &mut LeftBehind) {
    let account = facts.account;
    let theirs = |creator: &Option<UserId>| creator.as_ref() == Some(&user.id);
    let connections = account
        .connections
        .values()
        .filter(|connection| theirs(&connection.created_by) && !connection.is_platform());
    let streams = connections.map(Stream::of).collect_vec();
    let connections = streams
        .iter()
        .map(|stream| stream.name(account))
        .sorted()
        .join(", ");
    let statement = facts
        .ledger()
        .filter(|_| !streams.is_empty())
        .and_then(|ledger| ledger.reference());
    let cost = statement.map(|statement| {
        let figures: Figures = streams
            .iter()
            .filter_map(|stream| statement.connection(stream))
            .map(|line| line.figures)
            .sum();
        format!(
            ". They cost {} ({}) in {}",
            figures.usd,
            figures.basis(Extent::PartOfDestination),
            statement.period()
        )
    });
    if !connections.is_empty() {
        let how = format!(
            "In Fivetran: Connections > the connection > Settings > Edit connection, for {connections}."
        );
        let thing = format!(
            "Connections they created, which keep running until the source revokes their login: {connections}{}",
            cost.unwrap_or_default()
        );
        left_behind.add(
            thing,
            Task::new(
                format!("Re-authorise the connections that {} created", user.email),
                how,
            ),
        );
    }
    let hooks = account
        .webhooks
        .iter()
        .filter(|hook| theirs(&hook.created_by))
        .map(|hook| format!("{} to {}", hook.id, hook.host))
        .join(", ");
    if let Some(why) = account.missing(Source::Webhooks) {
        left_behind
            .leaves
            .push(format!("Webhooks they created: unknown ({why})"));
    } else if !hooks.is_empty() {
        let how = format!(
            "They keep sending events: {hooks}. Delete any that you do not recognise, with DELETE /v1/webhooks/ID."
        );
        left_behind.add(
            format!("Webhooks they created: {hooks}"),
            Task::new(
                format!("Check the webhooks that {} created", user.email),
                how,
            ),
        );
    }
}

fn sole_charges(account: &Account, user: &User, left_behind: &mut LeftBehind) {
    let others = || {
        account
            .users
            .values()
            .filter(|other| other.id != user.id && !other.suspended)
    };
    let manages = |role| account.roles.is(role, TEAM_MANAGER);
    let teams = user
        .teams()
        .filter(|(_, role)| manages(role))
        .map(|(id, _)| Scope::Team(id.clone()));
    let teams =
        teams.filter(|team| !others().any(|other| other.grants.get(team).is_some_and(manages)));
    let managed = |user: &User| {
        let paths = account.paths(&user.grants).filter(|path| {
            matches!(path.scope, Scope::Destination(_))
                && account.roles.level(&path.role) == Some(Level::Manage)
        });
        paths.map(|path| path.scope).collect_vec()
    };
    let destinations = managed(user)
        .into_iter()
        .unique()
        .filter(|scope| !others().any(|other| managed(other).contains(scope)));
    for name in teams
        .chain(destinations)
        .map(|scope| account.scope_name(&scope))
    {
        let task = Task::new(
            format!("Name a new manager for {name}"),
            "Select it in fivekeep and grant the role, or leave it to the account's administrators.",
        );
        left_behind.add(
            format!("Nobody else manages {name}, apart from the account's administrators"),
            task,
        );
    }
}
