//! Usage, and Fivetran's own dollars for it, from exported files.

use jiff::Timestamp;

use super::mar_file::{SeenDigests, read_mar};
use crate::account::DestinationId;
use crate::activity::read::service_log::has_events;
use crate::cost::month::Month;
use crate::cost::usage::Usage;
use crate::error::Result;
use crate::table::values::DayOrder;
use crate::table::{
    CREDITS_WARNING, Content, DESTINATION_COLUMNS, Export, Exports, Skipped, Table, WrittenTime,
};

/// A spreadsheet turns 2026-02 into Feb-26, or into its first day.
fn read_month(table: &Table, column: usize, dates: Option<DayOrder>) -> Result<Month> {
    let cell = table.text(column)?;
    if let Ok(month) = cell.parse() {
        return Ok(month);
    }
    if let Ok(first) = WrittenTime::parse(&format!("1 {cell}"), || Some(DayOrder::DayFirst)) {
        return Ok(Month::of(first.day()));
    }
    table.day(column, dates).map(Month::of)
}

fn read_bill(table: &mut Table, dates: Option<DayOrder>, usage: &mut Usage) -> Result<()> {
    let destination_column = table.require(&DESTINATION_COLUMNS)?;
    let month_column = table.require(&["measured_month"])?;
    let amount_column = table.require(&["amount"])?;
    while table.next_row()? {
        if table.passes_over_remark() {
            continue;
        }
        let month = read_month(table, month_column, dates)?;
        let destination: DestinationId = table.required_text(destination_column)?.into();
        if let Some(so_far) = usage.months.get(&month)
            && so_far.billed.contains_key(&destination)
        {
            return Err(table
                .error(format!("{destination} is billed twice for {month}"))
                .hint("Keep one export of usage_cost."));
        }
        if table.bytes(amount_column).is_empty() {
            table.warn("the amount is empty, so that month is estimated");
        } else {
            usage.add_billed(month, destination, table.money(amount_column)?);
        }
    }
    Ok(())
}

impl Exports {
    pub fn usage(&self) -> Result<Usage> {
        let mut usage = Usage {
            origin: self.describe(),
            read_at: Timestamp::now(),
            ..Usage::default()
        };
        let files = self.files(has_events)?;
        let may_overlap = self.has_several_parts()?;
        let mut seen = may_overlap.then(SeenDigests::default);
        let mut has_usage = false;
        let mut skipped = Skipped::default();
        for file in files {
            match file? {
                Export::Table(Content::Mar, mut table) => {
                    read_mar(&mut table, self.dates, &mut usage, seen.as_mut())?;
                    usage.warnings.extend(table.finish());
                    has_usage = true;
                }
                Export::Table(Content::Bill, mut table) => {
                    read_bill(&mut table, self.dates, &mut usage)?;
                    usage.warnings.extend(table.finish());
                    has_usage = true;
                }
                Export::Table(Content::Credits, _) => usage.warnings.push(CREDITS_WARNING.into()),
                other => skipped.note(other),
            }
        }
        if !has_usage {
            let error = self.lacks(
                "header with the columns of incremental_mar, such as measured_date and \
                 incremental_rows",
                skipped,
            );
            return Err(error.hint(
                "`fivekeep cost --sql` prints the query to export, which needs its header.",
            ));
        }
        usage.warnings.extend(skipped.warnings());
        Ok(usage)
    }
}
