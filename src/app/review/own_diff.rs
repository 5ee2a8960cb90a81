//! The access diff of some operations by themselves, after those that come before them.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;

use super::Review;
use super::decisions::Decisions;
use crate::account::{Account, Level, Object, Shift, UserId, diff};
use crate::plan::{Change, OperationId};

#[derive(Debug, Default)]
pub struct OwnDiff {
    pub shifts: Vec<Shift>,
    pub kept: Vec<Kept>,
}

/// Access that stays at its level, and comes by another path afterwards.
#[derive(Debug)]
pub struct Kept {
    pub who: Object,
    pub destination: String,
    pub level: Level,
    pub through: String,
}

impl Decisions {
    pub fn own_diff(&self, ids: &[OperationId]) -> OwnDiff {
        let review = self.review();
        let own: BTreeSet<_> = ids.iter().copied().collect();
        let last = own.last().copied().unwrap_or_default();
        let going_ahead = self.going_ahead().map(|planned| planned.id);
        let earlier: BTreeSet<_> = going_ahead
            .filter(|id| *id < last && !own.contains(id))
            .collect();

        let mut earlier_changes = Vec::new();
        let mut own_changes = Vec::new();
        for (change, operations) in review.open_changes() {
            if !operations.is_disjoint(&earlier) {
                earlier_changes.push(change);
            } else if !operations.is_disjoint(&own) {
                own_changes.push(change);
            }
        }
        let concerned = concerned(&review.loaded.account, &own_changes);
        earlier_changes.retain(
            |change| !matches!(change.subject(), Object::User(id) if !concerned.contains(&id)),
        );

        let mut before = excerpt(
            &review.loaded.account,
            &concerned,
            earlier_changes.iter().chain(&own_changes),
        );
        project(&mut before, &earlier_changes, review.now);
        let mut after = before.clone();
        project(&mut after, &own_changes, review.now);
        OwnDiff {
            shifts: diff(&before, &after),
            kept: kept(&before, &after),
        }
    }
}

impl Review {
    /// What is yet to be written, requested or waited for, with the operations that want it.
    fn open_changes(&self) -> impl Iterator<Item = (Change, &BTreeSet<OperationId>)> {
        let plan = &self.plan;
        let writes = plan
            .changes
            .iter()
            .filter(|planned| !self.progress.is_settled(planned));
        let writes = writes.map(|planned| (&planned.change, &planned.operations));
        let requests = plan
            .tasks
            .iter()
            .filter_map(|task| Some((task.request()?, &task.operations)));
        let waiting = plan
            .waiting_changes
            .iter()
            .map(|waiting| (&waiting.change, &waiting.operations));
        let all = writes.chain(requests).chain(waiting);
        all.map(|(change, operations)| (self.progress.ids.resolve(change), operations))
    }
}

/// A creation may be the identity provider's, and so be listed after a write that needs it.
fn project(account: &mut Account, changes: &[Change], now: Timestamp) {
    for change in changes
        .iter()
        .sorted_by_key(|change| change.creates().is_none())
    {
        change.project(account, now);
    }
}

/// The people whom the changes name, and the members of the teams whose roles they change.
fn concerned(account: &Account, changes: &[Change]) -> BTreeSet<UserId> {
    let mut users = BTreeSet::new();
    for subject in changes.iter().map(Change::subject).unique() {
        if let Object::Team(team) = &subject {
            users.extend(account.members(team).map(|(user, _)| user.id.clone()));
        }
        if let Object::User(id) = subject {
            users.insert(id);
        }
    }
    users
}

/// The account without the other people, and without the connections that nothing names.
fn excerpt<'a>(
    account: &Account,
    users: &BTreeSet<UserId>,
    changes: impl Iterator<Item = &'a Change>,
) -> Account {
    let users = users.iter().filter_map(|id| account.users.get(id));
    let mut excerpt = Account {
        name: account.name.clone(),
        roles: account.roles.clone(),
        users: users.map(|user| (user.id.clone(), user.clone())).collect(),
        teams: account.teams.clone(),
        destinations: account.destinations.clone(),
        keys: account.keys.clone(),
        ..Account::default()
    };
    let mut named: Vec<_> = changes.flat_map(Change::mentions).collect();
    named.extend(
        excerpt
            .holders()
            .flat_map(|(_, grants)| grants.keys().map(Object::from)),
    );
    for object in named {
        if let Object::Connection(id) = object
            && let Some(connection) = account.connections.get(&id)
        {
            excerpt.connections.insert(id, connection.clone());
        }
    }
    excerpt
}

fn kept(before: &Account, after: &Account) -> Vec<Kept> {
    let mut kept = Vec::new();
    for (id, user) in after.users.iter() {
        let Some(old) = before.users.get(id) else {
            continue;
        };
        for (destination, has) in after.spread(&user.grants).0 {
            let Some(had) = before.reach(&old.grants, &destination) else {
                continue;
            };
            let lost_a_path = had.paths.iter().any(|path| !has.paths.contains(path));
            if let Some(path) = has
                .paths
                .first()
                .filter(|_| lost_a_path && had.level() == has.level())
            {
                kept.push(Kept {
                    who: Object::User(id.clone()),
                    destination: after.destination_name(&destination).to_owned(),
                    level: has.level(),
                    through: after.origin_of(path),
                });
            }
        }
    }
    kept
}
