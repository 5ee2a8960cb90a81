//! Reading back: whether one write landed, and whether a whole run did what its review showed.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::account::{Account, Holder, Object, Shift, diff};
use crate::fivetran::Part;
use crate::plan::{Change, ChangeStatus, Expiry, Leaver, Removal};
use crate::store::journal::History;
use crate::store::{Intent, Observed, Outcome, Run};

/// The outcome of a write whose reply was lost, if `account` shows that it took effect.
pub fn landed(
    intent: &Intent,
    account: &Account,
    history: &History,
    now: Timestamp,
) -> Option<Outcome> {
    let change = &intent.change;
    // A later run may have created something of the same name.
    if change
        .existing(account)
        .is_some_and(|id| history.created(&id))
    {
        return None;
    }
    if !took_effect(intent, account, now) {
        return None;
    }
    Some(match change.sink() {
        Some(_) => Outcome::SecretLost,
        None => Outcome::Made,
    })
}

fn took_effect(intent: &Intent, account: &Account, now: Timestamp) -> bool {
    let (Change::RotateKey { key, expiry, .. }, Observed::Key(before)) =
        (&intent.change, &intent.before)
    else {
        return intent.change.status(account, now) == ChangeStatus::Done;
    };
    let Some(after) = account.keys.get(key) else {
        return false;
    };
    // A rotation from no expiry to no expiry need leave no trace. It must never be repeated, so it
    // counts.
    let is_invisible = *expiry == Expiry::Never && before.expires_at.is_none();
    is_invisible || after.expires_at != before.expires_at || after.updated_at != before.updated_at
}

/// What a run has written, in order and with real ids. Writes in doubt count if they show.
pub fn landed_writes<'a>(
    run: &'a Run,
    history: &History,
    account: &Account,
    now: Timestamp,
) -> Vec<(&'a Intent, Change)> {
    let mut ids = run.progress.ids.clone();
    let mut writes = Vec::new();
    for (_, intent) in &run.intents {
        let outcome = run.outcome(intent.item);
        if outcome.is_none_or(Outcome::is_in_doubt)
            && landed(intent, account, history, now).is_some()
        {
            ids.learn(&intent.change, intent.change.existing(account));
        } else if !outcome.is_some_and(Outcome::is_written) {
            continue;
        }
        writes.push((intent, ids.resolve(&intent.change)));
    }
    writes
}

/// What to read again after a run.
pub fn parts<'a>(
    changes: &[Change],
    leavers: impl Iterator<Item = &'a Leaver>,
    account: &Account,
) -> BTreeSet<Part> {
    let mut parts: BTreeSet<_> = changes.iter().map(Part::showing).collect();
    let deleted: BTreeSet<_> = changes.iter().filter_map(Change::deletes).collect();
    let of_teams = changes.iter().filter(|change| {
        change
            .mentions()
            .iter()
            .all(|object| !deleted.contains(object))
    });
    parts.extend(of_teams.flat_map(Part::of_team_behind));
    for leaver in leavers {
        // The list shows whether they are back under a new id, and cannot prove them gone.
        parts.insert(Part::Users);
        parts.insert(Part::User(leaver.user.id.clone()));
        if leaver.removal == Removal::KeepUser || account.users.contains_key(&leaver.user.id) {
            parts.extend(Part::holdings(&Holder::User(leaver.user.id.clone())));
            parts.extend(account.teams.keys().cloned().map(Part::Members));
        }
    }
    parts
}

/// Where `actual` departs from `before` with `changes` made, for everyone and everything that they
/// touch.
pub fn differences(
    before: &Account,
    changes: &[Change],
    actual: &Account,
    now: Timestamp,
) -> Vec<String> {
    let mut expected = before.clone();
    for change in changes {
        if change.creates().is_none_or(|new| !expected.contains(&new)) {
            change.project(&mut expected, now);
        }
    }
    let mut touched: BTreeSet<Object> = changes.iter().flat_map(Change::mentions).collect();
    for user in expected.users.values().chain(actual.users.values()) {
        if user
            .teams()
            .any(|(team, _)| touched.contains(&Object::Team(team.clone())))
        {
            touched.insert(Object::User(user.id.clone()));
        }
    }

    let mut differences = Vec::new();
    for Shift {
        who,
        name,
        place_name,
        before,
        after,
        ..
    } in diff(&expected, actual)
    {
        if touched.contains(&who) {
            differences.push(format!(
                "{name} on {place_name}: the review showed {before}, and Fivetran has {after}"
            ));
        }
    }
    for change in changes {
        let is_so_in = |account| change.status(account, now) == ChangeStatus::Done;
        if is_so_in(&expected) && !is_so_in(actual) {
            differences.push(format!("no longer so: {}", change.describe(&expected)));
        }
    }
    differences
}
