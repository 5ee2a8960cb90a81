//! Events, with the sync noise left behind in the warehouse.

use itertools::Itertools;
use jiff::{Timestamp, ToSpan};

use super::{Found, Warehouse};
use crate::{
    account::Account,
    activity::{AUDITED, Event, Filter, MOST_EVENTS, Names, Origin, Timeline},
    error::Result,
    sources::{
        activity_files::{AUDIT_COLUMNS, CONNECTION_ID_COLUMNS, audited, present},
        usage_files::DESTINATION_COLUMNS,
        values::Written,
    },
    text,
};

/// The log is huge, so it is never read without a start.
const DEFAULT_DAYS: i32 = 90;

impl Warehouse {
    fn time(&self, cell: &str) -> Result<Timestamp> {
        Written::parse(cell, || None)
            .map(Written::instant)
            .map_err(|_| self.garbled(cell))
    }

    /// The tables remember what the API no longer lists. Without them, ids stay ids.
    async fn read_names(&self, names: &mut Names) -> Result<()> {
        if let Ok(table) = self.discover("user").await? {
            let rows = self
                .select(&format!(
                    "SELECT {}, {} FROM {}",
                    table.text(&["id"]),
                    table.text(&["email"]),
                    table.name
                ))
                .await?;
            names.others.extend(
                rows.into_iter()
                    .filter_map(|[id, email]| Some((id, present(&email)?))),
            );
        }
        if let Ok(table) = self.discover("connection").await? {
            let columns = [
                &["connection_id", "connector_id", "id"][..],
                &["connection_name", "connector_name", "name"],
                &DESTINATION_COLUMNS,
            ];
            let rows = self
                .select(&format!(
                    "SELECT {} FROM {}",
                    columns.map(|names| table.text(names)).join(", "),
                    table.name
                ))
                .await?;
            names
                .connections
                .extend(rows.into_iter().filter_map(|[id, name, destination]| {
                    Some((id, (present(&name)?, present(&destination))))
                }));
        }
        Ok(())
    }

    /// The newest rows of the period, each with its time first. Notes how much of the period the table covers.
    async fn read_period<const N: usize>(
        &self,
        table: &Found,
        origin: Origin,
        columns: &[String],
        wanted: &str,
        timeline: &mut Timeline,
        filter: &Filter,
    ) -> Result<Vec<[String; N]>> {
        let time = table.require(&[if origin == Origin::Log {
            "time_stamp"
        } else {
            "captured_at"
        }])?;
        let as_text = |expression: String| self.location.kind.as_text(&expression);
        let since = filter.since.unwrap_or(
            filter
                .until
                .unwrap_or(text::day(timeline.read_at))
                .saturating_sub(DEFAULT_DAYS.days()),
        );
        let until = filter
            .until
            .map(|until| format!(" AND {time} < '{} 00:00:00'", until.saturating_add(1.day())))
            .unwrap_or_default();
        let from = format!(
            "FROM {} WHERE {time} >= '{since} 00:00:00'{until}",
            table.name
        );

        let ends: Vec<[String; 2]> = self
            .select(&format!(
                "SELECT {}, {} {from}",
                as_text(format!("MIN({time})")),
                as_text(format!("MAX({time})"))
            ))
            .await?;
        for end in ends.iter().flatten().filter(|end| !end.is_empty()) {
            timeline.saw(origin, self.time(end)?);
        }
        let sql = format!(
            "SELECT {} AS happened, {} {from}{wanted} ORDER BY {time} DESC LIMIT {MOST_EVENTS}",
            as_text(time.clone()),
            columns.join(", ")
        );
        let rows = self.select(&sql).await?;
        let cut = (rows.len() >= MOST_EVENTS).then(|| {
            format!(
                "only the newest {} of {origin} were read; narrow the period",
                text::count(MOST_EVENTS, "row")
            )
        });
        timeline.warnings.extend(cut);
        Ok(rows)
    }

    pub async fn activity(&self, account: &Account, filter: &Filter) -> Result<Timeline> {
        let mut timeline = Timeline::new(self.location.describe(), Timestamp::now());
        self.read_names(&mut timeline.names).await?;
        timeline.names.learn(account);
        let (log, audit) = (
            self.discover("log").await?,
            self.discover("audit_trail").await?,
        );
        if let (Err(error), Err(_)) = (&log, &audit) {
            return Err(error.clone());
        }
        timeline.warnings.extend(
            [&log, &audit]
                .into_iter()
                .filter_map(|table| Some(table.as_ref().err()?.message.clone())),
        );

        if let Ok(table) = log {
            table.require(&["message_event"])?;
            let columns = [
                &["message_event"][..],
                &CONNECTION_ID_COLUMNS,
                &["message_data"],
            ]
            .map(|names| table.text(names));
            let audited = AUDITED.iter().map(|name| format!("'{name}'")).join(", ");
            let wanted = format!(
                " AND (LOWER({}) IN ({audited}) OR {} LIKE '%\"actor%')",
                columns[0], columns[2]
            );
            for [time, name, connection, payload] in self
                .read_period(
                    &table,
                    Origin::Log,
                    &columns,
                    &wanted,
                    &mut timeline,
                    filter,
                )
                .await?
            {
                let event = Event {
                    connection: present(&connection),
                    ..Event::new(self.time(&time)?, &name, Origin::Log)
                };
                event
                    .with_payload(&payload)
                    .into_iter()
                    .for_each(|event| timeline.add(event, filter));
            }
        }
        if let Ok(table) = audit {
            let columns = AUDIT_COLUMNS.map(|name| table.text(&[name]));
            for [time, cells @ ..] in self
                .read_period::<10>(
                    &table,
                    Origin::AuditTrail,
                    &columns,
                    "",
                    &mut timeline,
                    filter,
                )
                .await?
            {
                timeline.add(
                    audited(self.time(&time)?, cells.each_ref().map(String::as_str)),
                    filter,
                );
            }
        }
        Ok(timeline)
    }
}
