//! Everything that differs between two readings of an account, in words of access.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::Serialize;

use super::by_id::paired;
use super::{
    Account, Connection, Direction, Grants, Holder, Holding, Object, Path, Scope, Shift, Source,
    diff,
};
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// `user`, `key`, `team`, `destination`, `connection`, `role` or `account`.
    pub kind: &'static str,
    pub subject: String,
    pub change: String,
}

/// What only one side could read is left out, and never taken for created or deleted.
pub fn differences(before: &Account, after: &Account) -> Vec<Difference> {
    let shifts = diff(before, after)
        .into_iter()
        .into_group_map_by(|shift| shift.who.clone());
    let mut comparison = Comparison {
        before,
        after,
        shifts,
        differences: Vec::new(),
    };
    comparison.users();
    comparison.keys();
    comparison.teams();
    comparison.destinations();
    comparison.connections();
    comparison.outlets();
    comparison.differences
}

struct Comparison<'a> {
    before: &'a Account,
    after: &'a Account,
    /// The access diff, by person or key.
    shifts: HashMap<Object, Vec<Shift>>,
    differences: Vec<Difference>,
}

impl Comparison<'_> {
    fn both_have(&self, source: Source) -> bool {
        self.before.has(source) && self.after.has(source)
    }

    /// The side that can name something: the later one, unless it is gone by then.
    fn knowing(&self, object: &Object) -> &Account {
        if self.after.contains(object) {
            self.after
        } else {
            self.before
        }
    }

    fn add(&mut self, object: &Object, changes: impl IntoIterator<Item = String>) {
        let kind = match object {
            Object::Account => "account",
            Object::User(_) => "user",
            Object::Team(_) => "team",
            Object::Destination(_) => "destination",
            Object::Connection(_) => "connection",
            Object::Key(_) => "key",
            Object::Role(_) => "role",
            Object::Webhook(_) => "webhook",
        };
        for change in changes {
            let subject = self.knowing(object).name_of(object);
            self.differences.push(Difference {
                kind,
                subject,
                change,
            });
        }
    }

    fn users(&mut self) {
        for (id, old, new) in paired(self.before.users.iter(), self.after.users.iter()) {
            let object = Object::User(id.clone());
            let mut changes = self.access_changes(&object);
            if changes.is_empty() {
                for change in self.role_changes(&Holder::User(id.clone())) {
                    changes.push(format!("{change}, which changes no access"));
                }
            }
            changes.extend(self.silent_coming_or_going(&object));
            if let (Some(old), Some(new)) = (old, new) {
                if old.invited && !new.invited {
                    changes.push("accepted the invitation".into());
                }
                if old.has_api_key == Some(false) && new.has_api_key == Some(true) {
                    changes.push("now has a personal API key".into());
                }
                changes.extend(existence(Some(&old.email), Some(&new.email)));
            }
            self.add(&object, changes);
        }
    }

    fn keys(&mut self) {
        if !self.both_have(Source::Keys) {
            return;
        }
        for (id, old, new) in paired(self.before.keys.iter(), self.after.keys.iter()) {
            let object = Object::Key(id.clone());
            let mut changes = self.access_changes(&object);
            changes.extend(self.silent_coming_or_going(&object));
            if let (Some(old), Some(new)) = (old, new)
                && old.expires_at != new.expires_at
            {
                changes.push(format!(
                    "now expires {}, and not {}",
                    new.expiry(),
                    old.expiry()
                ));
            }
            self.add(&object, changes);
        }
    }

    fn teams(&mut self) {
        for (id, old, new) in paired(self.before.teams.iter(), self.after.teams.iter()) {
            let object = Object::Team(id.clone());
            self.add(
                &object,
                existence(old.map(|team| &team.name), new.map(|team| &team.name)),
            );
            if new.is_some() {
                self.add(&object, self.role_changes(&Holder::Team(id.clone())));
            }
        }
    }

    fn destinations(&mut self) {
        for (id, old, new) in paired(
            self.before.destinations.iter(),
            self.after.destinations.iter(),
        ) {
            let object = Object::Destination(id.clone());
            self.add(
                &object,
                existence(old.map(|old| &old.name), new.map(|new| &new.name)),
            );
            if let (Some(old), Some(new)) = (old, new)
                && self.both_have(Source::Settings)
                && old.database() != new.database()
            {
                let database = new.database().unwrap_or("another place".into());
                self.add(&object, [format!("now writes to {database}")]);
            }
        }
    }

    fn connections(&mut self) {
        for (id, old, new) in paired(
            self.before.connections.iter(),
            self.after.connections.iter(),
        ) {
            let changes = match (old, new) {
                (None, Some(new)) => vec![format!("was created by {}", self.after.creator(new))],
                (Some(old), Some(new)) => connection_changes(old, new),
                (_, None) => vec!["was deleted".into()],
            };
            self.add(&Object::Connection(id.clone()), changes);
        }
    }

    /// Webhooks and log exports: the ways in which events leave the account.
    fn outlets(&mut self) {
        let had = self.outlets_of(self.before);
        let has = self.outlets_of(self.after);
        for (verb, outlets) in [("gained", &has - &had), ("lost", &had - &has)] {
            if outlets.is_empty() {
                continue;
            }
            let names = outlets.iter().map(|outlet| self.outlet_name(outlet));
            self.add(&Object::Account, [format!("{verb} {}", text::list(names))]);
        }
    }

    fn outlets_of<'a>(&self, account: &'a Account) -> BTreeSet<Outlet<'a>> {
        let mut outlets = BTreeSet::new();
        if self.both_have(Source::Webhooks) {
            for hook in &account.webhooks {
                outlets.insert(Outlet::Webhook {
                    id: hook.id.as_str(),
                    host: &hook.host,
                });
            }
        }
        if self.both_have(Source::LogServices) {
            for log in account.log_services.iter().filter(|log| log.enabled) {
                let covers = log
                    .destination
                    .clone()
                    .map_or(Scope::Account, Scope::Destination);
                outlets.insert(Outlet::LogExport {
                    service: &log.service,
                    covers,
                });
            }
        }
        outlets
    }

    fn outlet_name(&self, outlet: &Outlet) -> String {
        match outlet {
            Outlet::Webhook { id, host } => format!("the webhook {id} to {host}"),
            Outlet::LogExport { service, covers } => {
                let place = self.knowing(&covers.into()).scope_name(covers);
                format!("log export to {service} for {place}")
            }
        }
    }

    /// Of a user or key that could do nothing, and so is not in the access diff.
    fn silent_coming_or_going(&self, who: &Object) -> Option<String> {
        let mut shifts = self.shifts.get(who).into_iter().flatten();
        if shifts.any(Shift::comes_or_goes) {
            return None;
        }
        if !self.after.contains(who) {
            return Some("was deleted".into());
        }
        (!self.before.contains(who)).then(|| "was added".into())
    }

    fn access_changes(&self, who: &Object) -> Vec<String> {
        let mut sentences = Vec::new();
        for shift in self.shifts.get(who).into_iter().flatten() {
            let sentence = self.sentence(shift);
            sentences.push(match &shift.lake {
                Some(lake) => format!("{sentence}, and {lake}"),
                None => sentence,
            });
        }
        sentences
    }

    fn sentence(&self, shift: &Shift) -> String {
        let Shift {
            before,
            after,
            place_name: place,
            ..
        } = shift;
        let old_ways = ways(self.before, shift);
        let new_ways = ways(self.after, shift);
        let gained = distinct_ways(&new_ways, &old_ways);
        let lost = distinct_ways(&old_ways, &new_ways);
        match (shift.had, shift.has) {
            (Holding::Absent, _) if matches!(shift.who, Object::Key(_)) => {
                format!("was created, with {after}")
            }
            (Holding::Absent, _) => format!("was added, with {after}"),
            (_, Holding::Absent) => "was deleted".into(),
            (Holding::Nothing, _) if shift.direction == Direction::Gains => {
                format!("gained {after} on {place}{gained}")
            }
            (_, Holding::Nothing) if shift.direction == Direction::Loses => {
                let held = if lost.is_empty() { "" } else { ", held" };
                format!("lost {before} on {place}{held}{lost}")
            }
            _ => format!("went from {before} to {after} on {place}{gained}"),
        }
    }

    /// How the direct roles of a user or team differ.
    fn role_changes(&self, holder: &Holder) -> Vec<String> {
        let nothing = Grants::new();
        let had = self.before.grants(holder).unwrap_or(&nothing);
        let has = self.after.grants(holder).unwrap_or(&nothing);
        let roles = &self.after.roles;
        let mut changes = Vec::new();
        for (scope, old, new) in paired(had.iter(), has.iter()) {
            if roles.same(old, new) {
                continue;
            }
            let place = self.knowing(&scope.into()).scope_name(scope);
            let new = new.map(|role| roles.name(role));
            changes.push(match (old.map(|role| roles.name(role)), new) {
                (Some(old), Some(new)) => format!("has {new} in place of {old} on {place}"),
                (Some(old), None) => format!("no longer has {old} on {place}"),
                (None, new) => format!("was given {} on {place}", new.unwrap_or_default()),
            });
        }
        changes
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Outlet<'a> {
    LogExport { service: &'a str, covers: Scope },
    Webhook { id: &'a str, host: &'a str },
}

/// How something came, went or was renamed.
fn existence(old_name: Option<&String>, new_name: Option<&String>) -> Option<String> {
    match (old_name, new_name) {
        (None, _) => Some("was created".into()),
        (_, None) => Some("was deleted".into()),
        (Some(old), Some(new)) => (old != new).then(|| format!("was renamed from {old}")),
    }
}

fn connection_changes(old: &Connection, new: &Connection) -> Vec<String> {
    let mut changes = Vec::new();
    if old.paused != new.paused {
        changes.push(
            if new.paused {
                "was paused"
            } else {
                "was resumed"
            }
            .to_owned(),
        );
    }
    let old_policy = old
        .schema
        .as_ref()
        .and_then(|schema| schema.on_change.as_ref());
    let new_policy = new
        .schema
        .as_ref()
        .and_then(|schema| schema.on_change.as_ref());
    if let (Some(was), Some(is)) = (old_policy, new_policy)
        && was != is
    {
        changes.push(format!(
            "has the schema change policy {is} in place of {was}"
        ));
    }
    changes
}

/// The ways in which someone gets to the place of a shift: "through team growth", "directly".
fn ways(account: &Account, shift: &Shift) -> BTreeSet<String> {
    let Object::User(id) = &shift.who else {
        return BTreeSet::new();
    };
    let Some(user) = account.users.get(id) else {
        return BTreeSet::new();
    };
    let leads_there = |path: &Path| match &shift.place {
        Object::Destination(_) if path.scope == Scope::Account => {
            account.roles.level(&path.role).is_some()
        }
        place => Object::from(&path.scope) == *place,
    };
    let way = |path: Path| match path.team {
        Some(team) => format!("through team {}", account.name_of(&Object::Team(team))),
        None if Object::from(&path.scope) == shift.place => "directly".into(),
        None => format!("as {}", account.roles.name(&path.role)),
    };
    account
        .paths(&user.grants)
        .filter(leads_there)
        .map(way)
        .collect()
}

/// Those of `ways` that are not among `others` or, if there are none, all of them.
fn distinct_ways(ways: &BTreeSet<String>, others: &BTreeSet<String>) -> String {
    let distinct = ways - others;
    let shown = if distinct.is_empty() { ways } else { &distinct };
    shown.iter().map(|way| format!(" {way}")).join(" and")
}
