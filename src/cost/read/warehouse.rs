//! Usage, grouped by the warehouse, so that only the groups travel.

use jiff::{Timestamp, ToSpan};

use crate::cost::month::Month;
use crate::cost::stream::Stream;
use crate::cost::usage::{Kind, Meter, TableMeter, TableName, Usage};
use crate::error::Result;
use crate::table::values::{DecimalMark, excerpt};
use crate::table::{CREDITS_WARNING, DESTINATION_COLUMNS, NAME_COLUMNS, NAMELESS, values};
use crate::text;
use crate::warehouse::{Dialect, Location, PlatformTable, Warehouse};

/// A year before this month, and the month before that to compare it with.
const MONTHS_BACK: i32 = 13;
const MONTH_LENGTH: usize = "YYYY-MM".len();

fn usual_start(now: Timestamp) -> Month {
    Month::of(text::day(now)).back(MONTHS_BACK)
}

fn stream(destination: String, name: String) -> Stream {
    let connection = if name.is_empty() {
        NAMELESS.into()
    } else {
        name
    };
    Stream {
        destination: destination.into(),
        connection,
    }
}

/// For people who cannot connect. They take every column, since which of the name columns exist
/// differs.
pub fn export_queries(location: &Location, now: Timestamp) -> String {
    let dialect = location.kind;
    let mar = location.table("incremental_mar");
    let bill = location.table("usage_cost");
    let since = usual_start(now);
    format!(
        "-- Dialect: {dialect}. Save each result as CSV in one folder, then run: \
         fivekeep cost --from FOLDER\n\
         -- A web console may cut a long download short. If so, export a month at a time.\n\
         SELECT * FROM {mar} WHERE measured_date >= '{since}-01';\n\n\
         -- Fivetran's own dollars. Not every account has this table.\n\
         SELECT * FROM {bill} WHERE measured_month >= '{since}';\n"
    )
}

/// The month, destination, connection, free type, schema and table.
const KEY_COLUMNS: usize = 6;

/// Selects the keys and then the rows of each day of the month, which is null for a day without.
/// `until` is the first month that is left out.
fn mar_query(table: &PlatformTable, since: Month, until: Option<Month>) -> Result<String> {
    table.require(&DESTINATION_COLUMNS)?;
    table.require(&NAME_COLUMNS)?;
    table.require(&["free_type"])?;
    let date = table.time("measured_date")?;
    let rows = table.require(&["incremental_rows"])?;
    let day = format!("CAST({date} AS DATE)");
    let mut columns = vec![
        table
            .dialect
            .left(&table.dialect.as_text(&day), MONTH_LENGTH),
        table.text(&DESTINATION_COLUMNS),
        table.text(&NAME_COLUMNS),
        table.text(&["free_type"]),
        table.text(&["schema_name"]),
        table.text(&["table_name"]),
    ];
    for number in 1..=Meter::DAYS {
        let sum = format!("SUM(CASE WHEN EXTRACT(DAY FROM {day}) = {number} THEN {rows} END)");
        columns.push(table.dialect.as_text(&sum));
    }
    let end = until
        .map(|month| format!(" AND {date} < '{month}-01'"))
        .unwrap_or_default();
    Ok(format!(
        "SELECT {} FROM {} WHERE {date} >= '{since}-01'{end} GROUP BY 1, 2, 3, 4, 5, 6",
        columns.join(", "),
        table.name
    ))
}

/// The months at which one query ends and the next begins. Only Databricks needs several: its
/// results stop at 25 MiB.
fn query_breaks(dialect: Dialect, since: Month, now: Timestamp) -> Vec<Month> {
    if dialect != Dialect::Databricks {
        return Vec::new();
    }
    let every_fourth = (1..).map(|step| since.back(-4 * step));
    every_fourth
        .take_while(|month| month.first_day() <= text::day(now))
        .collect()
}

