//! Events, with the sync noise left behind in the warehouse.

use itertools::Itertools;
use jiff::{Timestamp, ToSpan};

use super::audit_columns::{AUDIT_COLUMNS, audit_row};
use crate::account::Account;
use crate::activity::event::{CHANGE_EVENTS, Event, Origin};
use crate::activity::filter::Filter;
use crate::activity::names::Names;
use crate::activity::timeline::{MOST_EVENTS, Timeline};
use crate::error::Result;
use crate::table::values::{WrittenTime, non_empty};
use crate::table::{CONNECTION_ID_COLUMNS, DESTINATION_COLUMNS};
use crate::text;
use crate::warehouse::{Dialect, PlatformTable, Warehouse};

/// The log is huge, so it is never read without a start.
const DEFAULT_DAYS: i32 = 90;

/// What to read from `log` or from `audit_trail`.
struct EventQuery<'a> {
    table: &'a PlatformTable,
    origin: Origin,
    /// A row's time, in UTC.
    time: String,
    /// What to select after the time.
    columns: Vec<String>,
    /// What tells a change from noise, where the table has both.
    condition: Option<String>,
}

/// The condition on the column `time` that keeps the filter's period.
fn in_period(time: &str, filter: &Filter, now: Timestamp) -> String {
    let last_day = filter.until.unwrap_or(text::day(now));
    let since = filter
        .since
        .unwrap_or(last_day.saturating_sub(DEFAULT_DAYS.days()));
    let mut condition = format!("{time} >= '{since} 00:00:00'");
    if let Some(until) = filter.until {
        let day_after = until.saturating_add(1.day());
        condition += &format!(" AND {time} < '{day_after} 00:00:00'");
    }
    condition
}

/// The condition that tells a change from sync noise.
pub(super) fn is_change_sql(name: &str, payload: &str) -> String {
    let changes = CHANGE_EVENTS
        .iter()
        .map(|name| format!("'{name}'"))
        .join(", ");
    format!("LOWER({name}) IN ({changes}) OR {payload} LIKE '%\"actor%'")
}

impl Warehouse {
    pub async fn activity(&self, account: &Account, filter: &Filter) -> Result<Timeline> {
        let mut timeline = Timeline::new(self.location.describe(), Timestamp::now());
        // The tables remember what the API no longer lists. Without them, ids stay ids.
        self.read_user_names(&mut timeline.names).await?;
        for table in ["connector", "connection"] {
            self.read_connection_names(table, &mut timeline.names)
                .await?;
        }
        timeline.names.learn(account);

        let mut log = self.discover("log").await?;
        let mut audit = self.discover("audit_trail").await?;
        for table in log.iter_mut().chain(&mut audit) {
            self.note_super_columns(table).await;
        }
        match (&log, &audit) {
            (Err(error), Err(_)) => return Err(error.clone()),
            (Err(error), Ok(_)) | (Ok(_), Err(error)) => {
                timeline.warnings.push(error.message.clone());
            }
            (Ok(_), Ok(_)) => {}
        }
        if let Ok(table) = log {
            self.read_log(&table, &mut timeline, filter).await?;
        }
        if let Ok(table) = audit {
            self.read_audit(&table, &mut timeline, filter).await?;
        }
        Ok(timeline)
    }

    /// Redshift does not say which columns are SUPER, and casts an object in one to null.
    pub(super) async fn note_super_columns(&self, table: &mut PlatformTable) {
        let is_payload = |name: &str| {
            table.dialect == Dialect::Redshift
                && ["message_data", "old_values", "new_values"].contains(&name)
        };
        for column in table
            .columns
            .iter_mut()
            .filter(|column| is_payload(&column.name))
        {
            let probe = format!(
                "SELECT JSON_SERIALIZE({}) FROM {} LIMIT 0",
                table.dialect.quote(&column.name),
                table.name
            );
            if self.query(&probe).await.is_ok() {
                column.data_type = "SUPER".into();
            }
        }
    }

    async fn read_user_names(&self, names: &mut Names) -> Result<()> {
        let Ok(table) = self.discover("user").await? else {
            return Ok(());
        };
        let columns = [table.text(&["id"]), table.text(&["email"])];
        let sql = format!("SELECT {} FROM {}", columns.join(", "), table.name);
        for [id, email] in self.select(&sql).await? {
            if !email.is_empty() {
                names.others.insert(id, email);
            }
        }
        Ok(())
    }

