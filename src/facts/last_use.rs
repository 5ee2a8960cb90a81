//! Whether someone has used a role. It is unknown unless the log proves it either way.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use itertools::Itertools;
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::Facts;
use crate::account::{DestinationId, Holder, Level, Path, Reach, Scope, User};
use crate::activity::{Changes, Uses};
use crate::text;

/// An older log says too little about the last days.
const OLDEST_LOG_DAYS: i64 = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum LastUse {
    Used(Changes),
    /// For so many days.
    Unused(u32),
    /// With the first day on which it can be known, if time alone will tell.
    Unknown(&'static str, Option<Date>),
}

impl fmt::Display for LastUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Used(Changes { last, count }) => {
                write!(
                    f,
                    "{}, the last on {last}",
                    text::count(*count as usize, "change")
                )
            }
            Self::Unused(days) => write!(f, "no change in {days} days"),
            Self::Unknown(why, None) => write!(f, "use unknown: {why}"),
            Self::Unknown(why, Some(day)) => write!(f, "use unknown until {day}: {why}"),
        }
    }
}

/// The log names people by address until October 2025, and by id since.
fn changes_by(
    table: &BTreeMap<String, BTreeMap<String, Changes>>,
    user: &User,
    place: &str,
) -> Option<Changes> {
    let names = [user.id.as_str().to_lowercase(), user.email.to_lowercase()];
    let found = names
        .iter()
        .dedup()
        .filter_map(|name| table.get(name)?.get(place));
    found.copied().reduce(Changes::and)
}

impl Facts<'_> {
    fn use_window(self) -> i64 {
        self.policy.thresholds.unused_days.min(3650).into()
    }

    pub fn use_window_start(self) -> Date {
        self.today().saturating_sub(self.use_window().days())
    }

    /// Why the log cannot show that nothing happened in a destination.
    fn gap_in_log(self, uses: &Uses, id: &DestinationId) -> Option<LastUse> {
        let start = self.use_window_start();
        let Some((days, last)) = uses
            .days
            .get(id.as_str())
            .and_then(|days| Some((days, *days.last()?)))
        else {
            return Some(LastUse::Unknown(
                "the log has nothing from this destination",
                None,
            ));
        };
        if last < self.today().saturating_sub(OLDEST_LOG_DAYS.days()) {
            return Some(LastUse::Unknown("the log is over five days old", None));
        }
        let back = last.series((-1).day()).take_while(|day| *day >= start);
        let missing = back.into_iter().find(|day| !days.contains(day))?;
        Some(LastUse::Unknown(
            "the log lacks some days",
            Some(missing.saturating_add((self.use_window() + 1).days())),
        ))
    }

    /// Of a role of this level that `people` have held since `since`. `None` without a log.
    fn use_by(
        self,
        people: &[&User],
        id: &DestinationId,
        level: Level,
        since: Option<Timestamp>,
    ) -> Option<LastUse> {
        let uses = self.inputs.uses.as_deref()?;
        let changes = |table, place| {
            let each = people
                .iter()
                .filter_map(|user| changes_by(table, user, place));
            each.reduce(Changes::and)
        };
        // One action may be in both tables, so they are not added up.
        let seen = [&uses.in_log, &uses.in_audit_trail].map(|table| changes(table, id.as_str()));
        if let Some(seen) = seen.into_iter().flatten().reduce(|a, b| Changes {
            last: a.last.max(b.last),
            count: a.count.max(b.count),
        }) {
            return Some(LastUse::Used(seen));
        }
        let start = self.use_window_start();
        let manages = level == Level::Manage;
        let unknown = |why| Some(LastUse::Unknown(why, None));
        if let Some(gap) = self.gap_in_log(uses, id) {
            return Some(gap);
        }
        if changes(&uses.in_log, "").is_some()
            || (manages && changes(&uses.in_audit_trail, "").is_some())
        {
            return unknown("some of their changes cannot be placed");
        }
        if manages && uses.audit_trail_begins.is_none_or(|day| day > start) {
            return unknown("only an audit trail of the whole time shows managing");
        }
        match since.map(text::day) {
            None => unknown("the role's age is not known"),
            Some(day) if day >= start => Some(LastUse::Unknown(
                "the role is new",
                Some(day.saturating_add((self.use_window() + 1).days())),
            )),
            Some(_) => Some(LastUse::Unused(self.policy.thresholds.unused_days)),
        }
    }

    /// Fivetran may keep a membership's date when its role is raised, so a run's later write
    /// counts.
    fn held_since(self, holder: Holder, scope: Scope) -> Option<Timestamp> {
        let began = self.account.granted_at(&holder, &scope)?;
        let written = self.inputs.recorded.roles.get(&(holder, scope));
        let written_at = written.map(|(at, _)| self.account.clock_lead.to_fivetran(*at));
        Some(began).max(written_at)
    }

    /// Of one person's or team's own role on a destination. `None` for a role that changes nothing.
    pub fn use_of_role(self, holder: &Holder, id: &DestinationId) -> Option<LastUse> {
        self.inputs.uses.as_ref()?;
        let account = self.account;
        let scope = Scope::Destination(id.clone());
        let level = account.roles.level(account.role_of(holder, &scope)?)?;
        if !level.is_known_to_change() {
            return None;
        }
        let people = match holder {
            Holder::User(user) => vec![account.users.get(user)?],
            Holder::Team(team) => account.members(team).map(|(user, _)| user).collect(),
        };
        self.use_by(&people, id, level, self.held_since(holder.clone(), scope))
    }

    /// Of all that someone can change in a destination. `None` if they can change nothing.
    pub fn use_of_reach(self, user: &User, id: &DestinationId, reach: &Reach) -> Option<LastUse> {
        let account = self.account;
        let level = reach.known.filter(|level| *level > Level::View)?;
        let open_since = |path: &Path| {
            let times = path
                .clone()
                .grants(&user.id)
                .into_iter()
                .map(|(holder, scope)| self.held_since(holder, scope));
            times.collect::<Option<Vec<_>>>()?.into_iter().max()
        };
        let giving = reach
            .paths
            .iter()
            .filter(|path| account.roles.level(&path.role) == Some(level));
        self.use_by(&[user], id, level, giving.filter_map(open_since).min())
    }

    /// Whether the log proves that someone has changed a destination, or that they have not.
    pub fn has_changed(self, user: &User, id: &DestinationId) -> Option<bool> {
        match self.use_by(&[user], id, Level::Edit, user.created_at)? {
            LastUse::Used(_) => Some(true),
            LastUse::Unused(_) => Some(false),
            LastUse::Unknown(..) => None,
        }
    }

    /// How many changes in a destination were made by nobody who is in the account.
    pub fn changes_by_strangers(self, id: &DestinationId) -> u64 {
        let account = self.account;
        let Some(uses) = &self.inputs.uses else {
            return 0;
        };
        let users = account
            .users
            .values()
            .flat_map(|user| [user.id.as_str(), &user.email]);
        let known: HashSet<_> = users
            .chain(account.keys.keys().map(|id| id.as_str()))
            .map(str::to_lowercase)
            .collect();
        let strangers = uses
            .in_log
            .iter()
            .filter(|(actor, _)| !known.contains(*actor));
        strangers
            .filter_map(|(_, places)| Some(places.get(id.as_str())?.count))
            .sum()
    }
}