impl Warehouse {
    /// Whole months, from `earliest` if that is before the usual start, because past rows get
    /// corrected.
    pub async fn usage(&self, earliest: Option<Month>) -> Result<Usage> {
        let mut usage = Usage {
            origin: self.location.describe(),
            read_at: Timestamp::now(),
            ..Usage::default()
        };
        let mut since = usual_start(usage.read_at);
        if let Some(month) = earliest {
            since = since.min(month.back(1));
        }

        let mar_table = self.discover("incremental_mar").await??;
        let mut start = since;
        for until in query_breaks(self.location.kind, since, usage.read_at)
            .into_iter()
            .map(Some)
            .chain([None])
        {
            self.read_tables(&mar_query(&mar_table, start, until)?, &mut usage)
                .await?;
            start = until.unwrap_or(start);
        }

        let why_no_bill = match self.discover("usage_cost").await? {
            Ok(table) => match self.read_bill(&table, since, &mut usage).await {
                Ok(()) => return Ok(usage),
                Err(error) => error.message,
            },
            Err(error) => match self.discover("credits_used").await? {
                Ok(_) => CREDITS_WARNING.into(),
                Err(_) => error.message,
            },
        };
        usage
            .warnings
            .push(format!("every dollar is an estimate ({why_no_bill})"));
        Ok(usage)
    }

    /// A sum has no thousands separators, though it may have decimal zeros.
    fn parse_sum(&self, cell: &str) -> Result<u64> {
        let whole = match cell.split_once('.') {
            Some((whole, decimals)) if decimals.bytes().all(|digit| digit == b'0') => whole,
            _ => cell,
        };
        whole.parse().map_err(|_| self.garbled(cell))
    }

    async fn read_tables(&self, sql: &str, usage: &mut Usage) -> Result<()> {
        for row in self.select::<{ KEY_COLUMNS + Meter::DAYS }>(sql).await? {
            let [
                month_cell,
                destination,
                connection,
                free_type,
                schema,
                name,
                sums @ ..,
            ] = row;
            let month: Month = month_cell.parse().map_err(|_| self.garbled(&month_cell))?;
            let mut rows = TableMeter::default();
            for (day, sum) in month
                .first_day()
                .series(1.day())
                .zip(sums)
                .filter(|(_, sum)| !sum.is_empty())
            {
                usage.saw(day);
                rows.add(day, Kind::of(free_type.as_bytes()), self.parse_sum(&sum)?);
            }
            usage.meter(month, stream(destination, connection)).add(
                TableName {
                    schema: schema.into(),
                    name: name.into(),
                },
                Box::new(rows),
            );
        }
        Ok(())
    }

    async fn read_bill(
        &self,
        table: &PlatformTable,
        since: Month,
        usage: &mut Usage,
    ) -> Result<()> {
        let sql = bill_query(table, since)?;
        for [month_cell, destination, amount] in self.select(&sql).await? {
            let month = month_cell
                .get(..MONTH_LENGTH)
                .and_then(|text| text.parse().ok());
            match month.zip(values::money(&amount, DecimalMark::Point).ok()) {
                Some((month, dollars)) => usage.add_billed(month, destination.into(), dollars),
                None => usage.warnings.push(format!(
                    "usage_cost has \"{}\" for {destination} in \"{}\", which is left out",
                    excerpt(&amount),
                    excerpt(&month_cell)
                )),
            }
        }
        Ok(())
    }
}

/// Selects the month, destination and amount from `usage_cost`.
fn bill_query(table: &PlatformTable, since: Month) -> Result<String> {
    table.require(&["measured_month"])?;
    table.require(&DESTINATION_COLUMNS)?;
    table.require(&["amount"])?;
    let month = table.text(&["measured_month"]);
    let destination = table.text(&DESTINATION_COLUMNS);
    let amount = table.text(&["amount"]);
    Ok(format!(
        "SELECT {month}, {destination}, {amount} FROM {} \
         WHERE {month} >= '{since}' AND {amount} IS NOT NULL",
        table.name
    ))
}
