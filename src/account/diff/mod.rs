//! The access diff: who gains and loses what between two states of an account.

mod keys;
mod places;
mod shift;
mod users;

use itertools::Itertools;
pub use keys::key_diff;
pub use shift::{Direction, Holding, Power, Shift, condense};
pub use users::user_diff;

use super::{Account, User};

/// Every shift from `before` to `after`, by name.
pub fn diff(before: &Account, after: &Account) -> Vec<Shift> {
    let same_destinations = before.destinations.keys().eq(after.destinations.keys());
    let mut shifts = Vec::new();
    for id in before.users.keys().merge(after.users.keys()).dedup() {
        let old = before.users.get(id);
        let new = after.users.get(id);
        if let (Some(old), Some(new)) = (old, new)
            && same_destinations
            && holds_the_same(before, old, after, new)
        {
            continue;
        }
        shifts.extend(user_diff(before, old, after, new));
    }
    for id in before.keys.keys().merge(after.keys.keys()).dedup() {
        shifts.extend(key_diff(
            before,
            before.keys.get(id),
            after,
            after.keys.get(id),
        ));
    }
    shifts.sort_by(|a, b| a.name.cmp(&b.name));
    shifts
}

/// A quick test that spares working out the access of everyone whom nothing has touched.
fn holds_the_same(before: &Account, old: &User, after: &Account, new: &User) -> bool {
    if old.grants != new.grants || old.suspended != new.suspended {
        return false;
    }
    old.teams().all(|(id, _)| {
        let had = before.teams.get(id).map(|team| &team.grants);
        let has = after.teams.get(id).map(|team| &team.grants);
        had == has
    })
}
