//! The access diff: who gains and loses what between two states of an account.

mod keys;
mod places;
mod shift;
mod users;

use foldhash::HashSet;
pub use keys::key_diff;
pub use shift::{Direction, Holding, Power, Shift, condense};
pub use users::user_diff;

use super::by_id::paired;
use super::{Account, TeamId, User};

/// Every shift from `before` to `after`, by name.
pub fn diff(before: &Account, after: &Account) -> Vec<Shift> {
    let same_destinations = before.destinations.keys().eq(after.destinations.keys());
    let teams = paired(before.teams.iter(), after.teams.iter());
    let changed_teams: HashSet<_> = teams
        .filter(|(_, old, new)| old.map(|team| &team.grants) != new.map(|team| &team.grants))
        .map(|(id, ..)| id)
        .collect();
    let mut shifts = Vec::new();
    for (_, old, new) in paired(before.users.iter(), after.users.iter()) {
        if let (Some(old), Some(new)) = (old, new)
            && same_destinations
            && holds_the_same(old, new, &changed_teams)
        {
            continue;
        }
        shifts.extend(user_diff(before, old, after, new));
    }
    for (_, old, new) in paired(before.keys.iter(), after.keys.iter()) {
        shifts.extend(key_diff(before, old, after, new));
    }
    shifts.sort_by(|a, b| a.name.cmp(&b.name));
    shifts
}

/// A quick test that spares working out the access of everyone whom nothing has touched.
fn holds_the_same(old: &User, new: &User, changed_teams: &HashSet<&TeamId>) -> bool {
    let is_shared = std::ptr::eq(old, new);
    let is_alike = is_shared || (old.grants == new.grants && old.suspended == new.suspended);
    is_alike && !old.teams().any(|(id, _)| changed_teams.contains(id))
}