    pub(super) async fn read_connection_names(&self, table: &str, names: &mut Names) -> Result<()> {
        let Ok(table) = self.discover(table).await? else {
            return Ok(());
        };
        let columns = [
            table.text(&["connection_id", "connector_id", "id"]),
            table.text(&["connection_name", "connector_name", "name"]),
            table.text(&DESTINATION_COLUMNS),
        ];
        let sql = format!("SELECT {} FROM {}", columns.join(", "), table.name);
        for [id, name, destination] in self.select(&sql).await? {
            if !name.is_empty() {
                names
                    .connections
                    .insert(id, (name, non_empty(&destination)));
            }
        }
        Ok(())
    }

    async fn read_log(
        &self,
        table: &PlatformTable,
        timeline: &mut Timeline,
        filter: &Filter,
    ) -> Result<()> {
        table.require(&["message_event"])?;
        let name_sql = table.text(&["message_event"]);
        let payload_sql = table.text(&["message_data"]);
        let is_change = is_change_sql(&name_sql, &payload_sql);
        let query = EventQuery {
            table,
            origin: Origin::Log,
            time: table.time("time_stamp")?,
            columns: vec![name_sql, table.text(&CONNECTION_ID_COLUMNS), payload_sql],
            condition: Some(is_change),
        };
        let to_event = |[time, name, connection, payload]: [String; 4]| {
            let bare = Event {
                connection: non_empty(&connection),
                ..Event::new(self.parse_time(&time)?, &name, Origin::Log)
            };
            Ok(bare.with_payload(&payload))
        };
        self.read_period(&query, to_event, timeline, filter).await
    }

    async fn read_audit(
        &self,
        table: &PlatformTable,
        timeline: &mut Timeline,
        filter: &Filter,
    ) -> Result<()> {
        let query = EventQuery {
            table,
            origin: Origin::AuditTrail,
            time: table.time("captured_at")?,
            columns: AUDIT_COLUMNS.map(|name| table.text(&[name])).into(),
            condition: None,
        };
        let to_event = |[time, cells @ ..]: [String; 1 + AUDIT_COLUMNS.len()]| {
            let row = audit_row(
                self.parse_time(&time)?,
                cells.each_ref().map(String::as_str),
            );
            Ok(Some(row.to_event()))
        };
        self.read_period(&query, to_event, timeline, filter).await
    }

    /// Adds the newest events that match. `to_event` gets each row with its time first. Notes how
    /// much of the period the table covers.
    async fn read_period<const N: usize>(
        &self,
        query: &EventQuery<'_>,
        to_event: impl Fn([String; N]) -> Result<Option<Event>>,
        timeline: &mut Timeline,
        filter: &Filter,
    ) -> Result<()> {
        let EventQuery {
            table,
            origin,
            time,
            ..
        } = query;
        let period = in_period(time, filter, timeline.read_at);
        let mut from = format!("FROM {} WHERE {period}", table.name);

        let first = table.dialect.as_text(&format!("MIN({time})"));
        let last = table.dialect.as_text(&format!("MAX({time})"));
        let ends: Vec<[String; 2]> = self
            .select(&format!("SELECT {first}, {last} {from}"))
            .await?;
        for end in ends.iter().flatten().filter(|end| !end.is_empty()) {
            timeline.saw(*origin, self.parse_time(end)?);
        }

        if let Some(condition) = &query.condition {
            from += &format!(" AND ({condition})");
        }
        let selection = format!(
            "SELECT {} AS happened, {} {from}",
            table.dialect.as_text(time),
            query.columns.join(", ")
        );
        // Rows of one instant need an order too, or a page could repeat one and skip another.
        let order = format!("ORDER BY {time} DESC, {}", (2..=N).join(", "));
        for offset in (0..).step_by(MOST_EVENTS) {
            let sql = format!("{selection} {order} LIMIT {MOST_EVENTS} OFFSET {offset}");
            let rows = self.select(&sql).await?;
            let is_last_page = rows.len() < MOST_EVENTS;
            for row in rows {
                if let Some(event) = to_event(row)? {
                    timeline.add(event, filter);
                }
            }
            if is_last_page {
                break;
            }
            if *filter == filter.period() || timeline.is_cut() {
                timeline.note_cut();
                break;
            }
        }
        Ok(())
    }

    fn parse_time(&self, cell: &str) -> Result<Timestamp> {
        WrittenTime::parse(cell, || None)
            .map(WrittenTime::instant)
            .map_err(|_| self.garbled(cell))
    }
}
