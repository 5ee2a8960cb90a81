//! Folding the changes of all operations into the fewest writes.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use crate::account::{Account, ConnectionId, Holder, KeyId, Object, Scope};
use crate::plan::{Change, ChangeStatus, OperationId, Protections};

/// A change on its way into a plan.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub change: Change,
    /// The operations that asked for it, in order.
    pub authors: Vec<OperationId>,
    /// The authors, and the operations that join a team which it sets up.
    pub operations: BTreeSet<OperationId>,
    /// It sets up a team that only exists to be joined.
    pub is_team_setup: bool,
}

/// Something that holds one value, so that only the last change to it counts.
#[derive(PartialEq, Eq, Hash)]
enum Setting {
    Role(Holder, Scope),
    KeyRules(KeyId),
    Paused(ConnectionId),
    Table(ConnectionId, String, String),
}

#[deny(clippy::wildcard_enum_match_arm)]
fn setting(change: &Change) -> Option<Setting> {
    match change.clone() {
        Change::Role { holder, scope, .. } => Some(Setting::Role(holder, scope)),
        Change::SetKeyRules { key, .. } => Some(Setting::KeyRules(key)),
        Change::SetPaused { connection, .. } => Some(Setting::Paused(connection)),
        Change::SetTable {
            connection,
            schema,
            table,
            ..
        } => Some(Setting::Table(connection, schema, table)),
        Change::CreateTeam { .. }
        | Change::EditTeam { .. }
        | Change::DeleteTeam { .. }
        | Change::InviteUser { .. }
        | Change::DeleteUser { .. }
        | Change::CreateKey { .. }
        | Change::RotateKey { .. }
        | Change::DeleteKey { .. }
        | Change::DeleteWebhook { .. }
        | Change::CreatePlatformConnector { .. }
        | Change::DeletePlatformConnector { .. } => None,
    }
}

/// The one change that goes from where `first` starts to where `last` ends.
fn fold(first: &Change, mut last: Change) -> Change {
    if let (Change::Role { from: start, .. }, Change::Role { from, .. }) = (first, &mut last) {
        from.clone_from(start);
    }
    if let (Change::SetKeyRules { from: start, .. }, Change::SetKeyRules { from, .. }) =
        (first, &mut last)
    {
        from.clone_from(start);
    }
    last
}

pub struct Merged {
    pub wanted: Vec<Wanted>,
    /// Each set of operations whose changes were folded together.
    pub ties: Vec<BTreeSet<OperationId>>,
}

/// Folds changes to the same setting into one, and drops those that cancel out.
pub fn merge(all: Vec<Wanted>, before: &Account, now: Timestamp) -> Merged {
    let mut wanted: Vec<Wanted> = Vec::new();
    let mut positions: HashMap<Setting, usize> = HashMap::new();
    for next in all {
        let Some(setting) = setting(&next.change) else {
            wanted.push(next);
            continue;
        };
        let position = *positions.entry(setting).or_insert(wanted.len());
        match wanted.get_mut(position) {
            None => wanted.push(next),
            Some(earlier) => {
                earlier.change = fold(&earlier.change, next.change);
                earlier.authors.extend(next.authors);
                earlier.operations.extend(next.operations);
            }
        }
    }
    let is_folded = |wanted: &Wanted| wanted.authors.len() > 1;
    let folded = wanted.iter().filter(|wanted| is_folded(wanted));
    let ties = folded.map(|wanted| wanted.operations.clone()).collect();
    wanted.retain(|wanted| {
        !is_folded(wanted) || wanted.change.status(before, now) != ChangeStatus::Done
    });
    Merged { wanted, ties }
}

/// Drops work that later changes make pointless: roles of people who are deleted, and teams that
/// would be set up only to be left empty.
pub fn prune(
    wanted: &mut Vec<Wanted>,
    before: &Account,
    after: &mut Account,
    protections: &Protections,
) {
    let members = after.members_by_team();
    let mut unused: HashSet<Object> = HashSet::new();
    for setup in wanted.iter().filter(|wanted| wanted.is_team_setup) {
        if let Change::CreateTeam { team, .. } = &setup.change
            && !members.contains_key(team)
        {
            unused.insert(setup.change.subject());
        }
    }
    after
        .teams
        .retain(|id, _| !unused.contains(&Object::Team(id.clone())));
    wanted.retain(|Wanted { change, .. }| {
        if change
            .mentions()
            .iter()
            .any(|object| unused.contains(object))
        {
            return false;
        }
        if let Change::Role {
            holder: Holder::User(id),
            to,
            ..
        } = change
            && before.users.contains_key(id)
            && !after.users.contains_key(id)
        {
            // Under SCIM the deletion is someone else's job and may take days, so what can be
            // revoked now still is.
            return protections.scim && to.is_none() && !change.belongs_to_idp();
        }
        true
    });
}
