//! Usage, grouped by the warehouse, so that only the groups travel.

use jiff::{Timestamp, civil::Date};

use super::{Found, Warehouse};
use crate::{
    cost::{Kind, Mar, Month, Stream, TableName, Usage},
    error::Result,
    sources::{
        usage_files::{CREDITS, DESTINATION_COLUMNS, NAME_COLUMNS, NAMELESS},
        values,
    },
    store::Location,
    text,
};

/// A year before this month, and the month before that to compare it with.
const MONTHS_BACK: i32 = 13;

fn start(now: Timestamp) -> Month {
    Month::of(text::day(now)).back(MONTHS_BACK)
}

fn stream(destination: String, name: String) -> Stream {
    Stream {
        destination: destination.into(),
        connection: if name.is_empty() {
            NAMELESS.into()
        } else {
            name
        },
    }
}

/// For people who cannot connect. They take every column, since which of the name columns exist differs.
pub fn export_queries(location: &Location, now: Timestamp) -> String {
    let (mar, bill, since) = (
        location.table("incremental_mar"),
        location.table("usage_cost"),
        start(now),
    );
    format!(
        "-- Dialect: {}. Save each result as CSV in one folder, then run: fivekeep cost --from FOLDER\n\
         -- A web console may cut a long download short. If so, export a month at a time.\n\
         SELECT * FROM {mar} WHERE measured_date >= '{since}-01';\n\n\
         -- Fivetran's own dollars. Not every account has this table.\n\
         SELECT * FROM {bill} WHERE measured_month >= '{since}';\n",
        location.kind
    )
}

impl Warehouse {
    fn rows(&self, cell: &str) -> Result<u64> {
        // A sum has no thousands separators, though it may have decimal zeros.
        let whole = cell
            .split_once('.')
            .filter(|(_, zeros)| zeros.bytes().all(|byte| byte == b'0'))
            .map_or(cell, |(whole, _)| whole);
        if cell.is_empty() {
            Ok(0)
        } else {
            whole.parse().map_err(|_| self.garbled(cell))
        }
    }

    async fn read_mar(&self, table: &Found, since: Month, usage: &mut Usage) -> Result<()> {
        let dialect = self.location.kind;
        for columns in [&DESTINATION_COLUMNS[..], &NAME_COLUMNS, &["free_type"]] {
            table.require(columns)?;
        }
        let (date, rows) = (
            table.require(&["measured_date"])?,
            table.require(&["incremental_rows"])?,
        );
        let (day, sum) = (
            dialect.as_text(&format!("CAST({date} AS DATE)")),
            dialect.as_text(&format!("SUM({rows})")),
        );
        let who = [&DESTINATION_COLUMNS[..], &NAME_COLUMNS, &["free_type"]]
            .map(|columns| table.text(columns))
            .join(", ");
        let from = format!("FROM {} WHERE {date} >= '{since}-01'", table.name);

        let (schema, name) = (table.text(&["schema_name"]), table.text(&["table_name"]));
        let by_table = format!(
            "SELECT {}, {who}, {schema}, {name}, {sum} {from} GROUP BY 1, 2, 3, 4, 5, 6",
            dialect.left(&day, 7)
        );
        for [
            month,
            destination,
            connection,
            free_type,
            schema,
            name,
            rows,
        ] in self.select(&by_table).await?
        {
            let meter = usage.meter(
                month.parse().map_err(|_| self.garbled(&month))?,
                stream(destination, connection),
            );
            *meter.tables.entry(TableName { schema, name }).or_default() +=
                Mar::new(Kind::of(free_type.as_bytes()), self.rows(&rows)?);
        }
        for [day, destination, connection, free_type, rows] in self
            .select(&format!(
                "SELECT {day}, {who}, {sum} {from} GROUP BY 1, 2, 3, 4"
            ))
            .await?
        {
            let day: Date = day.parse().map_err(|_| self.garbled(&day))?;
            usage.saw(day);
            let paid = &mut usage
                .meter(Month::of(day), stream(destination, connection))
                .days[day.day() as usize - 1];
            *paid = paid
                .saturating_add(Mar::new(Kind::of(free_type.as_bytes()), self.rows(&rows)?).paid);
        }
        Ok(())
    }

    async fn read_bill(&self, table: &Found, since: Month, usage: &mut Usage) -> Result<()> {
        let columns = [&["measured_month"][..], &DESTINATION_COLUMNS, &["amount"]];
        columns
            .iter()
            .try_for_each(|names| table.require(names).map(drop))?;
        let [month, destination, amount] = columns.map(|names| table.text(names));
        let sql = format!(
            "SELECT {month}, {destination}, {amount} FROM {} WHERE {month} >= '{since}' AND {amount} IS NOT NULL",
            table.name
        );
        let rows = self
            .select(&sql)
            .await?
            .into_iter()
            .map(|[month, destination, amount]| {
                let dollars = values::money(&amount, false).map_err(|_| self.garbled(&amount))?;
                Ok((
                    month
                        .get(..7)
                        .unwrap_or_default()
                        .parse()
                        .map_err(|_| self.garbled(&month))?,
                    destination,
                    dollars,
                ))
            });
        let rows: Vec<_> = rows.collect::<Result<_>>()?;
        rows.into_iter().for_each(|(month, destination, dollars)| {
            usage.add_billed(month, destination.into(), dollars)
        });
        Ok(())
    }

    /// Whole months, from `earliest` if that is before the usual start, because past rows get corrected.
    pub async fn usage(&self, earliest: Option<Month>) -> Result<Usage> {
        let mut usage = Usage {
            origin: self.location.describe(),
            read_at: Timestamp::now(),
            ..Usage::default()
        };
        let since = earliest
            .map(|month| month.back(1))
            .into_iter()
            .fold(start(usage.read_at), Month::min);
        self.read_mar(&self.discover("incremental_mar").await??, since, &mut usage)
            .await?;
        let unbilled = match self.discover("usage_cost").await? {
            Ok(table) => self
                .read_bill(&table, since, &mut usage)
                .await
                .err()
                .map(|error| error.message),
            Err(_) if self.discover("credits_used").await?.is_ok() => Some(CREDITS.into()),
            Err(error) => Some(error.message),
        };
        usage
            .warnings
            .extend(unbilled.map(|why| format!("every dollar is an estimate ({why})")));
        Ok(usage)
    }
}
