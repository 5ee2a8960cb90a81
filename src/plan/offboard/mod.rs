//! Removing a person: all they hold, all they leave behind, and what only a human can finish.

mod left_behind;

use jiff::Timestamp;
use left_behind::LeftBehind;
use serde::{Deserialize, Serialize};

use super::proposal::Proposal;
use super::{Change, OperationId, PolicyEdit, Protections, Removal};
use crate::account::{Account, Holder, Role, Scope, User, UserId};
use crate::facts::{Facts, Unproven};
use crate::policy::Offboarding;
use crate::text;

/// What was known about a person when their removal was planned. Afterwards Fivetran no longer
/// tells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leaver {
    pub user: User,
    pub removal: Removal,
    /// Their roles and teams, in words.
    pub holds: Vec<String>,
    /// What outlasts them, in words.
    pub leaves: Vec<String>,
    /// The operation that removes them.
    #[serde(default)]
    pub operation: OperationId,
    /// Other users whose address differs from theirs only in letter case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub namesakes: Vec<UserId>,
}

impl Leaver {
    /// What puts them on the policy's list of leavers, for a plan that was made `at` that time.
    pub fn listing(&self, at: Timestamp, by: &str) -> PolicyEdit {
        PolicyEdit::Leave {
            address: self.user.email.clone(),
            offboarding: self.offboarding(at, by),
        }
    }

    pub fn offboarding(&self, at: Timestamp, by: &str) -> Offboarding {
        Offboarding {
            at: Timestamp::from_millisecond(at.as_millisecond()).unwrap_or(at),
            by: by.to_owned(),
            id: self.user.id.clone(),
            namesakes: self.namesakes.clone(),
        }
    }

    /// Them, or the user as whom single sign-on has brought them back under a new id.
    pub fn find_in<'a>(&self, account: &'a Account) -> Option<&'a User> {
        let mut alike = account.users_with_address(&self.user.email);
        let returned = || alike.find(|user| !self.namesakes.contains(&user.id));
        account.users.get(&self.user.id).or_else(returned)
    }
}

/// `user` is as `projected` has them: the changes undo what they would hold by then, while the
/// record tells what they hold today.
pub(super) fn propose(facts: Facts, projected: Facts, user: &User, removal: Removal) -> Proposal {
    // Deleting takes the roles with it, so compiling drops these, unless the deletion has to wait
    // for SCIM.
    let mut changes = Vec::new();
    for scope in user.grants.keys() {
        changes.push(Change::role(
            projected.account,
            Holder::User(user.id.clone()),
            scope.clone(),
            None,
        ));
    }
    if removal == Removal::Delete {
        changes.push(Change::DeleteUser {
            user: user.id.clone(),
            email: user.email.clone(),
        });
    }

    let today = facts.account.users.get(&user.id).unwrap_or(user);
    let left_behind = LeftBehind::of(facts, projected, today, removal);
    let alike = facts.account.users_with_address(&today.email);
    let namesakes = alike
        .map(|user| user.id.clone())
        .filter(|id| *id != today.id);
    let leaver = Leaver {
        namesakes: namesakes.collect(),
        user: today.clone(),
        removal,
        holds: holdings(facts.account, today),
        leaves: left_behind.things,
        operation: OperationId::default(),
    };
    let made_at = facts.account.clock_lead.to_local(facts.now);
    Proposal {
        policy_edits: vec![leaver.listing(made_at, &facts.account.caller_name())],
        tasks: left_behind.tasks,
        leaver: Some(leaver),
        ..Proposal::of(changes)
    }
}

/// Everything that someone holds, in words: their own roles and memberships, each with what it
/// brings.
fn holdings(account: &Account, user: &User) -> Vec<String> {
    let held = |(scope, role): (&Scope, &Role)| {
        format!(
            "{} on {}",
            account.roles.name(role),
            account.scope_name(scope)
        )
    };
    let mut lines = Vec::new();
    for (scope, role) in &user.grants {
        let Scope::Team(id) = scope else {
            lines.push(held((scope, role)));
            continue;
        };
        let brings = match account.teams.get(id) {
            Some(team) if !team.grants.is_empty() => text::list(team.grants.iter().map(held)),
            _ => "nothing".into(),
        };
        let team = account.scope_name(scope);
        lines.push(format!(
            "{} of {team}, which holds {brings}",
            account.roles.name(role)
        ));
    }
    lines
}

/// What a fresh read shows of a leaver.
#[derive(Clone, Debug, Default)]
pub struct Remaining {
    /// In words.
    pub held: Vec<String>,
    /// Why they may hold more.
    pub doubt: Option<Unproven>,
}

impl Remaining {
    /// Whether their removal is verified.
    pub fn is_nothing(&self) -> bool {
        self.held.is_empty() && self.doubt.is_none()
    }

    pub fn lines(&self) -> Vec<String> {
        let doubt = self.doubt.iter().map(|why| format!("unknown: {why}"));
        self.held.iter().cloned().chain(doubt).collect()
    }
}

/// The leaver must have been asked for by id. If they are gone, no team or place can hide a role.
pub fn remaining_access(facts: Facts, leaver: &Leaver, protections: &Protections) -> Remaining {
    let account = facts.account;
    match leaver.find_in(account) {
        None => Remaining {
            held: Vec::new(),
            doubt: account.why_partial().map(Unproven::Partial),
        },
        Some(user) => Remaining {
            held: still_held(account, user, leaver, protections),
            doubt: facts.proven().err(),
        },
    }
}

fn still_held(
    account: &Account,
    user: &User,
    leaver: &Leaver,
    protections: &Protections,
) -> Vec<String> {
    let mut held = holdings(account, user);

    // An identity provider may suspend rather than delete. What it leaves in place is then its own
    // to clear.
    let has_direct_roles = user
        .grants
        .keys()
        .any(|scope| account.destination_of(scope).is_some());
    if protections.scim && user.suspended && !has_direct_roles {
        // Nothing says that suspension stops a personal API key.
        if user.has_api_key == Some(false) {
            return Vec::new();
        }
        let by_key = |held| format!("{held}, which an API key may use though they are suspended");
        return held.iter().map(by_key).collect();
    }
    if leaver.removal == Removal::Delete {
        held.push("a login: the user has not been deleted".to_owned());
    }
    held
}
