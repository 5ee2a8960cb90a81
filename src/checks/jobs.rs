//! Whether people hold more than their jobs call for.

use std::borrow::Cow;

use itertools::Itertools;

use super::problem::Problem;
use crate::account::{
    ADMINISTRATOR, Account, BILLING, DESTINATION_CREATOR, DestinationId, Level, Reach, Role, Scope,
    User,
};
use crate::facts::Facts;
use crate::policy::{Environment, Job};
use crate::text;

/// What one person's job allows them.
pub struct Allowance<'a> {
    facts: Facts<'a>,
    user: &'a User,
    job_name: &'a str,
    job: &'a Job,
}

impl<'a> Allowance<'a> {
    pub fn of(facts: Facts<'a>, user: &'a User) -> Option<Self> {
        let job_name = facts.policy.job_of(user)?;
        let job = facts.policy.job(job_name)?;
        Some(Self {
            facts,
            user,
            job_name,
            job,
        })
    }

    /// The highest level that they may hold in a destination. `None` is no access at all.
    pub fn most(&self, id: &DestinationId) -> Option<Level> {
        let Facts {
            account, policy, ..
        } = self.facts;
        let mut most = self.job.level;
        if let Some(role) = &self.job.account_role {
            most = most.max(account.roles.level(role));
        }
        if self.is_own_domain(id) {
            most = most.max(self.job.in_own_domain);
        }
        if policy.label(account, id).environment() == Some(Environment::Dev) {
            most = most.max(self.job.on_dev);
        }
        most
    }

    fn is_own_domain(&self, id: &DestinationId) -> bool {
        let Facts {
            account, policy, ..
        } = self.facts;
        let note = policy.people.get(&self.user.email);
        let Some(domain) = note.and_then(|note| note.domain.as_deref()) else {
            return false;
        };
        let Some(destination) = account.destinations.get(id) else {
            return false;
        };
        text::slug(domain) == policy.domain(destination)
    }

    pub fn permits(&self, account_role: &Role) -> bool {
        let roles = &self.facts.account.roles;
        let Some(allowed) = &self.job.account_role else {
            return false;
        };
        roles.is(allowed, ADMINISTRATOR) || roles.same(Some(allowed), Some(account_role))
    }

    pub fn is_exceeded(&self) -> bool {
        self.problem().is_some()
    }

    /// What they hold beyond it or, failing that, where a custom role leaves that unknown.
    fn problem(&self) -> Option<Problem> {
        let account = self.facts.account;
        let mut excess = account
            .account_paths(self.user)
            .filter(|path| !self.permits(&path.role))
            .map(|path| account.describe_path(&path))
            .collect_vec();
        let mut unclear = Vec::new();
        for (id, reach) in self.facts.reaches(self.user) {
            let Some(destination) = account.destinations.get(&id) else {
                continue;
            };
            let most = self.most(&id);
            if exceeds(&reach, most) {
                excess.push(format!("{} on {}", describe(&reach), destination.name));
            } else if reach.level() == Level::Unknown && most < Some(Level::Manage) {
                unclear.push(&destination.name);
            }
        }

        if !excess.is_empty() {
            let held = text::list(excess);
            let message = format!("holds more than the job {} allows: {held}", self.job_name);
            return Some(Problem::user(self.user, message));
        }
        if !unclear.is_empty() {
            let message = format!("has a custom role on {}", text::list(unclear));
            return Some(Problem::user(self.user, message).unknown());
        }
        None
    }
}

/// Whether a reach is known to go beyond the level `most`, also by roles on single connections.
fn exceeds(reach: &Reach, most: Option<Level>) -> bool {
    if reach.known > most {
        return true;
    }
    if most.is_none() && !reach.connections.is_empty() {
        return true;
    }
    let changes_single_connections = reach.known < Some(Level::Create) && reach.can_change();
    changes_single_connections && most < Some(Level::Edit)
}

/// "view; manages 2 connections", or only "manages 2 connections" where that is all there is.
fn describe(reach: &Reach) -> String {
    if reach.level() == Level::Connections && !reach.connections.is_empty() {
        return reach.extras().join("; ");
    }
    reach.summary()
}

pub fn exceeded(facts: Facts) -> Vec<Problem> {
    facts
        .account
        .users
        .values()
        .filter_map(|user| Allowance::of(facts, user)?.problem())
        .collect()
}

pub fn end_dates(facts: Facts) -> Vec<Problem> {
    let policy = facts.policy;
    let mut problems = Vec::new();
    for user in facts.account.users.values() {
        let Some(note) = policy.people.get(&user.email) else {
            continue;
        };
        if let Some(last_day) = note.end_date {
            if last_day.0 < facts.today() {
                let message = format!("their last day was {last_day}");
                problems.push(Problem::leaver(user, message));
            }
        } else if let Some(job_name) = &note.job
            && policy.job(job_name).is_some_and(|job| job.needs_end_date)
            && !(user.grants.is_empty() && facts.has_left(user).is_some())
        {
            let message = format!("a {job_name} with no end date");
            problems.push(Problem::user(user, message));
        }
    }
    problems
}

pub fn unapproved_spenders(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let mut problems = Vec::new();
    for user in account.users.values() {
        if user.suspended || is_approved_to_create(facts, user) {
            continue;
        }
        if account.is_admin(user) || holds_account_role(account, user, BILLING) {
            continue;
        }
        // A role that is kept by a dated exception is approved until that date.
        let mut unapproved = Cow::Borrowed(user);
        for (id, _) in facts.kept_roles(user) {
            let grants = &mut unapproved.to_mut().grants;
            grants.remove(&Scope::Destination(id.clone()));
        }
        let places = places_to_create_in(account, &unapproved);
        if places.is_empty() {
            continue;
        }
        let message = format!(
            "can create connections in {}, cannot see the bill, and is not approved for it",
            text::list(places)
        );
        problems.push(Problem::user(user, message));
    }
    problems
}

/// Whether the written rule names them, their job or one of their teams.
fn is_approved_to_create(facts: Facts, user: &User) -> bool {
    let approved = &facts.policy.rules.create_connections;
    let is_approved = |name: &str| {
        approved
            .iter()
            .any(|entry| entry.trim().eq_ignore_ascii_case(name))
    };
    let mut teams = user
        .teams()
        .filter_map(|(id, _)| facts.account.teams.get(id));
    is_approved(&user.email)
        || facts.policy.job_of(user).is_some_and(is_approved)
        || teams.any(|team| is_approved(&team.name))
}

fn holds_account_role(account: &Account, user: &User, role: &str) -> bool {
    account
        .account_paths(user)
        .any(|path| account.roles.is(&path.role, role))
}

/// Where they can create connections, in words.
fn places_to_create_in(account: &Account, user: &User) -> Vec<String> {
    let can_create = |reach: &Reach| reach.known >= Some(Level::Create);
    let (by_destination, elsewhere) = account.spread(&user.grants);
    let mut places = Vec::new();
    if elsewhere.as_ref().is_some_and(can_create) {
        places.push("every destination".to_owned());
    } else {
        for (id, reach) in &by_destination {
            if can_create(reach) {
                places.push(account.destination_name(id).to_owned());
            }
        }
    }
    if holds_account_role(account, user, DESTINATION_CREATOR) {
        places.push("new destinations".to_owned());
    }
    places
}
