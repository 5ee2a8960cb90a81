//! The Platform Connector's tables for a story, as someone would export them: a year of usage, and the changes.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp, ToSpan, civil::Date};
use serde_json::{Map, Value, json};

use super::story::{Connection, Story};

/// The data stops where the demo's Platform Connector was paused.
const LAST_SYNC: i64 = 6;
const FREE_DAYS: i64 = 14;

type Rows = Vec<Vec<String>>;

struct Teller<'a> {
    story: &'a Story,
    now: Timestamp,
}

/// Each file's name and rows, the header first.
pub fn exports(story: &str, now: Timestamp) -> Result<Vec<(&'static str, Rows)>, String> {
    let story = toml::from_str(story).map_err(|error| error.to_string())?;
    let teller = Teller { story: &story, now };
    let (usage, bill) = teller.usage();
    let connections = teller.connections().map(|(group, name, _)| {
        vec![
            format!("c_{group}_{name}"),
            name.clone(),
            format!("g_{group}"),
        ]
    });
    let table = |header: &str, rows: Rows| {
        [header.split(' ').map(String::from).collect()]
            .into_iter()
            .chain(rows)
            .collect()
    };
    Ok(vec![
        (
            "incremental_mar.csv",
            table(
                "measured_date destination_id connection_name schema_name table_name free_type incremental_rows",
                usage,
            ),
        ),
        (
            "usage_cost.csv",
            table("measured_month destination_id amount", bill),
        ),
        (
            "connection.csv",
            table(
                "connection_id connection_name destination_id",
                connections.collect(),
            ),
        ),
        (
            "user.csv",
            table(
                "id email",
                vec![vec!["u_former".into(), teller.address("former")]],
            ),
        ),
        (
            "log.csv",
            table(
                "time_stamp connection_id message_event message_data",
                teller.log(),
            ),
        ),
        (
            "audit_trail.csv",
            table(
                "captured_at user_id action interaction_method primary_resource_type primary_resource_id old_values new_values",
                teller.audit(),
            ),
        ),
    ])
}

