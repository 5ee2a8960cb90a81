//! Everything that differs between two readings of an account, in words of access.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::{Account, Direction, Grants, Holder, Object, Path, Scope, Shift, Source, diff};
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// `user`, `key`, `team`, `destination`, `connection` or `account`.
    pub kind: &'static str,
    pub subject: String,
    pub change: String,
}

struct Sides<'a> {
    before: &'a Account,
    after: &'a Account,
}

/// Each thing on either side, with what it is on each.
fn paired<'a, K: Ord, V>(
    before: &'a BTreeMap<K, V>,
    after: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    before
        .keys()
        .merge(after.keys())
        .dedup()
        .map(|id| (id, before.get(id), after.get(id)))
}

/// The ways in which someone gets to a place: "through team growth", "directly".
fn ways(account: &Account, shift: &Shift) -> BTreeSet<String> {
    let Some(user) = (if let Object::User(id) = &shift.who {
        account.users.get(id)
    } else {
        None
    }) else {
        return BTreeSet::new();
    };
    let paths = match &shift.place {
        Object::Destination(id) => account
            .reach(&user.grants, id)
            .map(|reach| reach.paths)
            .unwrap_or_default(),
        Object::Connection(id) => account
            .paths(&user.grants)
            .filter(|path| path.scope == Scope::Connection(id.clone()))
            .collect(),
        Object::Account => account.account_paths(user).collect(),
        _ => Vec::new(),
    };
    let is_relevant = |path: &Path| {
        matches!(path.scope, Scope::Connection(_)) == matches!(shift.place, Object::Connection(_))
    };
    let way = |path: Path| match (path.team, &path.scope, &shift.place) {
        (Some(team), ..) => format!("through team {}", account.name_of(&Object::Team(team))),
        (None, Scope::Account, Object::Destination(_)) => {
            format!("as {}", account.roles.name(&path.role))
        }
        _ => "directly".into(),
    };
    paths.into_iter().filter(is_relevant).map(way).collect()
}

impl Sides<'_> {
    fn name(&self, object: &Object) -> String {
        if self.after.contains(object) {
            self.after
        } else {
            self.before
        }
        .name_of(object)
    }

    fn sentence(&self, shift: &Shift) -> String {
        let Shift {
            before,
            after,
            place_name: place,
            ..
        } = shift;
        let (had, has) = (ways(self.before, shift), ways(self.after, shift));
        let how = |ways: BTreeSet<String>, all: &BTreeSet<String>| {
            if ways.is_empty() { all } else { &ways }
                .iter()
                .map(|way| format!(" {way}"))
                .join(" and")
        };
        let (gained, lost) = (how(&has - &had, &has), how(&had - &has, &had));
        let sentence = match (before.as_str(), after.as_str()) {
            ("no user", _) => format!("was added, with {after}"),
            ("no key", _) => format!("was created, with {after}"),
            (_, "no user" | "no key") => "was deleted".into(),
            ("none" | "no account role", _) if shift.direction == Direction::Gains => {
                format!("gained {after} on {place}{gained}")
            }
            (_, "none" | "no account role")
                if shift.direction == Direction::Loses && !lost.is_empty() =>
            {
                format!("lost {before} on {place}, held{lost}")
            }
            (_, "none") => format!("lost {before} on {place}"),
            _ => format!("went from {before} to {after} on {place}{gained}"),
        };
        shift
            .lake
            .iter()
            .fold(sentence, |sentence, lake| format!("{sentence}, and {lake}"))
    }

    /// How the roles in someone's own name differ.
    fn regrants(&self, holder: &Holder) -> Vec<String> {
        let (nothing, roles) = (Grants::new(), &self.after.roles);
        let held = paired(
            self.before.grants(holder).unwrap_or(&nothing),
            self.after.grants(holder).unwrap_or(&nothing),
        );
        let lines =
            held.filter(|(_, old, new)| !roles.same(*old, *new))
                .map(|(scope, old, new)| {
                    let place = if self.after.contains(&scope.into()) {
                        self.after
                    } else {
                        self.before
                    }
                    .scope_name(scope);
                    match (
                        old.map(|role| roles.name(role)),
                        new.map(|role| roles.name(role)),
                    ) {
                        (Some(old), Some(new)) => format!("has {new} in place of {old} on {place}"),
                        (None, new) => format!("was given {} on {place}", new.unwrap_or_default()),
                        (Some(old), None) => format!("no longer has {old} on {place}"),
                    }
                });
        lines.collect()
    }
}

/// How something came, went or was renamed.
fn existence(old: Option<&String>, new: Option<&String>) -> Option<String> {
    match (old, new) {
        (None, _) => Some("was created".into()),
        (_, None) => Some("was deleted".into()),
        (Some(old), new) => (Some(old) != new).then(|| format!("was renamed from {old}")),
    }
}

