//! The account at a glance, for Home and `status`: its figures, its cost, and what is due.

use itertools::Itertools;

use super::{OpenTask, open_tasks};
use crate::access_review::{AccessReview, Phase};
use crate::account::{Account, Source};
use crate::checks::ACCESS_REVIEW;
use crate::cost::{Cents, Statement};
use crate::facts::Facts;
use crate::store::journal::History;
use crate::text;

/// How far ahead an expiry is worth a mention.
const DAYS_AHEAD: i64 = 30;

/// People first, then places, then teams and keys.
pub fn figures(account: &Account) -> [String; 4] {
    let count = |source, number, noun: &str| {
        if account.has(source) {
            text::count(number, noun)
        } else {
            format!("{noun}s unknown")
        }
    };
    let users = count(Source::Users, account.users.len(), "user");
    // A team can make its members administrators.
    let for_admins = [Source::Users, Source::Teams]
        .into_iter()
        .find(|source| !account.has(*source));
    let admins = count(
        for_admins.unwrap_or(Source::Members),
        account.admins().count(),
        "admin",
    );
    let teams = count(Source::Teams, account.teams.len(), "team");
    let keys = count(Source::Keys, account.keys.len(), "key");
    [
        format!("{users}, {admins}"),
        count(
            Source::Destinations,
            account.destinations.len(),
            "destination",
        ),
        count(Source::Connections, account.connections.len(), "connection"),
        format!("{teams}, {keys}"),
    ]
}

pub struct CostGlance {
    /// Oldest first.
    pub months: Vec<Cents>,
    pub lines: Vec<String>,
}

impl CostGlance {
    /// `None` without any usage.
    pub fn of(statements: &[Statement]) -> Option<Self> {
        let (latest, earlier) = statements.split_last()?;
        let month = latest.month.first_day().strftime("%b");
        let mut lines = vec![format!("{} in {month}", latest.figures.usd.short())];

        let whole_month = match latest.days_so_far {
            Some(_) => latest
                .figures
                .month_end
                .map(|end| (end, format!("heading for {}", end.short()))),
            None => Some((latest.figures.usd, "the whole month".to_owned())),
        };
        if let Some((usd, mut line)) = whole_month {
            if let Some(percent) = earlier
                .last()
                .and_then(|before| usd.percent_of(before.figures.usd))
            {
                line += &format!(", {:+}%", percent - 100);
            }
            lines.push(line);
        }
        if let Some(top) = latest.connections().max_by_key(|line| line.figures.usd)
            && let Some(share) = top.figures.usd.percent_of(latest.figures.usd)
        {
            lines.push(format!("{} is {share}% of it", top.stream.connection));
        }
        let months = statements
            .iter()
            .map(|statement| statement.figures.usd)
            .collect();
        Some(Self { months, lines })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DueKind {
    Run,
    Tasks,
    Grant,
    Key,
    Review,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Due {
    pub kind: DueKind,
    pub what: String,
    pub is_late: bool,
}

/// What is late comes first.
pub fn due(facts: Facts, history: &History, reviews: &[AccessReview]) -> Vec<Due> {
    let mut due = Vec::new();
    for run in history.runs.iter().filter(|run| run.is_interrupted()) {
        due.push(Due {
            kind: DueKind::Run,
            what: if run.is_own {
                format!("Run {} is unfinished", run.number)
            } else {
                format!("Run {} of {} is unfinished", run.number, run.by)
            },
            is_late: true,
        });
    }
    due.extend(tasks(facts, &open_tasks(&history.runs)));
    for grant in facts.policy.temporary_grants(facts.account) {
        let who = facts.account.short_name(&(&grant.holder).into());
        let place = facts.account.scope_name(&grant.scope);
        let is_late = grant.until <= facts.now;
        let time_left = if is_late {
            "overdue".to_owned()
        } else {
            grant.time_left(facts.now)
        };
        due.push(Due {
            kind: DueKind::Grant,
            what: format!("{who} on {place}: {time_left}"),
            is_late,
        });
    }
    due.extend(expiring_keys(facts));
    due.push(
        reviews
            .last()
            .and_then(review_under_way)
            .unwrap_or_else(|| access_review(facts)),
    );
    due.sort_by_key(|due| !due.is_late);
    due
}

fn in_days(days: i64) -> String {
    match days {
        ..=0 => "today".into(),
        _ => format!("in {}", text::count(days as usize, "day")),
    }
}

fn tasks(facts: Facts, open: &[OpenTask]) -> Option<Due> {
    let is_late = |open: &&OpenTask| open.task.due.is_some_and(|day| day < facts.today());
    let late = open.iter().filter(is_late).count();
    let mut what = text::count(open.len(), "manual task");
    if late > 0 {
        what += &format!(", {late} late");
    }
    (!open.is_empty()).then_some(Due {
        kind: DueKind::Tasks,
        what,
        is_late: late > 0,
    })
}

fn expiring_keys(facts: Facts) -> Vec<Due> {
    let live = facts
        .account
        .keys
        .values()
        .filter(|key| !key.is_expired(facts.now));
    let mut due = Vec::new();
    for key in live.sorted_by_key(|key| key.expires_at) {
        if let Some(end) = key.expires_at
            && text::days(facts.now, end) <= DAYS_AHEAD
        {
            due.push(Due {
                kind: DueKind::Key,
                what: format!(
                    "Key {} expires {}",
                    key.name,
                    in_days(text::days(facts.now, end))
                ),
                is_late: false,
            });
        }
    }
    due
}

fn review_under_way(review: &AccessReview) -> Option<Due> {
    let what = match review.phase() {
        Phase::Open => format!(
            "Access review: {} undecided",
            text::count(review.count(None), "row")
        ),
        Phase::AwaitingRemovals => format!(
            "Access review: {} to make",
            text::count(review.awaiting_removal().count(), "removal")
        ),
        Phase::Complete => return None,
    };
    Some(Due {
        kind: DueKind::Review,
        what,
        is_late: review.phase() == Phase::AwaitingRemovals,
    })
}

fn access_review(facts: Facts) -> Due {
    let policy = facts.policy;
    let last = policy
        .attestations
        .get(ACCESS_REVIEW)
        .map(|review| review.date);
    let interval = i64::from(policy.thresholds.review_days);
    let days_left = last
        .or(policy.adopted)
        .map(|since| interval - since.days_before(facts.now));
    Due {
        kind: DueKind::Review,
        what: match days_left {
            None => "No access review yet".into(),
            Some(..0) => "Access review overdue".into(),
            Some(days) => format!("Access review {}", in_days(days)),
        },
        is_late: days_left.is_some_and(i64::is_negative),
    }
}
