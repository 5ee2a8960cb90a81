//! A reviewer's sheet as it comes back: sorted, with columns moved or added, as CSV or XLSX.

use std::path::Path;

use super::sheets::ReturnedRow;
use crate::error::{Error, Result};
use crate::table::Table;
use crate::text;

fn is_header(row: &[String]) -> bool {
    let has = |name| row.iter().any(|cell| text::squash(cell) == name);
    has("row") && has("who")
}

pub fn read_review_sheet(path: &Path) -> Result<Vec<ReturnedRow>> {
    let tables = Table::open_all(path, &is_header)?;
    if tables.is_empty() {
        let error =
            Error::input("it is not a reviewer's sheet: no header has the columns row and who");
        return Err(error.about(path.display()));
    }
    let mut rows = Vec::new();
    for table in tables {
        rows.extend(read_rows(table)?);
    }
    if rows.is_empty() {
        return Err(Error::input("the sheet has no rows").about(path.display()));
    }
    Ok(rows)
}

fn read_rows(mut table: Table) -> Result<Vec<ReturnedRow>> {
    let reviewer = table.column(&["reviewer"])?;
    let id = table.require(&["row"])?;
    let who = table.require(&["who"])?;
    let place = table.require(&["place"])?;
    let role = table.require(&["role"])?;
    let through = table.require(&["through"])?;
    let decision = table.require(&["decision"])?;
    let reason = table.column(&["reason"])?;

    let mut rows = Vec::new();
    while table.next_row()? {
        if table.bytes(who).is_empty() && table.bytes(decision).is_empty() {
            continue;
        }
        rows.push(ReturnedRow {
            line: table.line(),
            reviewer: table.text(reviewer)?.into(),
            id: table.text(id)?.into(),
            who: table.text(who)?.into(),
            place: table.text(place)?.into(),
            role: table.text(role)?.into(),
            through: table.text(through)?.into(),
            decision: table.text(decision)?.into(),
            // Excel's plain CSV is not UTF-8, and an accent in a reason must not cost the sheet.
            reason: String::from_utf8_lossy(table.bytes(reason)).into(),
        });
    }
    Ok(rows)
}