impl Teller<'_> {
    fn connections(&self) -> impl Iterator<Item = (&String, &String, &Connection)> {
        self.story.destinations.iter().flat_map(|(group, found)| {
            found
                .connections
                .iter()
                .map(move |(name, connection)| (group, name, connection))
        })
    }

    fn ago(&self, days: i64) -> Timestamp {
        self.now
            - SignedDuration::from_hours(24 * days)
            - SignedDuration::from_mins(20 + days * 37 % 400)
    }

    fn day(&self, days: i64) -> Date {
        crate::text::day(self.now).saturating_sub(days.days())
    }

    fn address(&self, user: &str) -> String {
        format!(
            "{user}@{}",
            self.story
                .users
                .get(user)
                .and_then(|user| user.domain.as_ref())
                .unwrap_or(&self.story.domain)
        )
    }

    /// A row counts once a month, so a month's first days have most of them.
    fn usage(&self) -> (Rows, Rows) {
        let first = self
            .day(LAST_SYNC)
            .first_of_month()
            .saturating_sub(12.months());
        let (mut rows, mut paid) = (Vec::new(), BTreeMap::<_, BTreeMap<_, u64>>::new());
        for (days, day) in (LAST_SYNC..)
            .map(|days| (days, self.day(days)))
            .take_while(|(_, day)| *day >= first)
        {
            for (group, name, connection) in self.connections() {
                let age = connection.added.unwrap_or(450) - days;
                if age < 0
                    || connection
                        .paused
                        .max(connection.deleted)
                        .is_some_and(|stopped| days < stopped)
                {
                    continue;
                }
                let growth = 1_000 - days.unsigned_abs()
                    + (day.month().unsigned_abs() as u64 * 31 + name.len() as u64 * 17) % 90;
                let surge = if connection.surge.is_some_and(|since| days <= since) {
                    4
                } else {
                    1
                };
                let today = connection.mar * surge * growth / 1_000 * 380
                    / (u64::from(day.day().unsigned_abs()) + 2)
                    / 1_000;
                for (table, halvings) in connection.tables.iter().zip(1..) {
                    let (count, kind) = (
                        today >> halvings,
                        if age < FREE_DAYS { "SYSTEM" } else { "PAID" },
                    );
                    rows.push(vec![
                        day.to_string(),
                        format!("g_{group}"),
                        name.clone(),
                        name.clone(),
                        table.clone(),
                        kind.into(),
                        count.to_string(),
                    ]);
                    *paid
                        .entry((day.first_of_month(), group))
                        .or_default()
                        .entry(name)
                        .or_default() += if kind == "PAID" { count } else { 0 };
                }
            }
        }
        // Any figures would do for the bill. These stay a little under the list price.
        let cents = |rows: &u64| {
            [
                (0, 47_000),
                (1, 16_000),
                (4, 5_500),
                (16, 1_870),
                (64, 640),
                (u64::MAX >> 20, 0),
            ]
            .iter()
            .tuple_windows()
            .map(|((from, rate), (to, _))| {
                (*rows)
                    .clamp(from * 1_000_000, to * 1_000_000)
                    .saturating_sub(from * 1_000_000)
                    * rate
                    / 1_000_000
            })
            .sum::<u64>()
        };
        let closed = paid
            .iter()
            .filter(|((month, _), _)| *month < self.day(LAST_SYNC).first_of_month());
        let bill = closed.map(|((month, group), connections)| {
            let total: u64 = connections.values().map(|rows| cents(rows) + 475).sum();
            vec![
                month.strftime("%Y-%m").to_string(),
                format!("g_{group}"),
                format!("{}.{:02}", total / 100, total % 100),
            ]
        });
        (rows, bill.collect())
    }

    fn log(&self) -> Rows {
        let row = |days, on: &str, event: &str, data: Value| {
            vec![
                format!("{:.0}", self.ago(days)),
                format!("c_{}", on.replace('/', "_")),
                event.into(),
                data.to_string(),
            ]
        };
        let deed = |days, on: &str, event: &str, by: &str, data: &Map<String, Value>| {
            row(
                days,
                on,
                event,
                Value::Object(
                    [("actor".to_owned(), json!(self.address(by)))]
                        .into_iter()
                        .chain(data.clone())
                        .collect(),
                ),
            )
        };
        let mut rows = self
            .story
            .log
            .iter()
            .map(|found| deed(found.days, &found.on, &found.event, &found.by, &found.data))
            .collect_vec();
        for (group, name, connection) in self.connections() {
            let life = [
                ("create_connector", connection.added),
                ("pause_connector", connection.paused),
                ("delete_connector", connection.deleted),
            ];
            let lived = life.into_iter().filter_map(|(event, days)| {
                Some((
                    event,
                    days.filter(|days| *days < 365)?,
                    connection.by.as_ref()?,
                ))
            });
            let by = |event, creator| {
                if event == "delete_connector" {
                    self.story.caller.as_str()
                } else {
                    creator
                }
            };
            rows.extend(lived.map(|(event, days, creator)| {
                deed(
                    days,
                    &format!("{group}/{name}"),
                    event,
                    by(event, creator),
                    &Map::new(),
                )
            }));
        }
        let synced = self
            .story
            .log
            .first()
            .map(|deed| deed.on.as_str())
            .unwrap_or_default();
        rows.extend(
            (LAST_SYNC..365)
                .map(|days| row(days, synced, "sync_end", json!({"status": "SUCCESSFUL"}))),
        );
        rows
    }

    fn audit(&self) -> Rows {
        let rows = self.story.audit.iter().map(|deed| {
            let (action, kind) = deed.event.split_once(' ').unwrap_or_default();
            let [old, new] = ["old", "new"].map(|side| {
                deed.data
                    .get(side)
                    .map(Value::to_string)
                    .unwrap_or_default()
            });
            vec![
                format!("{:.0}", self.ago(deed.days)),
                format!("u_{}", deed.by),
                action.into(),
                "WEB_UI".into(),
                kind.into(),
                deed.on.clone(),
                old,
                new,
            ]
        });
        rows.collect()
    }
}
