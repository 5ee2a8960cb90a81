//! Who changed what, grouped by the warehouse: a row for each day, destination and actor.

use jiff::civil::Date;

use super::warehouse::is_change_sql;
use crate::account::Account;
use crate::activity::event::Origin;
use crate::activity::names::Names;
use crate::activity::uses::{Tally, Uses};
use crate::error::Result;
use crate::table::{CONNECTION_ID_COLUMNS, DESTINATION_COLUMNS};
use crate::warehouse::{PlatformTable, Warehouse};

/// In the place of an actor, for rows that are no change.
const NOISE: &str = "-";

fn day_sql(table: &PlatformTable, time: &str) -> String {
    table
        .dialect
        .left(&table.dialect.as_text(time), "2026-01-01".len())
}

/// `connections` places the rows, so that the result does not grow with their number.
fn log_sql(
    log: &PlatformTable,
    connections: Option<&PlatformTable>,
    since: Date,
) -> Result<String> {
    log.require(&["message_event"])?;
    let dialect = log.dialect;
    let time = log.time("time_stamp")?;
    let payload = log.text(&["message_data"]);
    let after_key = dialect.piece(&format!("REPLACE({payload}, CHR(92), '')"), "\"actor\"", 2);
    let rows = format!(
        "SELECT {} AS on_day, {} AS conn, CASE WHEN {} THEN COALESCE({}, '') ELSE \
         '{NOISE}' END AS who FROM {} WHERE {time} >= '{since} 00:00:00'",
        day_sql(log, &time),
        log.text(&CONNECTION_ID_COLUMNS),
        is_change_sql(&log.text(&["message_event"]), &payload),
        dialect.piece(&after_key, "\"", 2),
        log.name,
    );
    let count = dialect.as_text("COUNT(*)");
    let Some(table) = connections else {
        return Ok(format!(
            "SELECT on_day, '' AS dest, conn, who, {count} AS n FROM ({rows}) l GROUP BY 1, 3, 4"
        ));
    };
    let places = format!(
        "SELECT {} AS known, MAX({}) AS dest FROM {} GROUP BY 1",
        table.text(&["connection_id", "connector_id", "id"]),
        table.text(&DESTINATION_COLUMNS),
        table.name
    );
    Ok(format!(
        "SELECT on_day, dest, CASE WHEN COALESCE(dest, '') = '' THEN conn END AS \
         unplaced, who, {count} AS n FROM ({rows}) l LEFT JOIN ({places}) c ON l.conn = c.known \
         GROUP BY 1, 2, 3, 4"
    ))
}

fn destination_of<'a>(names: &'a Names, connection: &str) -> Option<&'a str> {
    names.connections.get(connection)?.1.as_deref()
}

impl Warehouse {
    pub async fn uses(&self, account: &Account, since: Date) -> Result<Uses> {
        let mut names = Names::default();
        for table in ["connector", "connection"] {
            self.read_connection_names(table, &mut names).await?;
        }
        names.learn(account);
        let mut log = self.discover("log").await??;
        self.note_super_columns(&mut log).await;
        let connections = self.discover("connection").await?.ok();

        let mut uses = Uses::since(since);
        let sql = log_sql(&log, connections.as_ref(), since)?;
        for [day, destination, connection, actor, count] in self.select(&sql).await? {
            uses.add(&Tally {
                origin: Origin::Log,
                day: day.parse().map_err(|_| self.garbled(&day))?,
                destination: Some(destination.as_str())
                    .filter(|id| !id.is_empty())
                    .or(destination_of(&names, &connection)),
                actor: (actor != NOISE).then_some(&actor),
                count: count.parse().map_err(|_| self.garbled(&count))?,
            });
        }
        if let Ok(table) = self.discover("audit_trail").await? {
            self.add_audit_trail(&table, &names, &mut uses).await?;
        }
        Ok(uses)
    }

    async fn add_audit_trail(
        &self,
        table: &PlatformTable,
        names: &Names,
        uses: &mut Uses,
    ) -> Result<()> {
        let time = table.time("captured_at")?;
        let oldest = format!(
            "SELECT {} FROM {}",
            day_sql(table, &format!("MIN({time})")),
            table.name
        );
        uses.audit_trail_begins = self
            .select(&oldest)
            .await?
            .first()
            .and_then(|[day]| day.parse().ok());
        let columns = [
            "user_id",
            "primary_resource_type",
            "primary_resource_id",
            "secondary_resource_type",
            "secondary_resource_id",
        ];
        let sql = format!(
            "SELECT {}, {}, {} FROM {} WHERE {time} >= '{} 00:00:00' GROUP BY 1, 2, 3, 4, 5, 6",
            day_sql(table, &time),
            columns.map(|name| table.text(&[name])).join(", "),
            table.dialect.as_text("COUNT(*)"),
            table.name,
            uses.since
        );
        for [day, actor, kind, id, other_kind, other_id, count] in self.select(&sql).await? {
            let resources = [
                (kind.to_lowercase(), &id),
                (other_kind.to_lowercase(), &other_id),
            ];
            let of_kind = |kinds: &[&str]| {
                let mut fitting = resources
                    .iter()
                    .filter(|(kind, id)| kinds.contains(&kind.as_str()) && !id.is_empty());
                fitting.next_back().map(|(_, id)| id.as_str())
            };
            let by_connection =
                of_kind(&["connection", "connector"]).and_then(|id| destination_of(names, id));
            uses.add(&Tally {
                origin: Origin::AuditTrail,
                day: day.parse().map_err(|_| self.garbled(&day))?,
                destination: of_kind(&["destination"]).or(by_connection),
                actor: (!actor.is_empty()).then_some(&actor),
                count: count.parse().map_err(|_| self.garbled(&count))?,
            });
        }
        Ok(())
    }
}
