//! Reading back: whether one write landed, and whether a whole run did what its review showed.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::{
    account::{Account, Holder, Object, diff},
    fivetran::Part,
    plan::{Change, ChangeStatus, Expiry, Leaver, Removal},
    store::{Intent, Observed, Outcome},
};

/// The outcome of a write whose reply was lost, if `account` shows that it took effect.
pub fn landed(intent: &Intent, account: &Account, now: Timestamp) -> Option<Outcome> {
    let took_effect = match (&intent.change, &intent.before) {
        (Change::RotateKey { key, expiry, .. }, Observed::Key(before)) => {
            account.keys.get(key).is_some_and(|after| {
                // A rotation from no expiry to no expiry need leave no trace. It must never be repeated, so it counts.
                let invisible = *expiry == Expiry::Never && before.expires_at.is_none();
                invisible
                    || after.expires_at != before.expires_at
                    || after.updated_at != before.updated_at
            })
        }
        (change, _) => change.status(account, now) == ChangeStatus::Done,
    };
    took_effect.then(|| {
        if intent.change.sink().is_some() {
            Outcome::SecretLost
        } else {
            Outcome::Made
        }
    })
}

/// What to read again after a run.
pub fn parts<'a>(
    changes: &[Change],
    leavers: impl Iterator<Item = &'a Leaver>,
    account: &Account,
) -> BTreeSet<Part> {
    let mut parts: BTreeSet<_> = changes.iter().map(Part::showing).collect();
    for leaver in leavers {
        parts.insert(Part::Users);
        if leaver.removal == Removal::KeepUser || account.users.contains_key(&leaver.user.id) {
            parts.extend(Part::holdings(&Holder::User(leaver.user.id.clone())));
            parts.extend(account.teams.keys().cloned().map(Part::Members));
        }
    }
    parts
}

/// Where `actual` departs from `before` with `changes` made, for everyone and everything that they touch.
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
    for account in [&expected, actual] {
        let in_touched_team = account.users.values().filter(|user| {
            user.teams()
                .any(|(team, _)| touched.contains(&Object::Team(team.clone())))
        });
        touched.extend(
            in_touched_team
                .map(|user| Object::User(user.id.clone()))
                .collect::<Vec<_>>(),
        );
    }
    let shifts = diff(&expected, actual)
        .into_iter()
        .filter(|shift| touched.contains(&shift.who));
    let access = shifts.map(|shift| {
        format!(
            "{} on {}: the review showed {}, and Fivetran has {}",
            shift.name, shift.place_name, shift.before, shift.after
        )
    });
    let lasting = changes
        .iter()
        .filter(|change| change.status(&expected, now) == ChangeStatus::Done);
    let reversed = lasting.filter(|change| change.status(actual, now) != ChangeStatus::Done);
    access
        .chain(reversed.map(|change| format!("no longer so: {}", change.describe(&expected))))
        .collect()
}
