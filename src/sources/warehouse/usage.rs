//! Usage, grouped by the warehouse, so that only the groups travel.

use jiff::{Timestamp, civil::Date};

use super::{Warehouse, table::PlatformTable};
use crate::{
    cost::{Kind, Mar, Month, Stream, TableName, Usage},
    error::Result,
    sources::{
        platform::{CREDITS_WARNING, DESTINATION_COLUMNS, NAME_COLUMNS, NAMELESS},
        values::{self, DecimalMark},
    },
    store::Location,
    text,
};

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

/// The two sums of `incremental_mar`.
struct MarQueries {
    /// Month, destination, connection, free type, schema, table and rows.
    by_table: String,
    /// Day, destination, connection, free type and rows.
    by_day: String,
}

impl MarQueries {
    fn new(table: &PlatformTable, since: Month) -> Result<Self> {
        table.require(&DESTINATION_COLUMNS)?;
        table.require(&NAME_COLUMNS)?;
        table.require(&["free_type"])?;
        let date = table.require(&["measured_date"])?;
        let rows = table.require(&["incremental_rows"])?;

        let day = table.dialect.as_text(&format!("CAST({date} AS DATE)"));
        let month = table.dialect.left(&day, MONTH_LENGTH);
        let destination = table.text(&DESTINATION_COLUMNS);
        let connection = table.text(&NAME_COLUMNS);
        let free_type = table.text(&["free_type"]);
        let schema = table.text(&["schema_name"]);
        let name = table.text(&["table_name"]);
        let sum = table.dialect.as_text(&format!("SUM({rows})"));
        let from = format!("FROM {} WHERE {date} >= '{since}-01'", table.name);
        Ok(Self {
            by_table: format!(
                "SELECT {month}, {destination}, {connection}, {free_type}, {schema}, {name}, {sum} \
                 {from} GROUP BY 1, 2, 3, 4, 5, 6"
            ),
            by_day: format!(
                "SELECT {day}, {destination}, {connection}, {free_type}, {sum} \
                 {from} GROUP BY 1, 2, 3, 4"
            ),
        })
    }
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
        let queries = MarQueries::new(&mar_table, since)?;
        self.read_tables(&queries.by_table, &mut usage).await?;
        self.read_days(&queries.by_day, &mut usage).await?;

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
        if cell.is_empty() {
            return Ok(0);
        }
        let whole = match cell.split_once('.') {
            Some((whole, decimals)) if decimals.bytes().all(|digit| digit == b'0') => whole,
            _ => cell,
        };
        whole.parse().map_err(|_| self.garbled(cell))
    }

    fn parse_mar(&self, free_type: &str, sum: &str) -> Result<Mar> {
        Ok(Mar::new(
            Kind::of(free_type.as_bytes()),
            self.parse_sum(sum)?,
        ))
    }

    async fn read_tables(&self, sql: &str, usage: &mut Usage) -> Result<()> {
        for row in self.select(sql).await? {
            let [
                month_cell,
                destination,
                connection,
                free_type,
                schema,
                name,
                sum,
            ] = row;
            let month = month_cell.parse().map_err(|_| self.garbled(&month_cell))?;
            let mar = self.parse_mar(&free_type, &sum)?;
            let meter = usage.meter(month, stream(destination, connection));
            *meter.tables.entry(TableName { schema, name }).or_default() += mar;
        }
        Ok(())
    }

    async fn read_days(&self, sql: &str, usage: &mut Usage) -> Result<()> {
        for [day_cell, destination, connection, free_type, sum] in self.select(sql).await? {
            let day: Date = day_cell.parse().map_err(|_| self.garbled(&day_cell))?;
            let mar = self.parse_mar(&free_type, &sum)?;
            usage.saw(day);
            let meter = usage.meter(Month::of(day), stream(destination, connection));
            let paid = &mut meter.days[day.day() as usize - 1];
            *paid = paid.saturating_add(mar.paid);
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
        // Every row is parsed before any is added, so that a failure leaves no partial bill.
        let mut bill = Vec::new();
        for [month_cell, destination, amount] in self.select(&sql).await? {
            let dollars =
                values::money(&amount, DecimalMark::Point).map_err(|_| self.garbled(&amount))?;
            let year_and_month = month_cell.get(..MONTH_LENGTH).unwrap_or_default();
            let month = year_and_month
                .parse()
                .map_err(|_| self.garbled(&month_cell))?;
            bill.push((month, destination, dollars));
        }
        for (month, destination, dollars) in bill {
            usage.add_billed(month, destination.into(), dollars);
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