/// What only one side could read is left out, and never taken for created or deleted.
pub fn differences(before: &Account, after: &Account) -> Vec<Difference> {
    let (sides, both) = (Sides { before, after }, |source| {
        before.has(source) && after.has(source)
    });
    let mut found = Vec::new();
    let mut note = |kind, object: Object, changes: Vec<String>| {
        found.extend(changes.into_iter().map(|change| Difference {
            kind,
            subject: sides.name(&object),
            change,
        }));
    };
    let mut shifts = diff(before, after)
        .into_iter()
        .into_group_map_by(|shift| shift.who.clone());
    let mut sentences = |object: &Object| {
        shifts
            .remove(object)
            .into_iter()
            .flatten()
            .map(|shift| sides.sentence(&shift))
            .collect_vec()
    };
    for (id, old, new) in paired(&before.users, &after.users) {
        let (object, mut changes) = (
            Object::User(id.clone()),
            sentences(&Object::User(id.clone())),
        );
        if changes.is_empty() {
            changes = sides
                .regrants(&Holder::User(id.clone()))
                .into_iter()
                .map(|line| format!("{line}, which changes no access"))
                .collect();
        }
        if let (Some(old), Some(new)) = (old, new) {
            let news = [
                (old.invited && !new.invited, "accepted the invitation"),
                (
                    (old.has_api_key, new.has_api_key) == (Some(false), Some(true)),
                    "now has a personal API key",
                ),
            ];
            changes.extend(
                news.into_iter()
                    .filter(|(happened, _)| *happened)
                    .map(|(_, what)| what.to_owned()),
            );
            changes.extend(existence(Some(&old.email), Some(&new.email)));
        }
        note("user", object, changes);
    }
    for (id, old, new) in paired(&before.keys, &after.keys).filter(|_| both(Source::Keys)) {
        let renewed = old
            .zip(new)
            .filter(|(old, new)| old.expires_at != new.expires_at)
            .map(|(old, new)| format!("now expires {}, and not {}", new.expiry(), old.expiry()));
        note(
            "key",
            Object::Key(id.clone()),
            sentences(&Object::Key(id.clone()))
                .into_iter()
                .chain(renewed)
                .collect(),
        );
    }
    for (id, old, new) in paired(&before.teams, &after.teams) {
        let regrants = new
            .map(|_| sides.regrants(&Holder::Team(id.clone())))
            .unwrap_or_default();
        note(
            "team",
            Object::Team(id.clone()),
            existence(old.map(|team| &team.name), new.map(|team| &team.name))
                .into_iter()
                .chain(regrants)
                .collect(),
        );
    }
    for (id, old, new) in paired(&before.destinations, &after.destinations) {
        let moved = old
            .zip(new)
            .filter(|(old, new)| both(Source::Settings) && old.database() != new.database());
        let moved = moved.map(|(_, new)| {
            format!(
                "now writes to {}",
                new.database().as_deref().unwrap_or("another place")
            )
        });
        note(
            "destination",
            Object::Destination(id.clone()),
            existence(old.map(|found| &found.name), new.map(|found| &found.name))
                .into_iter()
                .chain(moved)
                .collect(),
        );
    }
    for (id, old, new) in paired(&before.connections, &after.connections) {
        let changes = match (old, new) {
            (None, Some(new)) => vec![format!("was created by {}", after.creator(new))],
            (Some(old), Some(new)) => {
                let paused = (old.paused != new.paused).then(|| {
                    if new.paused {
                        "was paused"
                    } else {
                        "was resumed"
                    }
                    .to_owned()
                });
                let [was, is] = [old, new].map(|found| found.schema.as_ref()?.on_change.as_ref());
                let policy = was.zip(is).filter(|(was, is)| was != is).map(|(was, is)| {
                    format!("has the schema change policy {is} in place of {was}")
                });
                paused.into_iter().chain(policy).collect()
            }
            (_, None) => vec!["was deleted".into()],
        };
        note("connection", Object::Connection(id.clone()), changes);
    }
    let outlets = |account: &Account| -> BTreeSet<String> {
        let hooks = account
            .webhooks
            .iter()
            .filter(|_| both(Source::Webhooks))
            .map(|hook| format!("the webhook {} to {}", hook.id, hook.host));
        let logs = account
            .log_services
            .iter()
            .filter(|log| log.enabled && both(Source::LogServices));
        hooks
            .chain(logs.map(|log| {
                format!(
                    "log export to {} for {}",
                    log.service,
                    log.destination
                        .as_ref()
                        .map_or("the account", |id| account.destination_name(id))
                )
            }))
            .collect()
    };
    let (had, has) = (outlets(before), outlets(after));
    let outlets = [("gained", &has - &had), ("lost", &had - &has)]
        .into_iter()
        .filter(|(_, outlets)| !outlets.is_empty());
    note(
        "account",
        Object::Account,
        outlets
            .map(|(verb, outlets)| format!("{verb} {}", text::list(outlets)))
            .collect(),
    );
    found
}
